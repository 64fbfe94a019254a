#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>

namespace mife {

// A temporary file that is gone when it is closed. It is written whole, and then read. Failures throw.
class NamelessFile {
 public:
  NamelessFile();

  void append(std::span<const std::byte> bytes);
  void read(std::uint64_t offset, std::span<std::byte> bytes);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uint64_t next_read_ = UINT64_MAX;  // A seek would empty the buffer.
};

}  // namespace mife
