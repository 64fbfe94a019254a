#include "core/mi/all_pairs.h"

#include <algorithm>
#include <numeric>

namespace mife {
namespace {

// A block is so many tags against, if their counts must be kept from part to part, so many others.
constexpr std::size_t block_tags = 256;
constexpr std::size_t kept_block_others = 512;

// Below this, waking another thread costs about what it saves.
constexpr std::size_t least_threaded_cells = 100'000;

TagRange tile_of(TagRange tags, std::size_t tile) {
  const std::size_t begin = tags.begin + (tile * tile_size);
  return {begin, std::min(tags.end, begin + tile_size)};
}

// A tile's rows, in pieces whose one-hot planes fit the first cache.
std::vector<BinnedRows> pieces_of(const BinnedRows& rows, std::size_t tile) {
  constexpr std::size_t most_rows = 512;
  const std::size_t count = divide_up(rows.rows, most_rows);
  std::vector<BinnedRows> pieces;
  for (std::size_t piece = 0; piece < count; ++piece) {
    const std::size_t first = rows.rows * piece / count;
    pieces.push_back(
        rows.slice(first, (rows.rows * (piece + 1) / count) - first, tile_of({0, rows.tags}, tile)));
  }
  return pieces;
}

// The pairs of some tags with those of the others that do not come before them.
class PairBlock {
 public:
  PairBlock(const BinnedParts& table, TagRange tags, TagRange others, AllPairs& result,
            const Parallel& parallel)
      : table_(table),
        tags_(tags),
        others_(others),
        result_(result),
        parallel_(parallel),
        partitions_(divide_up(tags.size(), tile_size)),
        kept_(divide_up(others.size(), tile_size)) {}

  void count(std::size_t part, bool is_last) {
    const BinnedRows rows = table_.read(part, tags_);
    parallel_.for_each(partitions_.size(), [&](std::size_t tile) {
      std::vector<std::size_t> every_tag(tile_of(tags_, tile).size());
      std::iota(every_tag.begin(), every_tag.end(), 0);
      partitions_[tile].clear();
      for (const BinnedRows& piece : pieces_of(rows, tile)) partitions_[tile].emplace_back(piece, every_tag);
    });
    const BinnedRows others = table_.read(part, others_);
    // The last have the most pairs, and go first so that threads end together.
    parallel_.for_each(kept_.size(),
                       [&](std::size_t job) { count_tile(others, kept_.size() - 1 - job, is_last); });
  }

 private:
  void count_tile(const BinnedRows& rows, std::size_t tile, bool is_last) {
    const TagRange others = tile_of(others_, tile);
    const std::size_t end = std::min(tags_.end, others.end);
    std::vector<OneHotTile> pieces;
    for (const BinnedRows& piece : pieces_of(rows, tile)) pieces.emplace_back(piece, 0);
    TileCounts counts(table_.bins);
    AlignedVector<std::uint32_t>& kept = kept_[tile];
    if (!is_last) kept.resize((end - tags_.begin) * counts.cells_per_tag());
    for (std::size_t first = tags_.begin; first < end; first += TileCounts::max_tags) {
      const std::size_t count = std::min(TileCounts::max_tags, end - first);
      const std::size_t place = first - tags_.begin;
      for (std::size_t piece = 0; piece < pieces.size(); ++piece)
        counts.count(partitions_[place / tile_size][piece], place % tile_size, count, pieces[piece],
                     piece > 0);
      for (std::size_t index = 0; index < count; ++index) {
        if (kept.empty()) {
          measure(first + index, others, counts.at(index, 0, 0));
          continue;
        }
        std::uint32_t* const sums = &kept[(place + index) * counts.cells_per_tag()];
        std::transform(sums, sums + counts.cells_per_tag(), counts.at(index, 0, 0), sums, std::plus());
        if (is_last) measure(first + index, others, sums);
      }
      if (is_last) mirror({first, first + count}, others);
    }
  }

  void measure(std::size_t tag, TagRange others, const auto* counts) {
    const Measuring how{table_.bins, result_.measure, table_.rows};
    for (std::size_t other = std::max(others.begin, tag / group_size * group_size); other < others.end;
         other += group_size) {
      measure_group(how, counts + (other - others.begin), &result_.matrix(tag, other),
                    result_.wants_shared_rows ? &result_.shared_rows(tag, other) : nullptr);
    }
  }

  void mirror(TagRange tags, TagRange others) {
    Matrix& matrix = result_.matrix;
    if (tags.end <= others.begin) {
      return write_transposed(
          {&matrix(tags.begin, others.begin), tags.size(), others.size(), matrix.stride()},
          &matrix(others.begin, tags.begin), matrix.stride());
    }
    for (std::size_t other = others.begin; other < others.end; ++other) {
      for (std::size_t tag = tags.begin; tag < std::min(other, tags.end); ++tag)
        matrix(other, tag) = matrix(tag, other);
    }
  }

  const BinnedParts& table_;
  TagRange tags_;
  TagRange others_;
  AllPairs& result_;
  const Parallel& parallel_;
  std::vector<std::vector<RowPartition>> partitions_;  // For each tile of the tags, and each piece.
  std::vector<AlignedVector<std::uint32_t>> kept_;  // For each tile of the others: the earlier parts' counts.
};

}  // namespace

void AllPairs::find(const BinnedParts& table, const Parallel& parallel,
                    const std::function<void(double)>& advance) {
  const std::size_t tags = table.tags;
  const std::size_t parts = divide_up(table.rows, BinnedParts::rows_per_part);
  for (Matrix* result : {&matrix, wants_shared_rows ? &shared_rows : &matrix}) {
    if (result->rows() == tags && parts > 0) continue;
    *result = {};  // So that there never are two.
    *result = Matrix(tags, tags);
  }
  const bool is_large = tags > tile_size && table.rows * tags >= least_threaded_cells;
  const std::size_t block_others = parts > 1 ? kept_block_others : tags;
  std::vector<std::pair<TagRange, TagRange>> blocks;
  for (std::size_t first = 0; first < tags; first += block_tags) {
    for (std::size_t other = first; other < tags; other += block_others)
      blocks.push_back(
          {{first, std::min(tags, first + block_tags)}, {other, std::min(tags, other + block_others)}});
  }
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    PairBlock block(table, blocks[index].first, blocks[index].second, *this, is_large ? parallel : serial);
    for (std::size_t part = 0; part < parts; ++part) {
      block.count(part, part + 1 == parts);
      if (advance)
        advance(static_cast<double>((index * parts) + part + 1) / static_cast<double>(blocks.size() * parts));
    }
  }
  for (std::size_t tag = 0; measure == Measure::signed_normalised && tag < tags; ++tag)
    matrix(tag, tag) = matrix(tag, tag) > 0 ? 1 : 0;
}

void AllPairs::find(const BinnedRows& rows, const Parallel& parallel) {
  const auto read = [&rows](std::size_t part, TagRange tags) {
    const std::size_t first = part * BinnedParts::rows_per_part;
    return rows.slice(first, std::min(BinnedParts::rows_per_part, rows.rows - first), tags);
  };
  find({rows.rows, rows.tags, rows.bins, read}, parallel);
}

}  // namespace mife
