#include "daemon/cli/demo_script.h"
#include "core/rows/sorted_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/rows/simulated_plant.h"
#include "daemon/cli/input_table.h"

namespace mife {

DemoScript DemoScript::of_simulated_plant() {
  constexpr std::size_t tags = 600;
  constexpr std::size_t drivers = 6;
  DemoScript script{
      .title = fmt::format("A simulated plant: {} sensors that follow {} hidden variables. After a burst of "
                           "history, sensor42 goes wrong",
                           tags, drivers),
      .rows = SimulatedPlant(tags, drivers, 1).run(5000),
      .phases = {{{"steady", 2000, 2000, true}, {"burst", 100'000, {}, true}, {"steady", 3000, 2000}}},
      .burst_batch_rows = 100,
      .buffer = {.level_bytes = std::size_t{32} << 20U}};
  for (std::size_t tag = 1; tag <= tags; ++tag) script.tags.push_back(fmt::format("sensor{}", tag));
  constexpr std::size_t faulty = 42;
  const std::vector<double> values = sorted_values(column_of(script.rows.view(), faulty - 1));
  script.fault = {faulty - 1, script.total_rows() - 2000, 1000, (values.back() - values.front()) / 2};
  return script;
}

RowBatch DemoScript::played(std::size_t first, std::size_t most) const {
  const std::size_t place = first % rows.size();
  RowBatch batch{.tags = rows.tags};
  batch.append(rows.view().slice(place, std::min(most, rows.size() - place)).values);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    if (first + row - fault.first_row < fault.rows)
      batch.values[(row * batch.tags) + fault.tag] += fault.shift;
  }
  return batch;
}

DemoScript DemoScript::of_file(const TableOptions& options) {
  constexpr std::size_t max_cells = 32'000'000;
  InputTable table(options, "reading");
  TableChunk chunk;
  table.next(chunk, max_cells / table.tags().size());
  table.require_rows(2);
  const std::size_t rows = chunk.rows.size();
  const bool is_whole = rows < max_cells / table.tags().size();
  const std::size_t steady = std::clamp<std::size_t>(rows / 5, 1, 2000);
  const std::size_t burst = rows - (2 * steady);
  const std::size_t burst_bytes = burst * (table.tags().size() + 1) * sizeof(double);
  return {.title = fmt::format("{}: {}{} rows of {} tags", table.name(), is_whole ? "" : "the first ", rows,
                               table.tags().size()),
          .tags = table.tags(),
          .rows = std::move(chunk.rows),
          .phases = {{{"steady", steady, steady}, {"burst", burst}, {"steady", steady, steady}}},
          .burst_batch_rows = std::clamp<std::size_t>(burst / 100, 1, table.rows_per_chunk()),
          .buffer = {.level_bytes = std::max<std::size_t>(1024, burst_bytes / 16), .sustain = {}}};
}

}  // namespace mife
