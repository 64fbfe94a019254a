#include "daemon/http/routes.h"

#include <charconv>

#include "daemon/http/influx_write.h"
#include "daemon/http/status_json.h"
#include "daemon/stream/registry.h"
#include "daemon/table/csv_writer.h"
#include "mife/v1/stream.pb.h"
#include "proto/names.h"

namespace mife {
namespace {

HttpReply health(const Registry& registry) {
  std::string problems;
  for (const StreamStatus& stream : registry.status()) {
    if (!stream.failure.empty()) problems += stream.failure + "\n";
    if (!stream.disk_problem.empty()) problems += "stream " + stream.name + ": " + stream.disk_problem + "\n";
  }
  return problems.empty() ? HttpReply{200, "ok\n"} : HttpReply{503, problems};
}

HttpReply streams(const Registry& registry) {
  Json list = Json::array();
  for (const StreamStatus& stream : registry.status()) list.push_back(json_of(stream));
  return json_reply({{"streams", list}});
}

void sample(Stream& stream, const Respond& respond) {
  stream.ask([name = stream.name(), respond](const Pipeline& pipeline) -> Task {
    const RowBatch rows = pipeline.windows().sample();
    v1::Sample message;
    for (const std::string& tag : pipeline.definition().tags()) message.add_tags(tag);
    if (const auto& label = pipeline.definition().label) message.set_label(*message.add_tags() = *label);
    message.mutable_values()->Add(rows.values.data(), rows.values.data() + rows.values.size());
    HttpReply reply{200, message.SerializeAsString(), "application/x-protobuf"};
    if (rows.size() == 0)
      reply = {409, "stream " + name + " has too few rows: its first window is not yet full\n"};
    return [respond, reply = std::move(reply)]() mutable { respond(std::move(reply)); };
  });
}

// A page is the position of the next one, and then lines of CSV.
void late_page(Stream& stream, const std::string& from, const Respond& respond) {
  std::uint64_t position = 0;
  std::from_chars(from.data(), from.data() + from.size(), position);
  AsyncLog& log = stream.untimely_log();
  if (!log.is_stored()) return respond({409, "late readings are not kept while the journal is off\n"});
  log.flush();
  log.read(position, [position, respond](const std::vector<Record>& records, const std::string& failure) {
    CsvWriter csv;
    for (const Record& record : records) {
      for (const UntimelyReading& reading : untimely_in(record)) {
        csv.time(reading.time_ns);
        csv.text(reading.tag);
        csv.number(reading.value);
        csv.text(reading.source);
        csv.text(untimely_names[static_cast<std::size_t>(reading.reason)]);
        csv.end_line();
      }
    }
    const std::uint64_t next = records.empty() ? position : records.back().end();
    respond(failure.empty() ? HttpReply{200, std::to_string(next) + "\n" + csv.take()}
                            : HttpReply{503, failure + "\n"});
  });
}

void route_to_stream(const HttpRequest& request, std::string_view rest, const Registry& registry,
                     const Respond& respond) {
  const std::string name(rest.substr(0, rest.find('/')));
  Stream* stream = registry.find(name);
  if (stream == nullptr) return respond({404, "there is no stream " + in_quotes(name) + "\n"});
  if (!stream->failure().empty()) return respond({503, stream->failure() + "\n"});
  const std::string_view part = rest.substr(name.size());
  if (part == "/sample") return sample(*stream, respond);
  if (part == "/late") return late_page(*stream, request.parameter("from"), respond);
  respond({404, "not found\n"});
}

}  // namespace

void route(const HttpRequest& request, Registry& registry, const Respond& respond) {
  constexpr std::string_view one_stream = "/api/v1/streams/";
  const std::string_view path = request.path;
  // Influx clients ping first, and Telegraf tries to create its database.
  if (path == "/ping") return respond({204});
  if (path == "/query") return respond(json_reply({{"results", Json::array({{{"statement_id", 0}}})}}));
  const bool is_write = path == "/write" || path == "/api/v2/write";
  if (request.method != (is_write ? "POST" : "GET"))
    return respond({405, "that method is not served here\n"});
  if (is_write) return write_line_protocol(request, registry, respond);
  if (path == "/healthz") return respond(health(registry));
  if (path == "/api/v1/streams") return respond(streams(registry));
  if (path.starts_with(one_stream))
    return route_to_stream(request, path.substr(one_stream.size()), registry, respond);
  respond({404, "not found\n"});
}

}  // namespace mife
