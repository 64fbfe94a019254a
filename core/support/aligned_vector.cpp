#include "core/support/aligned_vector.h"

#include <cstdint>
#include <new>

namespace mife {

#ifdef __SANITIZE_ADDRESS__  // It must know the exact bounds.

void* allocate_lines(std::size_t bytes) {
  return ::operator new(bytes, std::align_val_t{cache_line_bytes});
}

void free_lines(void* lines) {
  ::operator delete(lines, std::align_val_t{cache_line_bytes});
}

#else

// glibc's aligned allocation cannot reuse a hole of the same size, so its heap would grow with every fit.
void* allocate_lines(std::size_t bytes) {
  auto* const block = static_cast<std::uint8_t*>(::operator new(bytes + cache_line_bytes));
  const std::size_t skipped = cache_line_bytes - (reinterpret_cast<std::uintptr_t>(block) % cache_line_bytes);
  block[skipped - 1] = static_cast<std::uint8_t>(skipped);
  return block + skipped;
}

void free_lines(void* lines) {
  auto* const start = static_cast<std::uint8_t*>(lines);
  ::operator delete(start - *(start - 1));
}

#endif

}  // namespace mife
