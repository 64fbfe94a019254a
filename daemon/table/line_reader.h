#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace mife {

// Its text starts with the file's name, and the line where there is one.
struct TableError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads a file or a pipe line by line. A line ends in LF, CRLF or CR, but not inside a quoted cell.
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20U;

  // "-" is standard input.
  explicit LineReader(const std::string& path);

  // Valid until the next call.
  std::optional<std::string_view> next();

  // Whether `next` could return without waiting for a pipe's writer.
  bool is_ready() const;

  const std::string& name() const { return name_; }
  std::uint64_t line_number() const { return line_number_; }
  std::optional<double> share_read() const;

 private:
  std::size_t find_line_end(std::size_t from);
  void refill();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uint64_t file_bytes_ = 0;  // 0 for a pipe.
  std::uint64_t bytes_read_ = 0;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t next_lf_ = 0;  // Remembered, or a file of CR lines would be searched to its end for each.
  bool at_end_ = false;
  bool after_cr_ = false;
  std::uint64_t line_number_ = 0;
  std::uint64_t lines_passed_ = 0;
};

}  // namespace mife
