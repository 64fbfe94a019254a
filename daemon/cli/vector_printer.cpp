#include "daemon/cli/vector_printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/support/aligned_vector.h"
#include "daemon/cli/terminal.h"
#include "daemon/table/csv_writer.h"

namespace mife {

void write_score(const VectorBatch& batch, std::size_t row, CsvWriter& csv) {
  const bool is_scored = !batch.score.empty();
  is_scored && !std::isnan(batch.score[row]) ? csv.number(batch.score[row]) : csv.text("");
  csv.text(is_scored && batch.in_alarm[row] != 0 ? "1" : "0");
}

void VectorPrinter::print_rows(const VectorBatch& batch, std::size_t rows,
                               std::span<const std::string> labels) {
  if (epoch_ && batch.epoch != epoch_) {
    tell(fmt::format(
        "a new epoch starts at row {}: its vectors are not comparable with earlier ones{}", batch.first_row,
        batch.width == width_ ? ""
                              : fmt::format(", and a new header gives their {} components", batch.width)));
  }
  if (batch.width != width_) print_header(batch);
  epoch_ = batch.epoch;
  width_ = batch.width;

  const std::size_t rows_per_job = divide_up(4096, batch.width);
  std::vector<std::string> parts(divide_up(rows, rows_per_job));
  parallel_.for_each(parts.size(), [&](std::size_t job) {
    CsvWriter csv;
    for (std::size_t row = job * rows_per_job; row < std::min(rows, (job + 1) * rows_per_job); ++row) {
      if (!batch.time_ns.empty()) csv.time(batch.time_ns[row]);
      for (std::size_t i = 0; i < batch.width; ++i) csv.number(batch.values[(row * batch.width) + i]);
      csv.number(batch.coverage[row]);
      csv.number(batch.residual[row]);
      if (has_scores_) write_score(batch, row, csv);
      if (label_name_) csv.text(labels[row]);
      csv.end_line();
    }
    parts[job] = csv.take();
  });
  for (const std::string& part : parts) print(part);
}

void VectorPrinter::print_header(const VectorBatch& batch) const {
  CsvWriter csv;
  if (!batch.time_ns.empty()) csv.text("time");
  for (std::size_t i = 1; i <= batch.width; ++i) csv.text(fmt::format("z{}", i));
  csv.text("coverage");
  csv.text("residual");
  if (has_scores_) {
    csv.text("score");
    csv.text("alarm");
  }
  if (label_name_) csv.text(*label_name_);
  csv.end_line();
  print(csv.take());
}

}  // namespace mife
