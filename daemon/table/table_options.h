#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mife {

struct TableOptions {
  std::string path;
  std::optional<std::string> label;  // A column's name, or its number from 1.
  std::vector<std::string> tags;     // Empty: all.
  std::optional<char> separator;
  std::optional<char> decimal_mark;
};

}  // namespace mife
