#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/rows/rows.h"
#include "core/scores/tag_scale.h"

namespace mife {

// A missing value scores minus zero, which no other does. It adds nothing, yet can be told apart.
inline constexpr float missing_score = -0.0F;

inline bool is_missing_score(float score) {
  return score == 0 && std::signbit(score);
}

// The scales of all tags, laid out to score whole rows at once.
class ScoreTable {
 public:
  // The scales of 16 tags, lane by lane. A tag with fewer knots repeats its last.
  struct alignas(cache_line_bytes) Group {
    using Lanes = std::array<float, group_size>;

    std::array<double, group_size> centre{};
    std::array<double, group_size> gain{};
    std::array<Lanes, max_knots> knots{};
    std::array<Lanes, max_knots> slopes{};  // Towards each knot from the one before it.
    Lanes first_score{};
    Lanes linear{};                 // 1 or 0.
    std::array<Lanes, 4> limits{};  // As in a TagScale.
    std::size_t knot_count = 1;
  };

  explicit ScoreTable(std::size_t tags = 0) { grow(tags); }

  std::size_t tags() const { return scales_.size(); }
  const TagScale& of(std::size_t tag) const { return scales_[tag]; }
  void grow(std::size_t tags);
  void set(std::size_t tag, TagScale scale);

  // Rows may hold more tags than the table, which are passed over.
  Matrix score(RowsView rows) const;

  // Writes from `first_row` of `scores` on. Rows that are learned from count a wild value as missing.
  enum class Wild : std::uint8_t { as_missing, beyond_limit };
  void score(RowsView rows, Matrix& scores, std::size_t first_row, Wild wild = Wild::as_missing) const;

  bool operator==(const ScoreTable& other) const { return scales_ == other.scales_; }

  void store(Fields& field);

 private:
  std::vector<TagScale> scales_;
  std::vector<Group> groups_;
};

// Tables are shared with published models, so one that grows is a copy.
std::shared_ptr<const ScoreTable> grown(std::shared_ptr<const ScoreTable> scales, std::size_t tags);

}  // namespace mife
