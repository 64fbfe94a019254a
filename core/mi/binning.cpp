#include "core/mi/binning.h"

#include <array>
#include <limits>

#include "core/rows/sorted_values.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/mi/binning.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Codes as many tags from `tag` on as fill whole vectors of D, and returns the first one left.
template <class D>
HWY_INLINE std::size_t encode_tags(D doubles, const double* values, const double* edges, std::size_t bins,
                                   std::size_t tag, std::size_t tags, std::uint8_t* codes,
                                   std::size_t tile_bytes) {
  const hn::Rebind<std::int32_t, D> ints;
  const hn::Rebind<std::uint8_t, D> bytes;
  for (; tag + hn::Lanes(doubles) <= tags; tag += hn::Lanes(doubles)) {
    const auto value = hn::LoadU(doubles, values + tag);
    auto code = hn::Zero(doubles);
    for (std::size_t edge = 0; edge + 1 < bins; ++edge) {
      const auto reached = hn::Ge(value, hn::LoadU(doubles, edges + (edge * tags) + tag));
      code = hn::Add(code, hn::IfThenElseZero(reached, hn::Set(doubles, 1)));
    }
    code = hn::IfThenElse(hn::IsFinite(value), code, hn::Set(doubles, no_bin));
    hn::StoreU(hn::DemoteTo(bytes, hn::DemoteTo(ints, code)), bytes,
               codes + (tag / tile_size * tile_bytes) + (tag % tile_size));
  }
  return tag;
}

void encode_rows(RowsView rows, std::size_t first, std::size_t end, const double* edges, BinnedRows& out) {
  for (std::size_t row = first; row < end; ++row) {
    const double* values = rows.row(row).data();
    std::uint8_t* codes = &out.at(row, 0);
    const std::size_t rest = encode_tags(hn::CappedTag<double, tile_size>(), values, edges, out.bins, 0,
                                         rows.tags, codes, out.rows * tile_size);
    encode_tags(hn::CappedTag<double, 1>(), values, edges, out.bins, rest, rows.tags, codes,
                out.rows * tile_size);
  }
}

void add_bin_counts(const BinnedRows& rows, std::uint32_t* counts) {
  constexpr hn::CappedTag<std::uint8_t, tile_size> bytes;
  constexpr std::size_t lanes = hn::MaxLanes(bytes);
  constexpr std::size_t rows_per_byte = 255;
  for (std::size_t first = 0; first < rows.rows; first += rows_per_byte) {
    const std::size_t last = std::min(rows.rows, first + rows_per_byte);
    for (std::size_t tag = 0; tag < rows.tags; tag += lanes) {
      for (std::size_t bin = 0; bin < rows.bins; ++bin) {
        const auto wanted = hn::Set(bytes, static_cast<std::uint8_t>(bin));
        const std::uint8_t* column = &rows.at(0, tag);
        auto sum = hn::Zero(bytes);
        for (std::size_t row = first; row < last; ++row) {
          const auto codes = hn::LoadU(bytes, column + (row * tile_size));
          sum = hn::Sub(sum, hn::VecFromMask(bytes, hn::Eq(codes, wanted)));
        }
        std::array<std::uint8_t, lanes> sums{};
        hn::StoreU(sum, bytes, sums.data());
        for (std::size_t lane = 0; lane < std::min(lanes, rows.tags - tag); ++lane) {
          counts[((tag + lane) * rows.bins) + bin] += sums[lane];
        }
      }
    }
  }
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(encode_rows);
HWY_EXPORT(add_bin_counts);

constexpr double no_edge = std::numeric_limits<double>::infinity();

std::vector<std::uint32_t> count_bins(const BinnedRows& rows) {
  std::vector<std::uint32_t> counts(rows.tags * rows.bins);
  HWY_DYNAMIC_DISPATCH(add_bin_counts)(rows, counts.data());
  return counts;
}

Binning::Binning(std::size_t tags, std::size_t bins)
    : bins_(bins), tags_(tags), edges_((bins - 1) * tags, no_edge) {}

Binning Binning::fit(RowsView rows, std::size_t bins, const Parallel& parallel) {
  Binning binning(rows.tags, bins);
  each_sorted_column(rows, parallel, [&](std::size_t tag, std::span<const double> sorted) {
    binning.set(tag, TagBins::fit(sorted, bins));
  });
  return binning;
}

void Binning::set(std::size_t tag, TagBins bins) {
  for (std::size_t edge = 0; edge + 1 < bins_; ++edge) {
    edges_[(edge * tags_.size()) + tag] = edge < bins.edges.size() ? bins.edges[edge] : no_edge;
  }
  tags_[tag] = std::move(bins);
}

BinnedRows Binning::encode(RowsView rows, const Parallel& parallel) const {
  BinnedRows binned(rows.size(), tags_.size(), bins_);
  constexpr std::size_t cells_per_job = 1U << 18U;
  const std::size_t job_rows = divide_up(cells_per_job, rows.tags);
  parallel.for_each(divide_up(binned.rows, job_rows), [&](std::size_t job) {
    HWY_DYNAMIC_DISPATCH(encode_rows)(rows, job * job_rows, std::min(binned.rows, (job + 1) * job_rows),
                                      edges_.data(), binned);
  });
  return binned;
}

}  // namespace mife
#endif
