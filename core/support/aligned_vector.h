#pragma once

#include <cstddef>
#include <vector>

namespace mife {

inline constexpr std::size_t cache_line_bytes = 64;

// Floats in the widest vector register. Layouts use it on every CPU.
inline constexpr std::size_t group_size = 16;

constexpr std::size_t divide_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step;
}

constexpr std::size_t round_up(std::size_t value, std::size_t step) {
  return divide_up(value, step) * step;
}

void* allocate_lines(std::size_t bytes);
void free_lines(void* lines);

template <class T>
struct CacheLineAllocator {
  using value_type = T;

  CacheLineAllocator() = default;
  template <class Other>
  explicit CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_lines(count * sizeof(T))); }
  void deallocate(T* data, std::size_t /*count*/) { free_lines(data); }
  bool operator==(const CacheLineAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, CacheLineAllocator<T>>;

template <class T>
struct ScratchAllocator : CacheLineAllocator<T> {
  void construct(T* /*place*/) {}
};

// Its elements start out unset, for memory that is about to be written anyway.
template <class T>
using ScratchVector = std::vector<T, ScratchAllocator<T>>;

}  // namespace mife
