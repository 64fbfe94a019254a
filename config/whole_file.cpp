#include "config/whole_file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace mife {

std::string read_whole_file(const std::filesystem::path& path, std::size_t max_bytes) {
  std::ifstream input(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 65'536> piece{}; input && bytes.size() <= max_bytes;)
    bytes.append(piece.data(), input.read(piece.data(), piece.size()).gcount());
  if (bytes.size() > max_bytes)
    throw FileError(fmt::format("{}: such a file may have at most {} MiB", path.string(), max_bytes >> 20U));
  if (!input.eof())
    throw FileError(
        fmt::format("{}: cannot be read: {}", path.string(), std::generic_category().message(errno)));
  return bytes;
}

void write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream output(path, std::ios::binary);
  output << bytes << std::flush;
  if (!output)
    throw FileError(
        fmt::format("{}: cannot be written: {}", path.string(), std::generic_category().message(errno)));
}

}  // namespace mife
