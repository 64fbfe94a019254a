#pragma once

#include <cstddef>
#include <functional>

namespace mife {

// The threads come from outside the library. Jobs write to separate memory, so no result depends on
// how many threads there are.
class Parallel {
 public:
  using Job = std::function<void(std::size_t)>;

  virtual ~Parallel() = default;

  // Calls job(0) to job(count - 1), starting them in that order, and returns when all are done.
  virtual void for_each(std::size_t count, const Job& job) const {
    for (std::size_t index = 0; index < count; ++index) job(index);
  }
};

inline const Parallel serial;

}  // namespace mife
