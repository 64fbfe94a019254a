#pragma once

#include "core/mi/all_pairs.h"
#include "daemon/table/nameless_file.h"

namespace mife {

// Keeps a table's bin numbers in a temporary file, from which some of the tags can be read at a time.
class BinnedSpool {
 public:
  BinnedSpool(std::uint64_t rows, std::size_t tags, std::size_t bins)
      : rows_(rows), open_(rows_of_part(0), tags, bins) {}

  void append(const BinnedRows& rows) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      open_.copy_row(written_++ % BinnedParts::rows_per_part, rows, row);
      if (written_ % BinnedParts::rows_per_part > 0 && written_ < rows_) continue;
      file_.append(std::as_bytes(std::span(open_.codes)));
      open_ =
          BinnedRows(rows_of_part(divide_up(written_, BinnedParts::rows_per_part)), open_.tags, open_.bins);
    }
  }

  // Once all rows are in.
  BinnedParts parts() {
    return {rows_, open_.tags, open_.bins, [this](std::size_t part, TagRange tags) {
              BinnedRows rows(rows_of_part(part), tags.size(), open_.bins);
              file_.read((part * BinnedParts::rows_per_part * round_up(open_.tags, tile_size)) +
                             (tags.begin * rows.rows),
                         std::as_writable_bytes(std::span(rows.codes)));
              return rows;
            }};
  }

 private:
  std::size_t rows_of_part(std::size_t part) const {
    return std::min(BinnedParts::rows_per_part, rows_ - std::min(rows_, part * BinnedParts::rows_per_part));
  }

  std::uint64_t rows_;
  std::uint64_t written_ = 0;
  BinnedRows open_;
  NamelessFile file_;
};

}  // namespace mife
