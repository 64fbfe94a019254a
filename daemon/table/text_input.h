#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

namespace mife {

// Its text starts with the file's name, and the line where there is one.
struct TableError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file or a pipe, as UTF-8.
class TextInput {
 public:
  // "-" is standard input. Any encoding that iconv knows may be named. Otherwise a byte order mark says.
  TextInput(const std::string& path, std::optional<std::string> encoding);

  // Appends about this many bytes, or what a pipe has. False at the end.
  bool append_to(std::string& text, std::size_t bytes);
  bool is_ready() const;

  const std::string& name() const { return name_; }
  std::optional<double> share_read() const;

 private:
  std::size_t read_raw(std::string& out, std::size_t bytes);
  void decode_into(std::string& text, std::size_t most_bytes);

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::shared_ptr<void> converter_;
  std::string undecoded_;
  std::uint64_t file_bytes_ = 0;  // 0 for a pipe.
  std::uint64_t bytes_read_ = 0;
};

}  // namespace mife
