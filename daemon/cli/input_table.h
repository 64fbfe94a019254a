#pragma once

#include <string_view>

#include "core/projection/model_settings.h"
#include "daemon/cli/terminal.h"
#include "daemon/table/table_reader.h"

namespace mife {

// The table that a command works on: its faults go to standard error, and reading it shows progress.
class InputTable : public TableReader {
 public:
  InputTable(const TableOptions& options, std::string_view activity)
      : TableReader(options, tell), activity_(activity) {}

  bool next(TableChunk& chunk, std::size_t max_rows, Wait wait = Wait::until_full);

  // Rows that fill about a megabyte.
  std::size_t rows_per_chunk() const;

  // These throw.
  void require_room_for(const ModelSettings& settings) const;
  void require_rows(std::uint64_t least) const;

  // Call last. The results stand, but the exit status must tell a script that some input was unusable.
  void require_no_faults() const;

 private:
  std::string_view activity_;
  Progress progress_;
};

}  // namespace mife
