#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/table/table_chunk.h"

namespace mife {

// Rows with named tags: from a file, or from a running stream's sample.
class RowSource {
 public:
  enum class Wait : std::uint8_t { until_full, for_one_row };

  virtual ~RowSource() = default;

  virtual const std::string& name() const = 0;
  virtual const std::vector<std::string>& tags() const = 0;
  virtual const std::optional<std::string>& label_name() const = 0;

  // Replaces the chunk's contents. False at the end.
  virtual bool read(TableChunk& chunk, std::size_t max_rows, Wait wait) = 0;

  virtual std::uint64_t faults() const { return 0; }
  virtual std::optional<double> share_read() const { return std::nullopt; }
};

}  // namespace mife
