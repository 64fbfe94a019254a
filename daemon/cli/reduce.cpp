#include <utility>

#include "core/projection/learner.h"
#include "core/projection/pipeline.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/cli/vector_printer.h"
#include "daemon/stream/announce.h"
#include "daemon/stream/worker_pool.h"
#include "daemon/table/spool.h"

namespace mife {
namespace {

// Uses each item while the next is being made, until `make` returns false.
template <class Item>
void overlap(const Parallel& parallel, const auto& make, const auto& use) {
  Item item;
  Item next;
  for (bool has_next = make(next); has_next;) {
    std::swap(item, next);
    parallel.for_each(2, [&](std::size_t job) {
      if (job == 0) return use(item);
      has_next = make(next);
    });
  }
}

void report_totalisers(const InputTable& table, const Totalisers& totalisers) {
  std::vector<std::string> names;
  for (const std::size_t tag : totalisers.tags()) names.push_back(table.tags()[tag]);
  if (!names.empty()) tell(table.name() + ": " + describe_totalisers(names));
}

void reduce_as_live(InputTable& table, const ReduceOptions& options, const Parallel& parallel) {
  Pipeline pipeline({.columns = table.tags(), .counters = options.counters, .settings = options.model},
                    parallel);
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
  report_totalisers(table, pipeline.windows().totalisers());
}

Model learn_whole(InputTable& table, const ReduceOptions& options, const Parallel& parallel, Spool& spool,
                  Totalisers& totalisers) {
  Learner learner(table.tags().size(), options.model, parallel, Learner::Input::whole_file);
  CounterRates rates;
  rates.find(options.counters, table.tags());
  const auto read = [&](TableChunk& chunk) {
    if (!table.next(chunk, options.model.window)) return false;
    rates.apply(chunk.rows);
    return true;
  };
  overlap<TableChunk>(parallel, read, [&](TableChunk& chunk) {
    spool.write(chunk);
    if (!options.model.keeps_totalisers) totalisers.observe(chunk.rows.view(), chunk.rows.tags);
    totalisers.hide_in(chunk.rows);
    learner.learn(chunk.rows.view());
  });
  table.require_rows(2);
  return learner.model(learner.choose_axes());
}

void reduce_whole(InputTable& table, const ReduceOptions& options, const Parallel& parallel) {
  Spool spool;
  Totalisers totalisers;
  const Model model = learn_whole(table, options, parallel, spool, totalisers);
  report_totalisers(table, totalisers);
  VectorPrinter printer(table.label_name(), parallel);
  Progress progress;
  std::uint64_t rows = 0;
  spool.rewind();
  using Projected = std::pair<TableChunk, VectorBatch>;
  const auto project = [&](Projected& projected) {
    auto& [chunk, batch] = projected;
    if (!spool.read(chunk)) return false;
    totalisers.hide_in(chunk.rows);
    batch = model.project(chunk.rows.view(), parallel);
    totalisers.correct(batch.coverage, model.tags());
    batch.time_ns = chunk.rows.time_ns;
    return true;
  };
  overlap<Projected>(parallel, project, [&](const Projected& projected) {
    const auto& [chunk, batch] = projected;
    printer.print_rows(batch, batch.size(), chunk.labels);
    rows += batch.size();
    progress.show("projecting", rows, static_cast<double>(rows) / static_cast<double>(table.rows_read()));
  });
}

}  // namespace

void reduce(const ReduceOptions& options) {
  const WorkerPool workers(options.threads);
  InputTable table(options.table, options.as_live ? "reducing" : "learning", workers);
  table.require_room_for(options.model);
  (options.as_live ? reduce_as_live : reduce_whole)(table, options, workers);
  table.finish();
}

}  // namespace mife
