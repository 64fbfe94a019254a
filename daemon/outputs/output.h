#pragma once

#include <deque>
#include <map>
#include <memory>

#include "daemon/outputs/back_off.h"
#include "daemon/outputs/delivery_thread.h"
#include "daemon/stream/logs/cursor.h"
#include "daemon/stream/registry.h"

namespace mife {

struct OutputServices {
  Executor network;
  std::function<void(Clock::duration, Task)> network_after;
  std::function<std::unique_ptr<Destination>(const OutputSettings&)> make_destination;
};

// One entry of `outputs:`. Its streams take turns: it reads one from its position, has the chunks delivered,
// and moves the position past what was acknowledged. After a failure it reads again from there, so it holds
// no rows while its peer is away. Network thread only.
class Output : public std::enable_shared_from_this<Output> {
 public:
  Output(OutputSettings settings, Registry& registry, const OutputServices& services)
      : settings_(std::move(settings)), registry_(registry), services_(services) {}

  void start(const Task& ended);  // That is posted after a stop, when all that was acknowledged is noted.
  void stop();

  void follow(const std::string& stream);  // Reads it if it is served here, and else lets go of it.
  void follow_all();

  const OutputSettings& settings() const { return settings_; }
  bool is_delivering() const;  // It has rows to send, and its last try did not fail.

 private:
  // The output's part in one stream.
  struct Lane {
    std::string stream;
    std::shared_ptr<Feed> feed;    // A stream that goes and comes back under its name has another.
    std::optional<Cursor> cursor;  // None between a failure and the next try.
    BackOff back_off;
    std::size_t done_in_row = 0;
    std::optional<Clock::time_point> rejected_since;  // Of the next message.
    bool is_queued = false;
  };

  OutputStatus* status_in(const std::string& stream) const;
  OutputStatus* status_of(const Lane& lane) const;  // None if its stream has gone.
  Task guarded(std::function<void(Output&)> action);
  void queue(const std::string& stream);
  void advance();
  void try_lane(const std::shared_ptr<Lane>& lane);
  void take_report(const DeliveryReport& report);
  void note_progress(Lane& lane, OutputStatus& status, const DeliveryReport& report);
  void note_failure(Lane& lane, OutputStatus& status, const DeliveryReport& report);
  void warn(const Lane& lane, const std::string& text) const;

  OutputSettings settings_;
  Registry& registry_;
  const OutputServices& services_;
  std::map<std::string, std::shared_ptr<Lane>> lanes_;
  std::deque<std::string> turns_;  // Streams that may have rows at hand.
  std::weak_ptr<Lane> delivering_;
  BackOff back_off_;  // For all lanes, or each would try a peer that is down.
  bool is_busy_ = false;
  bool is_advance_posted_ = false;
  bool is_stopping_ = false;
  std::unique_ptr<DeliveryThread> thread_;
};

}  // namespace mife
