#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/projection/vector_batch.h"
#include "core/support/parallel.h"

namespace mife {

class CsvWriter;

// The cells `score`, which is empty where there is none, and `alarm`.
void write_score(const VectorBatch& batch, std::size_t row, CsvWriter& csv);

// Prints vectors as CSV: time (where there is one), z1 to zk, coverage, residual, score and alarm (if asked
// for), and the label.
class VectorPrinter {
 public:
  explicit VectorPrinter(std::optional<std::string> label_name = {}, const Parallel& parallel = serial)
      : label_name_(std::move(label_name)), parallel_(parallel) {}

  void add_scores() { has_scores_ = true; }

  // Prints the batch's first `rows` rows. A new epoch is announced, and a new width gets a new header.
  void print_rows(const VectorBatch& batch, std::size_t rows, std::span<const std::string> labels = {});

 private:
  void print_header(const VectorBatch& batch) const;

  std::optional<std::string> label_name_;
  const Parallel& parallel_;
  std::optional<std::uint64_t> epoch_;
  std::size_t width_ = 0;
  bool has_scores_ = false;
};

}  // namespace mife
