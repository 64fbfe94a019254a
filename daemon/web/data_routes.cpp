#include "config/values.h"
#include "daemon/web/stream_routes.h"
#include "daemon/table/csv_writer.h"
#include "mife/v1/stream.pb.h"

namespace mife {

void get_sample(const StreamCall& call) {
  call.answer_from_pipeline(
      Stream::When::at_once, [name = call.stream.name()](const Pipeline& pipeline) -> HttpReply {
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

// A page is the position of the next one, and then lines of CSV.
void get_late_page(const StreamCall& call) {
  const Respond& respond = call.respond;
  const std::uint64_t position = parse_count(call.request.parameter("from", "0"), 0, UINT64_MAX);
  AsyncLog& log = call.stream.late_log();
  if (!log.is_stored()) return respond({409, "late readings are not kept while the journal is off\n"});
  log.flush();
  log.read(position, [position, respond](const std::vector<Record>& records, const std::string& failure) {
    CsvWriter csv;
    for (const Record& record : records) {
      for (const LateReading& reading : late_in(record)) {
        csv.time(reading.time_ns);
        csv.text(reading.tag);
        csv.number(reading.value);
        csv.text(reading.source);
        csv.text(lateness_names[static_cast<std::size_t>(reading.reason)]);
        csv.end_line();
      }
    }
    const std::uint64_t next = records.empty() ? position : records.back().end();
    respond(failure.empty() ? HttpReply{200, std::to_string(next) + "\n" + csv.take()}
                            : HttpReply{503, failure + "\n"});
  });
}

}  // namespace mife
