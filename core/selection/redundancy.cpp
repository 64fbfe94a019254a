#include "core/selection/redundancy.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "core/support/random.h"

namespace mife {
namespace {

// Past this share of rows with a cell of their own, conditional MI shrinks to zero whatever the tags tell.
constexpr double most_alone = 0.4;

std::size_t value_of(const Variable& variable, std::size_t row) {
  return std::min<std::size_t>(variable.codes[row], variable.values);  // Missing is a value of its own.
}

// The rows, grouped by their joint value in some tags.
struct Cells {
  std::vector<std::uint32_t> of_row;
  std::vector<std::uint32_t> sizes;

  Cells split_by(const Variable& tag) const {
    constexpr std::uint32_t unseen = UINT32_MAX;
    Cells finer;
    std::vector<std::uint32_t> numbers(sizes.size() * (tag.values + 1), unseen);
    for (std::size_t row = 0; row < of_row.size(); ++row) {
      std::uint32_t& number = numbers[(of_row[row] * (tag.values + 1)) + value_of(tag, row)];
      if (number == unseen) {
        number = finer.sizes.size();
        finer.sizes.push_back(0);
      }
      finer.of_row.push_back(number);
      ++finer.sizes[number];
    }
    return finer;
  }

  bool are_too_fine() const {
    return static_cast<double>(std::ranges::count(sizes, 1)) >
           most_alone * static_cast<double>(of_row.size());
  }
};

// What the tag tells about the label among these rows, less what chance alone would show. Small cells
// flatter a tag by more than any formula says, so there chance is measured by shuffling the label.
double excess_bits(const Variable& tag, const Variable& label, std::span<const std::uint32_t> rows,
                   Random& random) {
  constexpr std::size_t large_cell = 2000;
  constexpr int shuffles = 10;
  const auto table_of = [&](std::span<const std::uint32_t> label_rows) {
    Contingency table(tag.values + 1, label.values);
    for (std::size_t i = 0; i < rows.size(); ++i)
      ++table.at(value_of(tag, rows[i]), label.codes[label_rows[i]]);
    return table;
  };
  const Contingency table = table_of(rows);
  double bits = table.bits();
  if (rows.size() >= large_cell || table.freedom() == 0)
    return bits - (table.freedom() / (2 * std::numbers::ln2 * table.total()));
  std::vector<std::uint32_t> shuffled(rows.begin(), rows.end());
  for (int shuffle = 0; shuffle < shuffles; ++shuffle) {
    random.shuffle(shuffled, shuffled.size());
    bits -= table_of(shuffled).bits() / shuffles;
  }
  return bits;
}

// I(tag; label | cells).
double conditional_bits(const Variable& tag, const Variable& label, const Cells& cells) {
  std::vector<std::size_t> ends(cells.sizes.size());
  std::exclusive_scan(cells.sizes.begin(), cells.sizes.end(), ends.begin(), std::size_t{0});
  std::vector<std::uint32_t> by_cell(cells.of_row.size());
  for (std::size_t row = 0; row < by_cell.size(); ++row) by_cell[ends[cells.of_row[row]]++] = row;
  Random random(0);
  double bits = 0;
  for (std::size_t cell = 0; cell < ends.size(); ++cell) {
    const auto rows = std::span(by_cell).subspan(ends[cell] - cells.sizes[cell], cells.sizes[cell]);
    if (rows.size() > 1) bits += cells.sizes[cell] * excess_bits(tag, label, rows, random);
  }
  return std::max(0.0, bits / static_cast<double>(by_cell.size()));
}

struct Conditioned {
  double bits;
  std::vector<std::size_t> given;
};

// Conditions on the other tags, the most like this one first, for as long as the rows fill the cells.
Conditioned condition(const CodedTable& table, std::size_t tag, std::vector<std::size_t> others) {
  const Variable column = table.column(tag);
  const std::vector<double> likeness = table.bits_against(column);
  std::ranges::stable_sort(others, std::greater(), [&](std::size_t other) { return likeness[other]; });
  Cells cells{std::vector<std::uint32_t>(table.rows()), {static_cast<std::uint32_t>(table.rows())}};
  std::vector<std::size_t> given;
  for (const std::size_t other : others) {
    Cells finer = cells.split_by(table.column(other));
    if (!given.empty() && finer.split_by(column).are_too_fine()) break;
    cells = std::move(finer);
    given.push_back(other);
  }
  return {conditional_bits(column, table.label(), cells), given};
}

std::string list_of(std::span<const std::size_t> tags, std::span<const std::string> names) {
  constexpr std::size_t shown = 4;
  std::vector<std::string> parts;
  for (const std::size_t tag : tags.first(std::min(shown, tags.size()))) parts.push_back(names[tag]);
  if (tags.size() > shown) parts.push_back(fmt::format("{} more", tags.size() - shown));
  return parts.empty() ? "no other tag" : fmt::format("{}", fmt::join(parts, ", "));
}

// Strongest first.
Selection keep_relevant(const CodedTable& table, double least_relevance, RowOrder order) {
  const std::vector<bool> is_spurious = find_spurious_tags(table, order);
  const std::vector<Contingency> against_label = table.tables_against(table.label());
  const std::vector<double> relevance = table.bits_against(table.label());
  Selection selection;
  bool any_dependence = false;
  for (std::size_t tag = 0; tag < table.tags(); ++tag) {
    const bool dependent = !is_spurious[tag] && against_label[tag].shows_dependence(table.tags());
    any_dependence = any_dependence || dependent;
    selection.verdicts.push_back(
        {relevance[tag],
         dependent ? fmt::format("irrelevant: not over {} bits", least_relevance) : chance_reason});
    if (is_spurious[tag]) selection.verdicts.back().reason = spurious_reason;
    if (dependent && relevance[tag] > least_relevance) selection.selected.push_back(tag);
  }
  // Rounded, so that a copy ties with its original even if its bins are in another order.
  std::ranges::stable_sort(selection.selected, std::greater(),
                           [&](std::size_t tag) { return static_cast<float>(relevance[tag]); });
  if (selection.selected.empty()) {
    selection.notes.push_back(
        any_dependence
            ? fmt::format("no tag is selected, because none has over {} bits on the label", least_relevance)
            : note_on_chance(is_spurious));
  }
  return selection;
}

}  // namespace

Selection select_by_redundancy(const CodedTable& table, std::span<const std::string> names,
                               RedundancyLimits limits, RowOrder order) {
  Selection selection = keep_relevant(table, limits.least_relevance, order);
  bool narrowed = false;
  for (std::size_t place = selection.selected.size(); place-- > 0;) {
    const std::size_t tag = selection.selected[place];
    std::vector<std::size_t> others = selection.selected;
    std::erase(others, tag);
    const auto [bits, given] = condition(table, tag, others);
    narrowed = narrowed || given.size() < others.size();
    const bool redundant = bits <= limits.tolerance && !others.empty();
    selection.verdicts[tag].reason =
        fmt::format("{}adds {:.3f} bits to {}", redundant ? "redundant: " : "", bits, list_of(given, names));
    if (redundant) selection.selected = others;
  }
  if (narrowed) {
    selection.notes.emplace_back(
        "the rows are too few to condition on all other tags at once, so some tags were tested only against "
        "those most like them");
  }
  return selection;
}

}  // namespace mife
