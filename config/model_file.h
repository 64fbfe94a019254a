// The model file that users hold. proto/mife/v1/model.proto gives its format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "config/whole_file.h"
#include "core/projection/saved_model.h"

namespace mife {

struct BadModelFile : FileError {
  using FileError::FileError;
};

inline constexpr std::size_t max_model_file_bytes = std::size_t{16} << 20U;

std::string encode_model(const SavedModel& saved, const std::string& stream = {}, std::uint64_t version = 0);

// These throw FileError.
SavedModel decode_model(std::string_view file);
SavedModel load_model(const std::filesystem::path& path);

}  // namespace mife
