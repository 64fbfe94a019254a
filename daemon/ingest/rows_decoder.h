#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

namespace v1 {
class Hello;
class Rows;
}  // namespace v1

// Throws ProtocolError unless the tags are named, distinct and within the limits.
std::vector<std::string> tags_of(const v1::Hello& hello);

// Turns one connection's Rows into rows in its stream's order of tags. Throws ProtocolError.
class RowsDecoder {
 public:
  enum class OtherTags : std::uint8_t { refuse, leave_out };

  RowsDecoder(const std::vector<std::string>& connection_tags, const std::vector<std::string>& stream_tags,
              OtherTags others);

  RowBatch decode(const v1::Rows& rows, std::int64_t arrival_ns) const;

 private:
  std::vector<std::size_t> column_of_tag_;
  std::size_t columns_;
  bool same_order_;
};

}  // namespace mife
