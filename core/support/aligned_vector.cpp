#include "core/support/aligned_vector.h"

#include <sys/mman.h>

#include <memory>

namespace mife {

void* allocate_lines(std::size_t bytes) {
  constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;
  void* const data = ::operator new(bytes, std::align_val_t{cache_line_bytes});
  // Pair tables are walked from end to end in every window, and small pages would break each prefetch.
  void* first_page = data;
  if (std::align(huge_page_bytes, huge_page_bytes, first_page, bytes) != nullptr) {
    madvise(first_page, bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
  }
  return data;
}

}  // namespace mife
