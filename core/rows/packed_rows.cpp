#include "core/rows/packed_rows.h"

#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace mife {
namespace {

// Signalling NaNs, which no conversion gives.
constexpr std::uint32_t as_above = 0x7F800001;
constexpr std::uint32_t double_follows = 0x7F800002;

using Words = std::vector<std::uint32_t>;

// A row of two words for each tag is plain doubles.
void pack(std::span<const double> row, std::span<const double> above, Words& words) {
  words.clear();
  for (std::size_t tag = 0; tag < row.size(); ++tag) {
    const double value = row[tag];
    const float narrow = std::abs(value) > FLT_MAX ? 0 : static_cast<float>(value);
    if (narrow == value || std::isnan(value)) {
      words.push_back(std::bit_cast<std::uint32_t>(narrow));
    } else if (!above.empty() && above[tag] == value) {
      words.push_back(as_above);
    } else {
      const auto halves = std::bit_cast<std::array<std::uint32_t, 2>>(value);
      words.insert(words.end(), {double_follows, halves[0], halves[1]});
    }
  }
  if (words.size() < 2 * row.size()) return;
  words.resize(2 * row.size());
  std::memcpy(words.data(), row.data(), row.size_bytes());
}

void unpack(const Words& words, std::span<const double> above, std::span<double> row) {
  if (words.size() == 2 * row.size()) {
    std::memcpy(row.data(), words.data(), row.size_bytes());
    return;
  }
  std::size_t next = 0;
  for (std::size_t tag = 0; tag < row.size(); ++tag) {
    Fields::require(next < words.size());
    const std::uint32_t word = words[next++];
    Fields::require(word == as_above ? !above.empty() : word != double_follows || next + 2 <= words.size());
    if (word == double_follows) {
      row[tag] = std::bit_cast<double>(std::array{words[next], words[next + 1]});
      next += 2;
    } else {
      row[tag] = word == as_above ? above[tag] : std::bit_cast<float>(word);
    }
  }
}

}  // namespace

void PackedRows::store(Fields& field) const {
  std::size_t count = rows.size();
  field(1, rows.tags)(2, count);
  Fields::require(rows.tags <= UINT16_MAX && count <= UINT16_MAX);
  if (field.is_loading()) rows.values.assign(count * rows.tags, 0);
  Words words;
  for (std::size_t index = 0; index < count; ++index) {
    const std::span<double> row = std::span(rows.values).subspan(index * rows.tags, rows.tags);
    const std::span<const double> above = index > 0 ? rows.view().row(index - 1) : std::span<const double>();
    field.is_loading() ? words.clear() : pack(row, above, words);
    field(3, words);
    if (field.is_loading()) unpack(words, above, row);
  }
}

}  // namespace mife
