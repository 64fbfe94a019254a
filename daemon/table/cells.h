// What one line, and one cell of it, says.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mife {

// As a separator, this stands for any run of spaces and tabs.
inline constexpr char aligned = ' ';

// As a decimal mark, this means that the file has shown none yet.
inline constexpr char either_mark = '?';

std::string_view trimmed(std::string_view text);
bool is_empty_row(std::string_view line);

// Cells lose their outer blanks and quotes.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

// With doubled quotes made single.
std::string text_of(std::string_view cell);

// NaN for an empty cell or a word that stands for no value. Nothing for other text.
std::optional<double> parse_value(std::string_view cell, char decimal_mark);

// Since the Unix epoch, in the unit that its size suggests: seconds, milli-, micro- or nanoseconds.
std::optional<std::int64_t> parse_epoch_ns(std::string_view cell, char decimal_mark);

}  // namespace mife
