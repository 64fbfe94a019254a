#include "core/mi/pair_tables.h"

#include <algorithm>
#include <numeric>

namespace mife {
namespace {

constexpr std::size_t groups_per_tile = tile_size / group_size;

// Past this, a one-hot tile falls out of the second cache.
constexpr std::size_t rows_per_pass = 4096;
static_assert(rows_per_pass <= max_counted_rows);

// Below this, waking another thread costs about what it saves.
constexpr std::size_t least_threaded_tags = 192;

TagRange tags_of(std::size_t tile, std::size_t tags) {
  return {tile * tile_size, std::min(tags, (tile + 1) * tile_size)};
}

std::size_t groups_in(TagRange tile) {
  return divide_up(tile.end - tile.begin, group_size);
}

std::size_t tile_floats(TagRange tile, std::size_t bins) {
  return tile.end * groups_in(tile) * group_table_floats(bins);
}

// Writes one lane of `counts` over a table. Swapping the steps transposes it.
void overwrite(const TileCounts& counts, std::size_t lane, std::size_t bins, float gain, float* table,
               std::size_t a_step, std::size_t b_step) {
  unsigned counted = 0;
  for (std::size_t a = 0; a < bins; ++a) {
    for (std::size_t b = 0; b < bins; ++b) {
      counted += counts.at(0, a, b)[lane];
      table[((a * a_step) + (b * b_step)) * group_size] = gain * static_cast<float>(counts.at(0, a, b)[lane]);
    }
  }
  table[bins * bins * group_size] = gain * gain * static_cast<float>(counted);
}

}  // namespace

PairTables::PairTables(std::size_t tags, std::size_t bins, Measure measure) : bins_(bins), measure_(measure) {
  grow(tags);
}

void PairTables::grow(std::size_t tags) {
  const std::size_t group_floats = group_table_floats(bins_);
  for (std::size_t tile = tags_ / tile_size; tile * tile_size < tags; ++tile) {
    AlignedVector<float> wider(tile_floats(tags_of(tile, tags), bins_));
    if (tile < tiles_.size()) {
      const TagRange old = tags_of(tile, tags_);
      for (std::size_t tag = 0; tag < old.end; ++tag) {
        std::copy_n(&tiles_[tile][tag * groups_in(old) * group_floats], groups_in(old) * group_floats,
                    &wider[tag * groups_in(tags_of(tile, tags)) * group_floats]);
      }
    }
    tiles_.resize(std::max(tiles_.size(), tile + 1));
    tiles_[tile] = std::move(wider);
  }
  tags_ = tags;
  matrix_.widen(tags);
  matrix_.resize_rows(tags);
}

std::size_t PairTables::bytes_needed(std::size_t tags, std::size_t bins) {
  std::size_t floats = tags * round_up(tags, group_size);
  for (std::size_t tile = 0; tile * tile_size < tags; ++tile)
    floats += tile_floats(tags_of(tile, tags), bins);
  return floats * sizeof(float);
}

void PairTables::add(const BinnedRows& rows, double decay, const Parallel& parallel) {
  const std::size_t passes = divide_up(rows.rows, rows_per_pass);
  if (passes == 1) {
    add_pass(rows, decay, parallel);
    return;
  }
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const std::size_t first = rows.rows * pass / passes;
    BinnedRows part((rows.rows * (pass + 1) / passes) - first, tags_, bins_);
    for (std::size_t row = 0; row < part.rows; ++row) part.copy_row(row, rows, first + row);
    add_pass(part, pass == 0 ? decay : 1, parallel);
  }
}

void PairTables::add_pass(const BinnedRows& rows, double decay, const Parallel& parallel) {
  const double kept = decay * weight_;
  weight_ = kept + static_cast<double>(rows.rows);
  const Pooling pooling{bins_, measure_, static_cast<float>(kept / weight_), static_cast<float>(1 / weight_),
                        static_cast<float>(weight_)};
  std::vector<std::size_t> every_tag(tags_);
  std::iota(every_tag.begin(), every_tag.end(), 0);
  const RowPartition partition(rows, every_tag);

  if_wide(parallel).for_each(tiles_.size(), [&](std::size_t job) {
    const std::size_t tile = tiles_.size() - 1 - job;  // The largest first, so that threads end together.
    const TagRange range = tags_of(tile, tags_);
    const OneHotTile one_hot(rows, tile);
    TileCounts counts(bins_);
    for (std::size_t tag = 0; tag < range.end; ++tag) {
      const std::size_t in_batch = tag % TileCounts::max_tags;
      if (in_batch == 0)
        counts.count(partition, tag, std::min(TileCounts::max_tags, range.end - tag), one_hot);
      const std::size_t first = std::max(range.begin, tag / group_size * group_size);
      for (std::size_t other = first; other < range.end; other += group_size) {
        pool_group(pooling, counts.at(in_batch, 0, 0) + (other - range.begin), table_of(tag, other),
                   &matrix_(tag, other));
      }
    }
    mirror(tile);
  });
}

// For each tag, its tables against the tags up to itself, each table whole.
void PairTables::store(Fields& field) {
  field(1, weight_)(2, matrix_);
  const std::size_t cells = group_table_floats(bins_) / group_size;
  std::vector<float> tables;
  for (std::size_t other = 0; other < tags_; ++other) {
    tables.resize((other + 1) * cells);
    const auto each_cell = [&](const auto& copy) {
      for (std::size_t tag = 0; tag <= other; ++tag) {
        float* const table = table_of(tag, other);
        for (std::size_t cell = 0; cell < cells; ++cell)
          copy(table[cell * group_size], tables[(tag * cells) + cell]);
      }
    };
    field.bytes(3, std::span(tables).size_bytes(), [&](std::size_t size) {
      Fields::require(size == std::span(tables).size_bytes());
      if (!field.is_loading()) each_cell([](float counted, float& stored) { stored = counted; });
      return tables.data();
    });
    if (field.is_loading()) each_cell([](float& counted, float stored) { counted = stored; });
  }
}

void PairTables::mirror(std::size_t tile) {
  const TagRange range = tags_of(tile, tags_);
  for (std::size_t first = 0; first < range.end; first += group_size) {
    for (std::size_t other = range.begin; other < range.end; ++other) {
      for (std::size_t tag = first; tag < std::min(other, first + group_size); ++tag) {
        matrix_(other, tag) = matrix_(tag, other);
      }
    }
  }
  if (measure_ != Measure::signed_normalised) return;
  for (std::size_t tag = range.begin; tag < range.end; ++tag)
    matrix_(tag, tag) = matrix_(tag, tag) > 0 ? 1 : 0;
}

void PairTables::recount(std::span<const std::size_t> tags, const BinnedRows& sample,
                         const Parallel& parallel) {
  if (sample.rows == 0) return;
  const float gain = 1 / static_cast<float>(sample.rows);
  const RowPartition partition(sample, tags);
  std::vector<bool> recounted(tags_);
  for (const std::size_t tag : tags) recounted[tag] = true;

  if_wide(parallel).for_each(tiles_.size(), [&](std::size_t tile) {
    const TagRange range = tags_of(tile, tags_);
    const OneHotTile one_hot(sample, tile);
    const bool all_recounted =
        std::all_of(recounted.begin() + static_cast<std::ptrdiff_t>(range.begin),
                    recounted.begin() + static_cast<std::ptrdiff_t>(range.end), std::identity());
    TileCounts counts(bins_);
    for (std::size_t index = 0; index < tags.size(); ++index) {
      const std::size_t tag = tags[index];
      if (all_recounted && tag >= range.end) continue;
      counts.count(partition, index, 1, one_hot);
      for (std::size_t other = range.begin; other < range.end; ++other) {
        const std::size_t lane = other - range.begin;
        if (tag <= other) {
          overwrite(counts, lane, bins_, gain, table_of(tag, other), bins_, 1);
        } else if (!recounted[other]) {
          overwrite(counts, lane, bins_, gain, table_of(other, tag), 1, bins_);
        }
      }
    }
  });
}

double PairTables::count(std::size_t tag, std::size_t bin, std::size_t other_tag,
                         std::size_t other_bin) const {
  if (tag > other_tag) {
    std::swap(tag, other_tag);
    std::swap(bin, other_bin);
  }
  const std::size_t cell = ((bin * bins_) + other_bin) * group_size;
  return weight_ * tiles_[other_tag / tile_size][place(tag, other_tag) + cell];
}

const Parallel& PairTables::if_wide(const Parallel& parallel) const {
  return tags_ >= least_threaded_tags ? parallel : serial;
}

std::size_t PairTables::place(std::size_t tag, std::size_t other) const {
  const std::size_t group =
      (tag * groups_in(tags_of(other / tile_size, tags_))) + (other / group_size % groups_per_tile);
  return (group * group_table_floats(bins_)) + (other % group_size);
}

}  // namespace mife
