#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/table/table_chunk.h"

namespace mife {

// How a source was read, so far.
struct TableFacts {
  std::vector<std::pair<std::string, std::string>> form;  // Such as "separator" and ";".
  std::vector<std::string> left_out;
  std::map<std::string, std::uint64_t> status_words;
  std::uint64_t faults = 0;
};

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

  virtual TableFacts facts() const { return {}; }
  virtual std::optional<double> share_read() const { return std::nullopt; }
};

}  // namespace mife
