#include "config/values.h"
#include "daemon/base/throttled_log.h"
#include "daemon/table/csv_writer.h"
#include "daemon/web/stream_routes.h"
#include "mife/v1/stream.pb.h"

namespace mife {
namespace {

// The position of the next page, and then lines of CSV.
std::string late_page(const std::vector<Record>& records, std::uint64_t position) {
  CsvWriter csv;
  for (const Record& record : records) {
    for (const LateReading& reading : late_in(record)) {
      csv.time(reading.time_ns);
      csv.text(reading.tag);
      csv.number(reading.value);
      csv.text(reading.source);
      csv.text(lateness_names.at(static_cast<std::size_t>(reading.reason)));
      csv.end_line();
    }
  }
  return std::to_string(records.empty() ? position : records.back().end()) + "\n" + csv.take();
}

}  // namespace

void get_sample(const StreamCall& call) {
  call.answer(Stream::When::at_once, [name = call.stream.name()](const StreamState& state) -> HttpReply {
    const Pipeline& pipeline = state.pipeline;
    const RowBatch rows = pipeline.windows().sample();
    if (rows.size() == 0)
      return {409, "stream " + name + " has too few rows: its first window is not yet full\n"};
    v1::Sample message;
    for (const std::string& tag : pipeline.definition().tags()) message.add_tags(tag);
    if (const auto& label = pipeline.definition().label) message.set_label(*message.add_tags() = *label);
    message.mutable_values()->Add(rows.values.data(), rows.values.data() + rows.values.size());
    return {200, message.SerializeAsString(), "application/x-protobuf"};
  });
}

void get_late_page(const StreamCall& call) {
  const Respond& respond = call.respond;
  const std::uint64_t position = parse_count(call.request.parameter("from", "0"), 0, UINT64_MAX);
  AsyncLog& log = call.stream.late_log();
  if (!log.is_stored()) return respond({409, "late readings are not kept while the journal is off\n"});
  log.flush();
  log.read(position,
           [position, respond](const std::vector<Record>& records, const AsyncLog::Failure& failure) {
             HttpReply reply{503, "the late readings cannot be read. " + failure.text + "\n"};
             if (failure.text.empty())
               attempt("reading late readings", [&] { reply = {200, late_page(records, position)}; });
             respond(std::move(reply));
           });
}

}  // namespace mife
