#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "daemon/base/json.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/table/csv_writer.h"

namespace mife {
namespace {

std::string time_text(std::int64_t time_ns) {
  CsvWriter csv;
  csv.time(time_ns);
  const std::string cell = csv.take();
  return cell.substr(0, cell.size() - 1);
}

Json survey(InputTable& table) {
  std::uint64_t missing_cells = 0;
  std::vector<bool> has_value(table.tags().size());
  Json times;
  for (TableChunk chunk; table.next(chunk, table.rows_per_chunk());) {
    missing_cells +=
        std::ranges::count_if(chunk.rows.values, [](double value) { return !std::isfinite(value); });
    for (std::size_t tag = 0; tag < has_value.size(); ++tag) {
      for (std::size_t row = 0; row < chunk.rows.size() && !has_value[tag]; ++row)
        has_value[tag] = std::isfinite(chunk.rows.view().at(row, tag));
    }
    if (chunk.rows.time_ns.empty()) continue;
    if (times.is_null()) times["first_time"] = time_text(chunk.rows.time_ns.front());
    times["last_time"] = time_text(chunk.rows.time_ns.back());
  }
  const TableFacts facts = table.facts();
  Json json{{"rows", table.rows_read()}, {"tags", table.tags()}, {"missing", missing_cells}};
  for (const auto& [key, value] : facts.form) json[key] = value;
  if (!times.is_null()) json.update(times);
  json["left_out"] = facts.left_out;
  json["empty_tags"] = Json::array();
  for (std::size_t tag = 0; tag < has_value.size(); ++tag) {
    if (!has_value[tag]) json["empty_tags"].push_back(table.tags()[tag]);
  }
  json["status_words"] = facts.status_words;
  json["faults"] = facts.faults;
  return json;
}

}  // namespace

void inspect(const InspectOptions& options) {
  const WorkerPool workers(options.threads);
  InputTable table(options.table, "reading", workers);
  const Json json = survey(table);
  if (options.json) return print(text_of(json) + "\n");
  for (const auto& [key, value] : json.items()) {
    if (value.is_structured() && value.empty()) continue;
    const std::string count = value.is_array() ? fmt::format("{}: ", value.size()) : "";
    print(fmt::format("{:<13}{}{}\n", key, count,
                      value.is_string() ? value.get<std::string>() : text_of(value)));
  }
}

}  // namespace mife
