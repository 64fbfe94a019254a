#include "core/dimension/points.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_set>

#include "core/rows/sorted_values.h"

namespace mife {
namespace {

struct Span {
  std::size_t tag;
  double low;
  double median;
  double high;
};

// One of the outermost few values is far if the gap before it is wider than twice all the rest.
Span span_without_far_values(std::size_t tag, const std::vector<double>& sorted) {
  constexpr double far = 2;
  const std::size_t few = sorted.size() < 8 ? 0 : std::max<std::size_t>(1, sorted.size() / 200);
  std::size_t first = few;
  std::size_t last = sorted.size() - 1 - few;
  const auto is_near = [&](double gap) {
    return sorted[last] == sorted[first] || gap / far <= sorted[last] - sorted[first];
  };
  for (bool grew = true; grew;) {
    const bool up = last + 1 < sorted.size() && is_near(sorted[last + 1] - sorted[last]);
    last += up ? 1 : 0;
    const bool down = first > 0 && is_near(sorted[first] - sorted[first - 1]);
    first -= down ? 1 : 0;
    grew = up || down;
  }
  return {tag, sorted[first], sorted[sorted.size() / 2], sorted[last]};
}

void note_left_out(Points& points, std::size_t rows, std::string_view why) {
  if (rows > 0) points.notes.push_back(fmt::format("rows left out {}: {}", why, rows));
}

}  // namespace

Points points_of(RowsView rows) {
  std::vector<Span> spans;
  for (std::size_t tag = 0; tag < rows.tags; ++tag) {
    const std::vector<double> sorted = sorted_values(column_of(rows, tag));
    if (!sorted.empty() && sorted.front() < sorted.back())
      spans.push_back(span_without_far_values(tag, sorted));
  }
  const auto has = [&](std::size_t row, auto is_odd) {
    return std::ranges::any_of(spans, [&](const Span& span) { return is_odd(rows.at(row, span.tag), span); });
  };
  const auto is_missing = [](double value, const Span&) { return !std::isfinite(value); };
  const auto is_far = [](double value, const Span& span) {
    return std::isfinite(value) && (value < span.low || value > span.high);
  };

  Points points{Matrix(0, spans.size())};
  std::vector<std::size_t> kept;
  std::unordered_set<std::string_view> seen;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (seen.emplace(reinterpret_cast<const char*>(rows.row(row).data()), rows.row(row).size_bytes()).second)
      kept.push_back(row);
  }
  note_left_out(points, rows.size() - kept.size(), "as duplicates");
  note_left_out(points, std::erase_if(kept, [&](std::size_t row) { return has(row, is_far); }),
                "for a far outlier");
  const auto is_incomplete = [&](std::size_t row) { return has(row, is_missing); };
  if (2 * static_cast<std::size_t>(std::ranges::count_if(kept, is_incomplete)) <= kept.size()) {
    note_left_out(points, std::erase_if(kept, is_incomplete), "for a missing value");
  } else {
    points.notes.emplace_back(
        "most rows lack a value, so each missing one stands at its tag's median. That can raise the "
        "estimate");
  }

  points.rows.resize_rows(kept.size());
  for (std::size_t point = 0; point < kept.size(); ++point) {
    for (std::size_t axis = 0; axis < spans.size(); ++axis) {
      const auto [tag, low, median, high] = spans[axis];
      const double value = rows.at(kept[point], tag);
      // Halved, or the differences could overflow.
      if (std::isfinite(value))
        points.rows(point, axis) =
            static_cast<float>(((value / 2) - (median / 2)) / ((high / 2) - (low / 2)));
    }
  }
  return points;
}

}  // namespace mife
