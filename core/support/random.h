#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace mife {

// The standard fixes the engine's numbers but not those of its distributions, so these few are ours.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }

  // Draws the first `count` items.
  template <class Item>
  void shuffle(std::vector<Item>& items, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) std::swap(items[i], items[i + (engine_() % (items.size() - i))]);
  }

  // `count` different numbers under `limit`, ascending.
  std::vector<std::size_t> choose(std::size_t count, std::size_t limit) {
    std::vector<std::size_t> numbers(limit);
    std::iota(numbers.begin(), numbers.end(), 0);
    if (count >= limit) return numbers;
    shuffle(numbers, count);
    numbers.resize(count);
    std::ranges::sort(numbers);
    return numbers;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace mife
