#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/rows/rows.h"

namespace mife {

// Tells a running plant from one at rest, by whether any two tags depend on each other in the latest rows.
// The learned matrix cannot tell: it still remembers the running plant long after a stop.
//
// Only fresh rows count: those that differ from the last fresh one in a tenth of the tags that have
// ever moved. So neither repeated rows nor one fast tag among slow ones pass for data.
class DependenceProbe {
 public:
  enum class Verdict : std::uint8_t {
    stale,  // The window had no fresh row, or under half as many as usual.
    undecided,
    independent,
    dependent,
  };

  DependenceProbe(std::size_t tags, std::size_t window);

  // `learned` only suggests which tags to try.
  Verdict observe(RowsView window, const Matrix& learned);

  // The fresh rows behind the last verdict, for as long as its window lasts.
  RowsView rows() const { return judged_; }
  std::size_t tags_moved() const;

  void grow(std::size_t tags);

  void store(Fields& field) {
    RowBatch none{.tags = rows_.tags};
    field(1, least_rows_)(2, rows_are_spent_ && !field.is_loading() ? none : rows_)(3, last_fresh_)(
        4, has_moved_)(5, rows_seen_)(6, usual_fresh_share_)(7, rows_are_spent_)(8, dependent_pair_)(9,
                                                                                                     draws_);
  }

 private:
  std::vector<std::size_t> fresh_rows(RowsView window);
  bool shows_dependence(const std::vector<std::size_t>& tags);
  std::vector<std::size_t> candidates(const Matrix& learned);

  std::size_t least_rows_;
  RowBatch rows_;
  RowsView judged_;
  std::vector<double> last_fresh_;
  std::vector<std::uint8_t> has_moved_;
  std::uint64_t rows_seen_ = 0;  // Since `rows_` was last emptied.
  double usual_fresh_share_ = 0;
  bool rows_are_spent_ = false;
  std::vector<std::size_t>
      dependent_pair_;  // The pair that showed it last time, which nearly always will again.
  std::uint64_t draws_ = 0;
};

}  // namespace mife
