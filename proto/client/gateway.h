#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "proto/client/patience.h"

namespace mife {

namespace v1 {
class IngestRequest;
}

// Pushes rows to one stream, as one run. It keeps each request until that is acknowledged, and sends
// it again after a reconnect. Every call can throw Refused, or ConnectionLost once patience runs out.
class Gateway {
 public:
  Gateway(Remote remote, const std::string& stream, const std::string& source,
          const std::vector<std::string>& tags, Patience patience = {}, std::chrono::nanoseconds period = {});

  // Row after row, in one frame. With no times, the rows get their arrival time.
  void send_rows(std::span<const double> values, std::span<const std::int64_t> time_ns = {});

  // Single changes, each with its tag's place among those given at the start.
  void send_readings(std::span<const std::uint32_t> tags, std::span<const std::int64_t> time_ns,
                     std::span<const double> values);

  // Whether what is sent from now on is history of normal running, which is learned and raises no alarm.
  void set_normal(bool is_normal) { is_normal_ = is_normal; }

  void flush();

  // Flushes, and waits to hear what became of the readings since the last flush.
  struct Outcome {
    std::uint64_t used_readings = 0;
    std::uint64_t late_readings = 0;
    bool is_settled = false;
  };
  Outcome finish(bool settles = false);
  void wait_for_acknowledgements() { exchange(0); }

 private:
  void send(v1::IngestRequest& request);
  void exchange(std::size_t max_unacknowledged_bytes);
  void connect();
  bool take_reply(std::chrono::milliseconds patience);
  void acknowledge(std::uint64_t sequence);

  Remote remote_;
  Patience patience_;
  std::string hello_;
  std::unique_ptr<Connection> connection_;
  std::deque<std::string> unacknowledged_;  // The frames after `acknowledged_`.
  std::size_t unacknowledged_bytes_ = 0;
  bool is_normal_ = false;
  Outcome outcome_;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t written_ = 0;  // To this connection.
  std::chrono::steady_clock::time_point last_news_;
};

}  // namespace mife
