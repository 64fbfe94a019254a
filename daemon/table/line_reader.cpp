#include "daemon/table/line_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace mife {
namespace {

constexpr std::size_t block_bytes = std::size_t{2} << 20U;
constexpr std::size_t pipe_block_bytes = std::size_t{64} << 10U;
constexpr std::uint64_t max_breaks_in_cell = 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// A quote opens only at the start of a cell, so that 6" in a name is just text.
bool is_quoted_after(std::string_view text, bool quoted) {
  constexpr std::string_view cell_starts = ",;\t| \"";
  for (std::size_t at = text.find('"'); at != std::string_view::npos; at = text.find('"', at + 1)) {
    quoted = !quoted && (at == 0 || cell_starts.find(text[at - 1]) != std::string_view::npos);
  }
  return quoted;
}

}  // namespace

LineReader::LineReader(const std::string& path, const std::optional<std::string>& encoding)
    : input_(path, encoding) {
  refill();
  if (buffer_.substr(0, 4096).find('\0') != std::string::npos) {
    throw TableError(
        fmt::format("{}: is not UTF-8 text. Unpack it, or name its encoding with --encoding", name()));
  }
  if (buffer_.starts_with(byte_order_mark)) begin_ = byte_order_mark.size();
}

std::optional<std::string_view> LineReader::take_line(bool may_read) {
  if (begin_ == buffer_.size() && !at_end_ && may_read) refill();
  if (begin_ < buffer_.size() && std::exchange(after_cr_, false) && buffer_[begin_] == '\n') ++begin_;
  std::uint64_t breaks = 0;
  bool quoted = false;
  for (std::size_t length = 0;;) {
    const std::size_t end = find_line_end(begin_ + length);
    if (end - begin_ > max_line_bytes && !quoted) {
      throw TableError(
          fmt::format("{}:{}: the line is longer than the limit of 16 MiB", name(), lines_passed_ + 1));
    }
    // A stray quote must cost no more than its own line.
    const bool is_stray = quoted && (breaks > max_breaks_in_cell || end - begin_ > max_line_bytes ||
                                     (at_end_ && begin_ + length > buffer_.size()));
    if (end == buffer_.size() && !at_end_ && !is_stray) {
      if (!may_read) return std::nullopt;
      refill();
      continue;
    }
    if (begin_ == buffer_.size()) return std::nullopt;
    std::string_view line(buffer_.data() + begin_, end - begin_);
    if (is_stray) line = line.substr(0, line.find_first_of("\r\n"));
    quoted = !is_stray && is_quoted_after(line.substr(length), quoted);
    if (!quoted) {
      line_number_ = lines_passed_ + 1;
      lines_passed_ += 1 + (is_stray ? 0 : breaks);
      begin_ += line.size();
      after_cr_ = begin_ < buffer_.size() && buffer_[begin_] == '\r';
      begin_ = std::min(begin_ + 1, buffer_.size());
      return line;
    }
    breaks += line.ends_with('\r') ? 0 : 1;
    length = line.size() + 1;
  }
}

bool LineReader::is_ready() const {
  return buffer_.find('\n', begin_ + 1) != std::string::npos || input_.is_ready();
}

std::size_t LineReader::find_line_end(std::size_t from) {
  if (next_lf_ <= from || from < lf_sought_from_) {
    next_lf_ = std::min(buffer_.find('\n', from), buffer_.size());
    lf_sought_from_ = from;
  }
  return std::min(next_lf_, std::string_view(buffer_).substr(0, next_lf_).find('\r', from));
}

void LineReader::refill() {
  buffer_.erase(0, begin_);
  begin_ = next_lf_ = 0;
  at_end_ = !input_.append_to(buffer_,
                              std::max(input_.share_read() ? block_bytes : pipe_block_bytes, buffer_.size()));
}

}  // namespace mife
