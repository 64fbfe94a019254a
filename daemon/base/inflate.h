#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace mife {

inline constexpr std::size_t max_inflated_bytes = std::size_t{32} << 20U;

struct BadCompression : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// From gzip or zlib. Throws std::length_error as soon as the limit is passed, or BadCompression.
std::string inflated(std::string_view packed);

}  // namespace mife
