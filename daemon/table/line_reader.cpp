#include "daemon/table/line_reader.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace mife {
namespace {

constexpr std::size_t block_bytes = std::size_t{256} << 10U;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// A quote opens only at the start of a cell, so that 6" in a name is just text.
bool is_quoted_after(std::string_view text, bool quoted) {
  constexpr std::string_view cell_starts = ",;\t| \"";
  for (std::size_t at = text.find('"'); at != std::string_view::npos; at = text.find('"', at + 1)) {
    quoted = !quoted && (at == 0 || cell_starts.find(text[at - 1]) != std::string_view::npos);
  }
  return quoted;
}

TableError read_failure(const std::string& name) {
  return TableError{fmt::format("{}: cannot be read: {}", name, std::generic_category().message(errno))};
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) throw read_failure(name_);
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) file_bytes_ = status.st_size;
  refill();
  if (buffer_.find('\0') != std::string::npos) {
    throw TableError(fmt::format("{}: is not UTF-8 text. Unpack it, or save it as CSV in UTF-8", name_));
  }
  if (buffer_.starts_with(byte_order_mark)) begin_ = byte_order_mark.size();
}

std::optional<std::string_view> LineReader::next() {
  if (begin_ == buffer_.size() && !at_end_) refill();
  if (after_cr_ && begin_ < buffer_.size() && buffer_[begin_] == '\n') ++begin_;
  line_number_ = ++lines_passed_;
  bool quoted = false;
  for (std::size_t length = 0;;) {
    const std::size_t end = find_line_end(begin_ + length);
    if (end - begin_ > max_line_bytes) {
      throw TableError(fmt::format("{}:{}: the line is longer than the limit of 16 MiB{}", name_,
                                   line_number_, quoted ? ", or a quote is never closed" : ""));
    }
    if (end == buffer_.size() && !at_end_) {
      refill();
      continue;
    }
    if (begin_ == buffer_.size()) return std::nullopt;
    const std::string_view line(buffer_.data() + begin_, end - begin_);
    quoted = is_quoted_after(line.substr(length), quoted);
    if (!quoted) {
      after_cr_ = end < buffer_.size() && buffer_[end] == '\r';
      begin_ = std::min(end + 1, buffer_.size());
      return line;
    }
    if (end == buffer_.size())
      throw TableError(fmt::format("{}:{}: a quote is never closed", name_, line_number_));
    lines_passed_ += buffer_[end] == '\n' ? 1 : 0;
    length = line.size() + 1;
  }
}

bool LineReader::is_ready() const {
  pollfd readable{.fd = fileno(file_.get()), .events = POLLIN};
  return file_bytes_ > 0 || buffer_.find('\n', begin_ + 1) != std::string::npos || poll(&readable, 1, 0) != 0;
}

std::optional<double> LineReader::share_read() const {
  if (file_bytes_ == 0) return std::nullopt;
  return static_cast<double>(bytes_read_) / static_cast<double>(file_bytes_);
}

std::size_t LineReader::find_line_end(std::size_t from) {
  if (next_lf_ <= from) next_lf_ = std::min(buffer_.find('\n', from), buffer_.size());
  return std::min(next_lf_, std::string_view(buffer_).substr(0, next_lf_).find('\r', from));
}

void LineReader::refill() {
  buffer_.erase(0, begin_);
  begin_ = next_lf_ = 0;
  const std::size_t held = buffer_.size();
  buffer_.resize(held + std::max(block_bytes, held));
  // Not fread, which would wait until a slow pipe has filled the whole block.
  const ssize_t bytes = read(fileno(file_.get()), &buffer_[held], buffer_.size() - held);
  if (bytes < 0) throw read_failure(name_);
  buffer_.resize(held + bytes);
  bytes_read_ += bytes;
  at_end_ = bytes == 0;
}

}  // namespace mife
