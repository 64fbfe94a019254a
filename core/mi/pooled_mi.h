#pragma once

#include <cstddef>
#include <vector>

#include "core/mi/binning.h"
#include "core/mi/pair_tables.h"
#include "core/rows/history_sample.h"

namespace mife {

// The mutual information of a stream's tags, under bins that follow the tags as they drift.
class PooledMi {
 public:
  // A tag that was binned anew, with the values that its bins came from.
  struct Rebinned {
    std::size_t tag;
    std::vector<double> sorted;
  };

  PooledMi(std::size_t tags, std::size_t bins, Measure measure);

  // Takes in the draw's window. `sample` must not have taken it yet: a tag that is binned anew has its
  // past recounted from the sample, and the window itself is always counted in full.
  std::vector<Rebinned> add(const HistorySample& sample, const HistorySample::Draw& draw, double decay,
                            const Parallel& parallel);

  void grow(std::size_t tags) {
    binning_.grow(tags);
    tables_.grow(tags);
    fits_.resize(tags);
  }

  // Before the matrix is put to lasting use: bins anew each tag that has drifted even a little.
  void tighten(RowsView sample, const Parallel& parallel);

  const Matrix& matrix() const { return tables_.matrix(); }

  void store(Fields& field) { field(1, binning_)(2, tables_)(3, fits_); }

 private:
  // What a tag looked like when it was last binned.
  struct Fit {
    std::size_t values = 0;
    std::vector<double> occupancy;

    void store(Fields& field) { field(1, values)(2, occupancy); }
  };

  std::vector<double> occupancy(std::size_t tag, double decay, std::span<const std::uint32_t> arriving) const;
  bool has_drifted(std::size_t tag, double decay, std::span<const std::uint32_t> arriving,
                   double share) const;
  std::vector<double> new_levels(std::size_t tag, RowsView window, const BinnedRows& binned) const;
  std::vector<double> values_to_fit(std::size_t tag, std::vector<double> sampled,
                                    std::vector<double> novel) const;

  Binning binning_;
  PairTables tables_;
  std::vector<Fit> fits_;
};

}  // namespace mife
