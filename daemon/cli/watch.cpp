#include <fmt/format.h>

#include <deque>

#include "config/model_file.h"
#include "core/projection/pipeline.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/cli/vector_printer.h"
#include "daemon/stream/logs/alarm_forms.h"
#include "daemon/table/csv_writer.h"

namespace mife {
namespace {

class ScorePrinter {
 public:
  explicit ScorePrinter(const InputTable& table) : table_(table) {}

  void expect(const std::vector<std::string>& labels) {
    labels_.insert(labels_.end(), labels.begin(), labels.end());
  }

  void print_rows(const VectorBatch& batch) {
    if (batch.first_row == 0) {
      if (!batch.time_ns.empty()) csv_.text("time");
      for (const char* name : {"score", "alarm", "tag"}) csv_.text(name);
      if (const auto& label = table_.label_name()) csv_.text(*label);
      csv_.end_line();
    }
    const bool has_score = !batch.score.empty();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (!batch.time_ns.empty()) csv_.time(batch.time_ns[row]);
      write_score(batch, row, csv_);
      csv_.text(has_score ? std::string_view(table_.tags()[batch.blamed[row]]) : "");
      if (!labels_.empty()) {
        csv_.text(labels_.front());
        labels_.pop_front();
      }
      csv_.end_line();
    }
    print(csv_.take());
  }

 private:
  const InputTable& table_;
  CsvWriter csv_;
  std::deque<std::string> labels_;
};

StreamDefinition watched_stream(const InputTable& table, const WatchOptions& options) {
  StreamDefinition stream{.columns = table.tags(), .counters = options.counters};
  stream.settings.alarms = options.alarms;
  if (!options.saved_model) return stream;
  stream.model = std::make_shared<const SavedModel>(load_model(*options.saved_model));
  if (!stream.model->monitor) {
    throw BadModelFile(
        *options.saved_model +
        ": it has no monitor. Save it again with `mife reduce --save-model`, from 60 rows or more");
  }
  stream.counters = stream.model->counters;
  stream.settings.method = stream.model->method;
  return stream;
}

// The stream's record has their last states, but only of the latest.
void print_all(std::vector<Alarm> alarms, const std::vector<Alarm>& latest, bool json) {
  std::ranges::copy(latest, alarms.end() - std::ssize(latest));
  std::vector<std::string> lines(alarms.size());
  std::ranges::transform(alarms, lines.begin(), [json](const Alarm& alarm) {
    return json ? alarm_json(alarm, "") : summary_of(alarm) + "\n";
  });
  print(json ? fmt::format("[{}]\n", fmt::join(lines, ",\n")) : fmt::format("{}", fmt::join(lines, "")));
  if (alarms.empty() && !json) tell("no alarms");
}

}  // namespace

void watch_file(const WatchOptions& options) {
  const WorkerPool workers(options.threads);
  InputTable table(options.table, "watching", workers);
  const StreamDefinition stream = watched_stream(table, options);
  table.require_room_for(stream.settings);
  Pipeline pipeline(stream, workers);
  if (!pipeline.refusal().empty()) table.fail(pipeline.refusal());
  if (!options.lists_alarms) pipeline.blame_each_row();
  ScorePrinter printer(table);
  std::vector<Alarm> alarms;
  bool has_scored = false;
  const auto take = [&](VectorBatch&& batch) {
    has_scored = has_scored || !batch.score.empty();
    if (!options.lists_alarms) return printer.print_rows(batch);
    for (Alarm& alarm : batch.alarms) (alarm.end ? alarms.back() : alarms.emplace_back()) = std::move(alarm);
  };
  for (TableChunk chunk; table.next(chunk, table.rows_per_chunk(), InputTable::Wait::for_one_row);) {
    if (!options.lists_alarms) printer.expect(chunk.labels);
    pipeline.apply(std::move(chunk.rows), take);
  }
  pipeline.apply(Flush{}, take);
  if (!has_scored)
    tell(table.name() +
         ": no row has a score, as the first 512 are only learned. Give --model, or more rows");
  if (options.lists_alarms) print_all(std::move(alarms), pipeline.monitor().record().alarms(), options.json);
  table.finish();
}

}  // namespace mife
