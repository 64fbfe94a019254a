#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace mife {

// Lines of cells, padded into columns.
inline std::string text_table(const std::vector<std::vector<std::string>>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const auto& line : lines) {
    for (std::size_t column = 0; column < line.size(); ++column)
      widths[column] = std::max(widths[column], line[column].size());
  }
  std::string text;
  for (const auto& line : lines) {
    for (std::size_t column = 0; column < line.size(); ++column)
      text.append(line[column]).append(widths[column] + 2 - line[column].size(), ' ');
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace mife
