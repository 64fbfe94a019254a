// What the status page plots.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "config/values.h"
#include "core/mi/dependence_map.h"
#include "daemon/base/json.h"
#include "daemon/web/stream_routes.h"

namespace mife {
namespace {

// Some of a stream's vectors, with the highest residual of the rows between them.
struct Trace {
  std::uint64_t step = 1;
  std::vector<std::uint64_t> rows;
  std::vector<std::int64_t> time_ms;
  std::vector<std::vector<float>> components;
  std::vector<float> residual;

  // Points lie at multiples of the step, so that they stay where they are from one request to the next.
  void add(const VectorBatch& batch, std::uint64_t from_row) {
    constexpr std::size_t most_components = 8;
    components.resize(std::min(most_components, batch.width));
    for (std::size_t i = from_row - std::min(from_row, batch.first_row); i < batch.size(); ++i) {
      if (!rows.empty() && (batch.first_row + i) / step == rows.back() / step) {
        residual.back() = std::max(residual.back(), batch.residual[i]);
        continue;
      }
      rows.push_back(batch.first_row + i);
      time_ms.push_back(batch.time_ns[i] / 1'000'000);
      residual.push_back(batch.residual[i]);
      for (std::size_t c = 0; c < components.size(); ++c)
        components[c].push_back(batch.values[(i * batch.width) + c]);
    }
  }

  std::string json() const {
    const auto list = [](const auto& values) { return fmt::format("[{}]", fmt::join(values, ",")); };
    std::vector<std::string> lists(components.size());
    std::ranges::transform(components, lists.begin(), list);
    return fmt::format(R"({{"step":{},"row":{},"time_ms":{},"z":{},"residual":{}}})", step, list(rows),
                       list(time_ms), list(lists), list(residual));
  }
};

Json strongest_tags(const Model& model, const std::vector<std::string>& tags) {
  constexpr std::size_t most_components = 64;
  constexpr std::size_t most_named = 6;
  Json components = Json::array();
  std::vector<std::size_t> order(model.tags());
  std::iota(order.begin(), order.end(), 0);
  const auto named = std::span(order).first(std::min(most_named, order.size()));
  for (std::size_t c = 0; c < std::min(most_components, model.width()); ++c) {
    std::ranges::partial_sort(order, named.end() - named.begin() + order.begin(), std::greater(),
                              [&](std::size_t tag) { return std::abs(model.loadings()(tag, c)); });
    Json& list = components.emplace_back(Json::array());
    for (const std::size_t tag : named)
      list.push_back({{"tag", tags[tag]}, {"loading", model.loadings()(tag, c)}});
  }
  return components;
}

HttpReply structure_of(const StreamState& state) {
  const Pipeline& pipeline = state.pipeline;
  constexpr std::size_t most_cells = 160;
  const Learner& learner = pipeline.control().live().learner();
  if (pipeline.model() == nullptr)
    return {.status = 409, .body = "nothing is learned until the first window is full\n", .is_report = true};
  const std::vector<std::string> tags = pipeline.definition().tags();
  const DependenceMap map =
      !learner.is_empty() ? DependenceMap::of(learner.matrix(), most_cells) : DependenceMap();
  Json ordered = Json::array();
  for (const std::size_t tag : map.order) ordered.push_back(tags[tag]);
  Json cells = Json::array();
  for (std::size_t row = 0; row < map.cells.rows(); ++row) {
    for (const float strength : map.cells.row(row)) cells.push_back(std::lround(255 * strength));
  }
  return HttpReply::json(text_of({{"tags", std::move(ordered)},
                                  {"size", map.cells.rows()},
                                  {"cells", std::move(cells)},
                                  {"components", strongest_tags(*pipeline.model(), tags)}}));
}

}  // namespace

void get_trace(const StreamCall& call) {
  constexpr std::size_t most_points = 598;  // And one at each end.
  const std::uint64_t wanted = parse_count(call.request.parameter("rows", "2000"), 1, 50'000);
  const Feed& feed = call.stream.feed();
  const auto& chunks = feed.recent();
  const std::uint64_t from_row = feed.next_row() - std::min(wanted, feed.next_row());
  auto chunk = std::ranges::partition_point(
      chunks, [&](const Chunk& old) { return old.end_row <= from_row || old.epoch != feed.epoch(); });
  Trace trace;
  if (chunk != chunks.end())
    trace.step =
        std::bit_ceil(divide_up(feed.next_row() - std::max(from_row, chunk->first_row), most_points));
  for (; chunk != chunks.end(); ++chunk) trace.add(batch_of(*chunk), from_row);
  call.respond({200, trace.json(), "application/json"});
}

void get_structure(const StreamCall& call) {
  call.answer(Stream::When::at_once, structure_of);
}

}  // namespace mife
