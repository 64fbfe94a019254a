#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/dimension/intrinsic_dimension.h"
#include "core/rows/history_sample.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"

namespace mife {
namespace {

IntrinsicDimension estimate(InputTable& table, const DimensionOptions& options) {
  constexpr std::size_t max_cells = 16'000'000;
  const std::size_t tags = table.tags().size();
  HistorySample sample(tags, std::clamp(max_cells / tags, history_sample_rows, max_dimension_rows));
  for (TableChunk chunk; table.next(chunk, table.rows_per_chunk());)
    sample.take(sample.draw(chunk.rows.view(), 1));
  const std::size_t rows = sample.rows().size();
  Progress progress;
  try {
    IntrinsicDimension result =
        intrinsic_dimension(sample.rows(), options.method, WorkerPool(options.threads),
                            [&](double share) { progress.show("sweeping", rows, share); });
    if (rows < table.rows_read())
      result.notes.insert(result.notes.begin(), fmt::format("this is a seeded sample of {} of the {} rows",
                                                            rows, table.rows_read()));
    return result;
  } catch (const TooFewRows& problem) {
    table.fail(problem.what());
  }
}

void print_json(const IntrinsicDimension& result, std::string_view method) {
  nlohmann::ordered_json json{
      {"dimension", result.dimension}, {"method", method}, {"rows", result.rows}, {"notes", result.notes}};
  for (const CurvePoint& point : result.curve)
    json["curve"].push_back({{"k", point.k}, {"dimension", point.dimension}, {"groups", point.groups}});
  print(json.dump() + "\n");
}

void print_text(const IntrinsicDimension& result, std::string_view method) {
  print(fmt::format("dimension {:.2f}, by {} on {} rows\n\n{:>6} {:>7} {:>10}\n", result.dimension, method,
                    result.rows, "K", "groups", "dimension"));
  for (std::size_t place = 0; place < result.curve.size(); ++place) {
    const CurvePoint& point = result.curve[place];
    const bool is_level = place >= result.plateau.first && place <= result.plateau.last;
    print(fmt::format("{:>6} {:>7} {:>10.2f}{}\n", point.k, point.groups, point.dimension,
                      is_level ? "  level" : ""));
  }
}

}  // namespace

void print_dimension(const DimensionOptions& options) {
  InputTable table(options.input, "reading");
  const IntrinsicDimension result = estimate(table, options);
  for (const std::string& note : result.notes) tell(note);
  (options.json ? print_json : print_text)(result,
                                           options.method == DimensionMethod::lpca ? "lpca" : "adlpca");
  table.finish();
}

}  // namespace mife
