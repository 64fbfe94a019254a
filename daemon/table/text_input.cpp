#include "daemon/table/text_input.h"

#include <fmt/core.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace mife {
namespace {

TableError read_failure(const std::string& name) {
  return TableError{fmt::format("{}: cannot be read: {}", name, std::generic_category().message(errno))};
}

}  // namespace

TextInput::TextInput(const std::string& path, std::optional<std::string> encoding)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) throw read_failure(name_);
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) file_bytes_ = status.st_size;
  read_raw(undecoded_, 4);
  if (!encoding && (undecoded_.starts_with("\xFF\xFE") || undecoded_.starts_with("\xFE\xFF")))
    encoding = "UTF-16";
  if (!encoding) return;
  iconv_t converter = iconv_open("UTF-8", encoding->c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw TableError(fmt::format("{}: the encoding {} is unknown", name_, *encoding));
  converter_ = {converter, iconv_close};
}

bool TextInput::append_to(std::string& text, std::size_t bytes) {
  const std::size_t size = text.size();
  if (!converter_) {
    text.append(undecoded_);
    undecoded_.clear();
    read_raw(text, bytes);
    return text.size() > size;
  }
  for (bool has_more = true; has_more && text.size() == size;) {
    has_more = read_raw(undecoded_, bytes) > 0;
    decode_into(text, 4 * undecoded_.size());
  }
  return text.size() > size;
}

void TextInput::decode_into(std::string& text, std::size_t most_bytes) {
  text.resize(text.size() + most_bytes);
  char* in = undecoded_.data();
  char* out = text.data() + text.size() - most_bytes;
  std::size_t in_left = undecoded_.size();
  const bool failed =
      iconv(converter_.get(), &in, &in_left, &out, &most_bytes) == static_cast<std::size_t>(-1);
  if (failed && errno == EILSEQ)
    throw TableError(fmt::format("{}: byte {} is not valid in its encoding", name_, bytes_read_ - in_left));
  text.resize(text.size() - most_bytes);
  undecoded_.erase(0, undecoded_.size() - in_left);
}

std::size_t TextInput::read_raw(std::string& out, std::size_t bytes) {
  const std::size_t filled = out.size();
  out.resize(filled + bytes);
  // Not fread, which would wait until a slow pipe has filled the whole block.
  const ssize_t done = read(fileno(file_.get()), &out[filled], bytes);
  if (done < 0) throw read_failure(name_);
  out.resize(filled + done);
  bytes_read_ += done;
  return done;
}

bool TextInput::is_ready() const {
  pollfd readable{.fd = fileno(file_.get()), .events = POLLIN};
  return file_bytes_ > 0 || poll(&readable, 1, 0) != 0;
}

std::optional<double> TextInput::share_read() const {
  if (file_bytes_ == 0) return std::nullopt;
  return static_cast<double>(bytes_read_) / static_cast<double>(file_bytes_);
}

}  // namespace mife
