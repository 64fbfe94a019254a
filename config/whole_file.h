#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace mife {

// Its text names the file and the cause.
struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string read_whole_file(const std::filesystem::path& path, std::size_t max_bytes);
// The first line, without what an editor adds to it.
std::string read_secret(const std::filesystem::path& path);

void write_whole_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace mife
