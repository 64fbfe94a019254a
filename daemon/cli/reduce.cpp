#include <utility>

#include "config/model_file.h"
#include "config/whole_file.h"
#include "core/projection/learner.h"
#include "core/projection/pipeline.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/cli/vector_printer.h"
#include "daemon/stream/announce.h"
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

StreamDefinition definition_of(const InputTable& table, const ReduceOptions& options) {
  StreamDefinition stream{.columns = table.tags(), .counters = options.counters, .settings = options.model};
  stream.settings.alarms.is_on = options.save_model.has_value();
  return stream;
}

void save(const Model& model, const Monitor& monitor, const InputTable& table, const ReduceOptions& options) {
  if (options.save_model)
    write_whole_file(*options.save_model,
                     encode_model(SavedModel::of(model, definition_of(table, options), monitor.model())));
}

// Prints the vectors of the chunks that `read` gives.
void project_all(const Model& model, const InputTable& table, const Parallel& parallel,
                 const std::function<bool(TableChunk&)>& read) {
  VectorPrinter printer(table.label_name(), parallel);
  using Projected = std::pair<TableChunk, VectorBatch>;
  const auto project = [&](Projected& projected) {
    auto& [chunk, batch] = projected;
    if (!read(chunk)) return false;
    batch = model.project(chunk.rows.view(), parallel);
    batch.time_ns = chunk.rows.time_ns;
    return true;
  };
  overlap<Projected>(parallel, project, [&](const Projected& projected) {
    printer.print_rows(projected.second, projected.second.size(), projected.first.labels);
  });
}

void reduce_with_saved(InputTable& table, const std::string& path, const Parallel& parallel) {
  const SavedModel saved = load_model(path);
  Model model;
  try {
    model =
        saved.for_stream({.columns = table.tags(), .counters = saved.counters, .settings = {saved.method}});
  } catch (const ModelRefused& refused) {
    table.fail(refused.what());
  }
  CounterRates rates;
  rates.find(saved.counters, table.tags());
  project_all(model, table, parallel, [&](TableChunk& chunk) {
    if (!table.next(chunk, table.rows_per_chunk(), InputTable::Wait::for_one_row)) return false;
    rates.apply(chunk.rows);
    return true;
  });
}

void reduce_as_live(InputTable& table, const ReduceOptions& options, const Parallel& parallel) {
  Pipeline pipeline(definition_of(table, options), parallel);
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
  if (options.save_model) table.require_rows(2);
  if (pipeline.model() != nullptr) save(*pipeline.model(), pipeline.monitor(), table, options);
}

// A whole file has no hurry and forgets nothing, so only times that were asked for count.
ModelSettings in_rows(ModelSettings settings, const RowInterval& interval) {
  settings.is_window_set = true;
  settings.memory = settings.memory.value_or(max_memory_rows);
  return settings.at_interval(interval.get());
}

Model learn_whole(InputTable& table, const ReduceOptions& options, const Parallel& parallel, Spool& spool,
                  Monitor& monitor) {
  Totalisers totalisers;
  TableChunk start;
  table.next(start, std::min(RowInterval::rows, options.model.window - 1));
  RowInterval interval;
  interval.observe(start.rows.time_ns);
  interval.guess();
  const ModelSettings settings = in_rows(options.model, interval);
  Learner learner(settings, parallel, Learner::Input::whole_file);
  CounterRates rates;
  rates.find(options.counters, table.tags());
  const auto read = [&](TableChunk& chunk) {
    if (!table.next(chunk, settings.window - start.rows.size())) chunk = {};
    if (start.rows.size() > 0) {
      start.rows.append(chunk.rows.values);
      start.rows.time_ns.insert(start.rows.time_ns.end(), chunk.rows.time_ns.begin(),
                                chunk.rows.time_ns.end());
      start.labels.insert(start.labels.end(), chunk.labels.begin(), chunk.labels.end());
      chunk = std::exchange(start, {});
    }
    if (chunk.rows.size() == 0) return false;
    rates.apply(chunk.rows);
    return true;
  };
  const auto plant = [&] { return Monitor::Plant{learner.matrix(), totalisers.tags(), interval.measured()}; };
  std::uint64_t rows = 0;
  overlap<TableChunk>(parallel, read, [&](TableChunk& chunk) {
    spool.write(chunk);
    if (!options.model.keeps_totalisers) totalisers.observe(chunk.rows.view(), chunk.rows.tags);
    totalisers.hide_in(chunk.rows);
    learner.learn(chunk.rows.view());
    monitor.watch(chunk.rows.view(), chunk.rows.time_ns, rows, plant());
    rows += chunk.rows.size();
  });
  table.require_rows(2);
  report_totalisers(table, totalisers);
  learner.tighten();
  monitor.settle(plant());
  Model model = learner.model(learner.choose_axes());
  model.leave_out(totalisers.tags());
  return model;
}

void reduce_whole(InputTable& table, const ReduceOptions& options, const Parallel& parallel) {
  Spool spool;
  Monitor monitor(parallel);
  monitor.configure(definition_of(table, options).settings.alarms, table.tags());
  monitor.vouch(true);
  const Model model = learn_whole(table, options, parallel, spool, monitor);
  save(model, monitor, table, options);
  Progress progress;
  std::uint64_t rows = 0;
  spool.rewind();
  project_all(model, table, parallel, [&](TableChunk& chunk) {
    progress.show("projecting", rows, static_cast<double>(rows) / static_cast<double>(table.rows_read()));
    if (!spool.read(chunk)) return false;
    rows += chunk.rows.size();
    return true;
  });
}

}  // namespace

void reduce(const ReduceOptions& options) {
  const WorkerPool workers(options.threads);
  InputTable table(options.table, options.as_live || options.saved_model ? "reducing" : "learning", workers);
  if (options.saved_model) {
    reduce_with_saved(table, *options.saved_model, workers);
  } else {
    table.require_room_for(options.model);
    (options.as_live ? reduce_as_live : reduce_whole)(table, options, workers);
  }
  table.finish();
}

}  // namespace mife
