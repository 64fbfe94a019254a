#pragma once

#include <deque>
#include <memory>

#include "core/assembly/row_assembler.h"
#include "daemon/table/column_choice.h"
#include "daemon/table/spool.h"
#include "daemon/table/table_reader.h"

namespace mife {

// A table with one reading to a line, assembled into rows as live readings are.
//
// It is read whole at first, to learn its tags. One that is in order of time then comes back from a
// spool. Any other is sorted in memory.
class LongTable : public RowSource {
 public:
  LongTable(TableReader& lines, const TableOptions& options, Report report);

  const std::string& name() const override { return name_; }
  const std::vector<std::string>& tags() const override { return choice_->tags; }
  const std::optional<std::string>& label_name() const override { return label_name_; }
  bool read(TableChunk& chunk, std::size_t max_rows, Wait wait) override;
  TableFacts facts() const override { return facts_; }

  // In place of `read`: some readings, in order of time. Their columns are places in `all_tags`.
  bool read(Readings& readings);
  const std::vector<std::string>& all_tags() const { return all_tags_; }

  bool is_label_a_state() const { return label_readings_.is_state(); }

 private:
  bool take_in(TableReader& lines);
  void sort_by_time();
  void assemble_more();

  std::string name_;
  Report report_;
  std::optional<std::string> label_name_;
  LabelReadings label_readings_;
  TableFacts facts_;
  std::vector<std::string> all_tags_;
  std::unique_ptr<ColumnChoice> choice_;
  std::unique_ptr<Spool> spool_ = std::make_unique<Spool>();  // Rows of a column's number and a value.
  RowAssembler assembler_{0, {}};
  Readings unassembled_;
  std::deque<RowBatch> made_;
  std::size_t next_row_ = 0;
  bool is_flushed_ = false;
};

}  // namespace mife
