#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer/buffer_settings.h"
#include "core/rows/rows.h"
#include "daemon/table/table_options.h"

namespace mife {

// What the demo plays: steady running, a burst at full speed, and steady running again.
struct DemoScript {
  struct Phase {
    std::string_view name;
    std::size_t rows = 0;
    std::optional<double> rows_per_s;
    bool is_normal = false;  // It is sent as history.
  };

  // A sensor that reads too high in these rows of the script.
  struct Fault {
    std::size_t tag = 0;
    std::size_t first_row = 0;
    std::size_t rows = 0;
    double shift = 0;
  };

  std::string title;
  std::vector<std::string> tags;
  RowBatch rows;  // Played round and round, if the phases need more.
  std::array<Phase, 3> phases;
  std::size_t burst_batch_rows = 1;
  BufferSettings buffer;  // Scaled to the burst, so that its levels show.
  Fault fault;

  std::size_t total_rows() const { return phases[0].rows + phases[1].rows + phases[2].rows; }

  // Some of those that are played from this row on, and at least one.
  RowBatch played(std::size_t first, std::size_t most) const;

  static DemoScript of_simulated_plant();
  static DemoScript of_file(const TableOptions& options);
};

}  // namespace mife
