#include "daemon/inputs/influx/influx_write.h"

#include <fmt/format.h>

#include "config/values.h"
#include "daemon/base/clock.h"
#include "daemon/base/inflate.h"
#include "daemon/base/json.h"
#include "daemon/inputs/influx/line_protocol.h"
#include "daemon/stream/writer.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {
namespace {

// Version 1 clients read "error", and version 2 clients the other two.
HttpReply failure(unsigned status, const std::string& message) {
  static const std::map<unsigned, const char*> codes{
      {403, "forbidden"}, {413, "request too large"}, {503, "unavailable"}};
  const char* code = codes.contains(status) ? codes.at(status) : "invalid";
  return HttpReply::json(text_of({{"code", code}, {"message", message}, {"error", message}}), status);
}

// Telegraf sends a batch again and again, unless the error has these words.
HttpReply partial_write(const std::vector<std::string>& faults) {
  return failure(400, fmt::format("partial write: {}", fmt::join(faults, "; ")));
}

std::int64_t unit_of(const HttpRequest& request) {
  static const std::map<std::string, std::string> other_words{
      {"n", "ns"},           {"nanosecond", "ns"},  {"u", "us"},    {"µ", "us"},
      {"microsecond", "us"}, {"millisecond", "ms"}, {"second", "s"}};
  const std::string precision =
      request.parameter("precision", request.path == "/api/v3/write_lp" ? "auto" : "ns");
  if (precision == "auto") return unit_by_magnitude;
  if (other_words.contains(precision)) return parse_time_unit(other_words.at(precision));
  if (precision == "m" || precision == "h") return parse_duration("1" + precision, {}).count();
  return parse_time_unit(precision);
}

void write(const HttpRequest& request, const std::string& name, Registry& registry, const Respond& respond) {
  Writer writer(registry, name);
  if (const auto problem = writer.holding_back())
    return respond(failure(503, "the stream is full, so try again. " + *problem));
  const std::int64_t unit_ns = unit_of(request);
  const std::string source = request.parameter("source", request.peer_host).substr(0, max_name_bytes);
  if (writer.is_too_far_ahead(source))
    return respond(failure(503, "the stream waits for a source that is behind, so try again"));
  const bool is_packed = request.encoding == "gzip" || request.encoding == "deflate";
  if (!is_packed && !request.encoding.empty() && request.encoding != "identity")
    return respond(failure(415, "the only encoding taken is gzip"));
  const std::string unpacked = is_packed ? inflated(request.body) : "";
  Decoded decoded = decode_line_protocol(is_packed ? unpacked : request.body, unit_ns, now_ns());
  decoded.readings.source = source;
  decoded.readings.is_connectionless = true;

  std::vector<std::string> faults = decoded.faults;
  if (const std::uint64_t count = decoded.unused["malformed"]; count > faults.size())
    faults.push_back(fmt::format("{} bad lines in all", count));
  if (!faults.empty() && request.parameter("accept_partial") == "false")
    return respond(
        failure(400, fmt::format("unable to parse, so nothing is written: {}", fmt::join(faults, "; "))));
  writer.leave_out_hosts(decoded);
  const std::vector<std::int64_t>& times = decoded.readings.time_ns;
  if (const auto problem = writer.wrong_unit(times.empty() ? 0 : std::ranges::max(times)))
    faults.push_back(*problem);
  writer.write(std::move(decoded), [respond, faults](const std::string& refusal) {
    std::vector<std::string> all = faults;
    if (!refusal.empty()) all.push_back("new tags are refused: " + refusal);
    respond(all.empty() ? HttpReply{204} : partial_write(all));
  });
}

}  // namespace

void write_line_protocol(const HttpRequest& request, Registry& registry, const Respond& respond) {
  const std::string name = stream_written_by(request);
  if (name.empty()) return respond(failure(400, "name the stream with db= or bucket="));
  try {
    registry.settings().access.require(request.credential, Right::ingest, name);
    write(request, name, registry, respond);
  } catch (const BadValue& rule) {
    respond(failure(400, fmt::format("precision must be {}", rule.what())));
  } catch (const std::length_error& problem) {
    respond(failure(413, fmt::format("the body is refused: {}", problem.what())));
  } catch (const BadCompression& problem) {
    respond(failure(400, fmt::format("unable to parse the body: {}", problem.what())));
  } catch (const ProtocolError& problem) {
    // A client drops what gets 400, and a limit can be raised or pass by itself.
    const bool may_pass = problem.reason == Refusal::unavailable || problem.reason == Refusal::limit;
    const unsigned refused = problem.reason == Refusal::forbidden ? 403 : 400;
    HttpReply reply = failure(may_pass ? 503 : refused, problem.what());
    reply.reason = problem.reason;
    respond(std::move(reply));
  }
}

}  // namespace mife
