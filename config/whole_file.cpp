#include "config/whole_file.h"

#include <fmt/core.h>

#include <algorithm>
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

std::string read_secret(const std::filesystem::path& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string line = read_whole_file(path, std::size_t{1} << 20U);
  if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
  line.erase(0, line.find_first_not_of(" \t\r\n"));
  line.resize(std::min(line.size(), line.find_first_of("\r\n")));
  line.erase(line.find_last_not_of(" \t") + 1);
  if (line.empty()) throw FileError(fmt::format("{}: is empty", path.string()));
  return line;
}

void write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream output(path, std::ios::binary);
  output << bytes << std::flush;
  if (!output)
    throw FileError(
        fmt::format("{}: cannot be written: {}", path.string(), std::generic_category().message(errno)));
}

}  // namespace mife
