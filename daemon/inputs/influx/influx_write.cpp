#include "daemon/inputs/influx/influx_write.h"

#include <fmt/format.h>

#include "config/values.h"
#include "daemon/inputs/influx/inflate.h"
#include "daemon/inputs/influx/line_protocol.h"
#include "daemon/base/json.h"
#include "daemon/net/services.h"
#include "daemon/base/clock.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {
namespace {

// Version 1 clients read "error", and version 2 clients the other two.
HttpReply failure(unsigned status, const std::string& message) {
  static const std::map<unsigned, const char*> codes{
      {403, "forbidden"}, {413, "request too large"}, {503, "unavailable"}};
  const char* code = codes.contains(status) ? codes.at(status) : "invalid";
  return json_reply({{"code", code}, {"message", message}, {"error", message}}, status);
}

// Telegraf sends a batch again and again, unless the error has these words.
HttpReply partial_write(const std::vector<std::string>& faults) {
  return failure(400, fmt::format("partial write: {}", fmt::join(faults, "; ")));
}

std::int64_t unit_of(const std::string& precision) {
  if (precision == "n" || precision == "u") return parse_time_unit(precision + "s");
  if (precision == "m" || precision == "h") return parse_duration("1" + precision, {}).count();
  return parse_time_unit(precision);
}

void write(const HttpRequest& request, const std::string& name, Registry& registry, const Respond& respond) {
  check_stream_name(name);
  if (const Stream* known = registry.find(name);
      known != nullptr && (known->is_holding_back() || !known->failure().empty())) {
    return respond(
        failure(503, "the stream is full, so try again. " + known->disk_problem() + known->failure()));
  }
  const std::int64_t unit_ns = unit_of(request.parameter("precision", "ns"));
  const bool is_packed = request.encoding == "gzip" || request.encoding == "deflate";
  if (!is_packed && !request.encoding.empty() && request.encoding != "identity")
    return respond(failure(415, "the only encoding taken is gzip"));
  const std::string unpacked = is_packed ? inflated(request.body) : "";
  Decoded decoded = decode_line_protocol(is_packed ? unpacked : request.body, unit_ns, now_ns());
  decoded.readings.source = request.parameter("source", request.peer_host).substr(0, max_name_bytes);
  decoded.readings.is_connectionless = true;

  Stream& stream = registry.open(name, {});
  const std::unique_ptr<Stream, std::function<void(Stream*)>> releaser(
      &stream, [&](Stream* used) { registry.release(*used); });
  if (decoded.readings.size() > 0) stream.catalogue().claim(StreamDefinition::Input::readings);
  std::vector<std::string> faults = decoded.faults;
  if (const std::uint64_t count = decoded.unused["malformed"]; count > faults.size())
    faults.push_back(fmt::format("{} bad lines in all", count));
  if (const std::string refusal = stream.columns_for(decoded.names).refusal; !refusal.empty())
    faults.push_back("new tags are refused: " + refusal);
  stream.submit_decoded(std::move(decoded), {.durable = [respond, faults] {
                          respond(faults.empty() ? HttpReply{204} : partial_write(faults));
                        }});
}

}  // namespace

void write_line_protocol(const HttpRequest& request, Services& services, const Respond& respond) {
  const std::string name = stream_written_by(request);
  if (name.empty()) return respond(failure(400, "name the stream with db= or bucket="));
  try {
    services.settings.access.require(request.credential, Right::ingest, name);
    write(request, name, services.registry, respond);
  } catch (const BadValue& rule) {
    respond(failure(400, fmt::format("precision must be {}", rule.what())));
  } catch (const std::length_error& problem) {
    respond(failure(413, fmt::format("the body is refused: {}", problem.what())));
  } catch (const BadCompression& problem) {
    respond(failure(400, fmt::format("unable to parse the body: {}", problem.what())));
  } catch (const ProtocolError& problem) {
    HttpReply reply = failure(problem.reason == Refusal::forbidden ? 403 : 400, problem.what());
    reply.reason = problem.reason;
    respond(std::move(reply));
  }
}

}  // namespace mife
