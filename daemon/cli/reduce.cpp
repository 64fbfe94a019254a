#include <utility>

#include "core/projection/learner.h"
#include "core/projection/pipeline.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/cli/vector_printer.h"
#include "daemon/stream/worker_pool.h"
#include "daemon/table/spool.h"

namespace mife {
namespace {

void reduce_as_live(InputTable& table, const ModelSettings& settings, const Parallel& parallel) {
  Pipeline pipeline({.tags = table.tags(), .settings = settings}, parallel);
  VectorPrinter printer(table.label_name(), parallel);
  std::vector<std::string> labels;  // Of the rows that are not yet printed.
  std::size_t printed = 0;
  const auto print_batch = [&](VectorBatch&& batch) {
    printer.print_rows(batch, batch.size(), std::span(labels).subspan(printed));
    if (!labels.empty()) printed += batch.size();
  };
  for (TableChunk chunk; table.next(chunk, table.rows_per_chunk(), InputTable::Wait::for_one_row);) {
    labels.erase(labels.begin(), labels.begin() + static_cast<std::ptrdiff_t>(std::exchange(printed, 0)));
    labels.insert(labels.end(), chunk.labels.begin(), chunk.labels.end());
    pipeline.apply(std::move(chunk.rows), print_batch);
  }
  pipeline.apply(Flush{}, print_batch);
}

Model learn_whole(InputTable& table, const ModelSettings& settings, const Parallel& parallel, Spool& spool) {
  Learner learner(table.tags().size(), settings, parallel, Learner::Input::whole_file);
  for (TableChunk chunk; table.next(chunk, settings.window);) {
    learner.learn(chunk.rows.view());
    spool.write(chunk);
  }
  table.require_rows(2);
  return learner.model(learner.choose_axes());
}

void reduce_whole(InputTable& table, const ModelSettings& settings, const Parallel& parallel) {
  Spool spool;
  const Model model = learn_whole(table, settings, parallel, spool);
  VectorPrinter printer(table.label_name(), parallel);
  Progress progress;
  std::uint64_t rows = 0;
  spool.rewind();
  for (TableChunk chunk; spool.read(chunk);) {
    VectorBatch batch = model.project(chunk.rows.view(), parallel);
    batch.time_ns = chunk.rows.time_ns;
    printer.print_rows(batch, batch.size(), chunk.labels);
    rows += batch.size();
    progress.show("projecting", rows, static_cast<double>(rows) / static_cast<double>(table.rows_read()));
  }
}

}  // namespace

void reduce(const ReduceOptions& options) {
  InputTable table(options.table, options.as_live ? "reducing" : "learning");
  table.require_room_for(options.model);
  const WorkerPool workers(options.threads);
  (options.as_live ? reduce_as_live : reduce_whole)(table, options.model, workers);
  table.require_no_faults();
}

}  // namespace mife
