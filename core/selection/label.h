#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "core/selection/value_buckets.h"

namespace mife {

// One row's label. A number that is not finite means that the row has none.
using Label = std::variant<double, std::string>;

// The label cannot tell classes apart, or names too many.
struct UnusableLabel : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t max_classes = 250;
inline constexpr std::uint64_t least_labelled_rows = 10;

// Gathers labels as they come, and at the end turns them into classes.
//
// Until then a label has a mark: odd for a text, and twice its bucket for a number.
class LabelTally {
 public:
  static constexpr std::size_t no_mark = SIZE_MAX;

  struct Classes {
    std::vector<std::string> names;
    std::vector<std::size_t> of_mark;
    std::uint64_t rows = 0;
    bool binned = false;
  };

  explicit LabelTally(std::size_t number_buckets) : numbers_(number_buckets) {}

  // The marks of these labels. If earlier marks have changed, `moved` gets each one's new mark.
  std::vector<std::size_t> add(std::span<const Label> labels, std::vector<std::size_t>& moved);

  // For a label that has been added.
  std::size_t mark_of(const Label& label);

  // Up to 64 whole numbers, or 16 others, are classes as they stand. More are cut into `bins`.
  // Throws UnusableLabel or TooFewRows.
  Classes classes(std::size_t bins) const;

 private:
  bool numbers_are_classes() const;

  ValueBuckets numbers_;
  std::map<std::string, std::size_t> texts_;
  std::vector<std::uint64_t> number_counts_;
  std::uint64_t rows_ = 0;
};

}  // namespace mife
