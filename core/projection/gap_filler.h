#pragma once

#include <cstdint>
#include <vector>

#include "core/scores/score_table.h"
#include "core/support/parallel.h"

namespace mife {

// A tag's score as a regression on those of its partners, each bent once below 0 and once above.
struct TagFill {
  static constexpr std::size_t most_partners = 12;
  static constexpr std::size_t terms = 3;
  static constexpr float bend = 0.5;

  std::vector<std::uint32_t> partners;
  std::vector<float> weights;  // The intercept, and then the terms of each partner. Empty for a score of 0.

  float estimate(std::span<const float> scores) const;

  bool operator==(const TagFill&) const = default;
  void store(Fields& field) { field(1, partners)(2, weights); }
};

// Fills missing and wild values in, so that a vector stays where the whole row would have put it.
struct GapFiller {
  std::vector<TagFill> tags;  // Those that came later get no fill.

  // A tag's partners are those that it depends on most.
  static GapFiller fit(RowsView rows, const ScoreTable& scales, const Matrix& dependence,
                       const Parallel& parallel);

  bool operator==(const GapFiller&) const = default;
  void store(Fields& field) { field(1, tags); }

  // The filler at work on the rows of one model.
  class Rows {
   public:
    Rows(const GapFiller& filler, const ScoreTable& scales, const std::vector<std::size_t>& left_out);

    // The scores themselves if they have no gap.
    const Matrix& filled(const Matrix& scores);

   private:
    std::size_t count_gaps(std::span<const float> scores) const;
    void fill(std::span<float> scores);

    const GapFiller& filler_;
    const std::vector<std::size_t>& left_out_;
    std::vector<float> lowest_;
    std::vector<float> highest_;
    Matrix filled_;
    std::vector<std::size_t> gaps_;
    std::vector<float> estimates_;
  };
};

}  // namespace mife
