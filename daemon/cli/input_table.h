#pragma once

#include <memory>
#include <string_view>

#include "core/methods/model_settings.h"
#include "core/support/parallel.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/table/row_source.h"

namespace mife {

class LongTable;

// The rows that a command works on: faults go to standard error, and reading shows progress.
class InputTable {
 public:
  using Wait = RowSource::Wait;

  InputTable(const TableOptions& options, std::string_view activity, const Parallel& parallel = serial);
  InputTable(const FileOrStream& options, std::string_view activity, const Parallel& parallel = serial);

  const std::string& name() const { return source_->name(); }
  const std::vector<std::string>& tags() const { return source_->tags(); }
  const std::optional<std::string>& label_name() const { return source_->label_name(); }
  std::uint64_t rows_read() const { return rows_read_; }

  TableFacts facts() const { return source_->facts(); }
  LongTable* in_long_form() const;

  bool next(TableChunk& chunk, std::size_t max_rows, Wait wait = Wait::until_full);

  // Rows that fill about a megabyte.
  std::size_t rows_per_chunk() const;

  // These throw.
  void require_room_for(const ModelSettings& settings) const;
  void require_rows(std::uint64_t least) const;
  [[noreturn]] void fail(std::string_view problem) const;

  // Call last. It reports the status words, and throws if some input was unusable: the results stand,
  // but the exit status must tell a script.
  void finish() const;

 private:
  std::unique_ptr<RowSource> source_;
  std::string_view activity_;
  Progress progress_;
  std::uint64_t rows_read_ = 0;
};

}  // namespace mife
