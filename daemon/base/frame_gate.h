#pragma once

#include <cstddef>
#include <list>
#include <utility>

#include "daemon/base/threads.h"

namespace mife {

// Lets a stream's senders read large frames only a few at a time. Otherwise every sender that is held
// back would hold a frame's worth of memory.
class FrameGate {
 public:
  static constexpr std::size_t capacity_bytes = std::size_t{32} << 20U;

  // A place in the line, given up when it goes.
  class Pass {
   public:
    Pass(FrameGate& gate, std::size_t bytes, Task opened)
        : gate_(gate), bytes_(bytes), opened_(std::move(opened)) {
      gate_.line_.push_back(this);
      gate_.let_in();
    }
    ~Pass() {
      gate_.line_.remove(this);
      gate_.let_in();
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    bool is_open() const { return is_open_; }

   private:
    friend FrameGate;

    FrameGate& gate_;
    std::size_t bytes_;
    Task opened_;
    bool is_open_ = false;
  };

 private:
  void let_in() {
    std::size_t bytes = 0;
    for (Pass* pass : line_) {
      bytes += pass->bytes_;
      if (bytes > capacity_bytes) return;
      if (!std::exchange(pass->is_open_, true)) pass->opened_();
    }
  }

  std::list<Pass*> line_;
};

}  // namespace mife
