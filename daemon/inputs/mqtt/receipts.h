#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <system_error>

namespace mife {

// Counts the messages that are durable, for a thread that waits in `poll`.
class Receipts {
 public:
  Receipts() : descriptor_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot open a descriptor");
  }
  ~Receipts() { close(descriptor_); }
  Receipts(const Receipts&) = delete;
  Receipts& operator=(const Receipts&) = delete;

  // From any thread.
  void add() {
    ++count_;
    if (!is_signalled_.exchange(true)) eventfd_write(descriptor_, 1);
  }

  std::uint64_t count() const { return count_; }
  int descriptor() const { return descriptor_; }  // Readable after `add`, until `rearm`.
  void rearm() {
    eventfd_t ignored = 0;
    eventfd_read(descriptor_, &ignored);
    is_signalled_ = false;
  }

 private:
  int descriptor_;
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<bool> is_signalled_ = false;
};

}  // namespace mife
