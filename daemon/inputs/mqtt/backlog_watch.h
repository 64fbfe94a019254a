#pragma once

#include <chrono>
#include <cstddef>

namespace mife {

// A broker drops what does not fit a client's queue, and MQTT has no way to say so. The only sign is a
// backlog as long as that queue, when the client returns or stops holding back.
class BacklogWatch {
 public:
  static constexpr std::size_t usual_queue = 1000;  // The default of Mosquitto and EMQX.

  void begin() {
    *this = {};
    is_watching_ = true;
  }

  // Time in which the broker could have sent, and did not. A little is the network's delay.
  void note_idle(std::chrono::steady_clock::duration time) {
    idle_ += time;
    is_watching_ = is_watching_ && idle_ < std::chrono::seconds(2);
  }

  // True once, for the message that would have filled the queue.
  bool note_message() { return is_watching_ && ++messages_ == usual_queue; }

 private:
  bool is_watching_ = false;
  std::size_t messages_ = 0;
  std::chrono::steady_clock::duration idle_{};
};

}  // namespace mife
