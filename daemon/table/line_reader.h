#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/table/text_input.h"

namespace mife {

// Reads a file or a pipe line by line. A line ends in LF, CRLF or CR, but not inside a quoted cell.
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20U;

  LineReader(const std::string& path, const std::optional<std::string>& encoding);

  // Lines stay valid until the next call of `next`. So `next_at_hand` gives none that would need more input.
  std::optional<std::string_view> next() { return take_line(true); }
  std::optional<std::string_view> next_at_hand() { return take_line(false); }

  // Whether `next` could return without waiting for a pipe's writer.
  bool is_ready() const;

  const std::string& name() const { return input_.name(); }
  std::uint64_t line_number() const { return line_number_; }
  std::optional<double> share_read() const { return input_.share_read(); }

 private:
  std::size_t find_line_end(std::size_t from);
  std::optional<std::string_view> take_line(bool may_read);
  void refill();

  TextInput input_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t next_lf_ = 0;  // Remembered, or a file of CR lines would be searched to its end for each.
  std::size_t lf_sought_from_ = 0;
  bool at_end_ = false;
  bool after_cr_ = false;
  std::uint64_t line_number_ = 0;
  std::uint64_t lines_passed_ = 0;
};

}  // namespace mife
