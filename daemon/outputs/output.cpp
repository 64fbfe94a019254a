#include "daemon/outputs/output.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/base/throttled_log.h"

namespace mife {

void Output::start(const Task& ended) {
  const auto report = [network = services_.network, weak = weak_from_this()](DeliveryReport made) {
    network([weak, report = std::move(made)] {
      if (const auto self = weak.lock()) self->take_report(report);
    });
  };
  thread_ = std::make_unique<DeliveryThread>(
      services_.make_destination(settings_),
      DeliveryThread::Handlers{report, [network = services_.network, ended] { network(ended); }});
}

void Output::stop() {
  is_stopping_ = true;
  thread_->request_stop();
}

OutputStatus* Output::status_in(const std::string& stream) const {
  Stream* found = registry_.find(stream);
  return found != nullptr ? found->outputs().find(settings_.name) : nullptr;
}

OutputStatus* Output::status_of(const Lane& lane) const {
  OutputStatus* status = status_in(lane.stream);
  return status != nullptr && &registry_.find(lane.stream)->feed() == lane.feed.get() ? status : nullptr;
}

void Output::follow(const std::string& stream) {
  if (status_in(stream) == nullptr || registry_.locate(stream).kind != Place::Kind::here) {
    lanes_.erase(stream);
  } else if (!is_stopping_) {
    if (!lanes_.contains(stream) || status_of(*lanes_[stream]) == nullptr) {
      auto lane = std::make_shared<Lane>();
      lane->stream = stream;
      lane->feed = registry_.feed(stream);
      lanes_[stream] = std::move(lane);
    }
    if (!lanes_[stream]->cursor) queue(stream);
  }
}

void Output::follow_all() {
  std::erase_if(lanes_, [this](const auto& entry) { return status_of(*entry.second) == nullptr; });
  for (const std::string& stream : registry_.names()) follow(stream);
}

bool Output::is_delivering() const {
  return std::ranges::any_of(lanes_, [this](const auto& entry) {
    const OutputStatus* status = status_of(*entry.second);
    return status != nullptr && !status->is_failing && back_off_.is_over(Clock::now()) &&
           status->position.row < entry.second->feed->next_row();
  });
}

Task Output::guarded(std::function<void(Output&)> action) {
  return [weak = weak_from_this(), action = std::move(action)] {
    if (const auto self = weak.lock()) action(*self);
  };
}

// A cursor calls this from within its feed, so the work itself comes later.
void Output::queue(const std::string& stream) {
  const auto lane = lanes_.find(stream);
  if (lane != lanes_.end() && !std::exchange(lane->second->is_queued, true)) turns_.push_back(stream);
  if (is_busy_ || std::exchange(is_advance_posted_, true)) return;
  services_.network(guarded([](Output& self) {
    self.is_advance_posted_ = false;
    self.advance();
  }));
}

void Output::advance() {
  while (!is_busy_ && !is_stopping_ && !turns_.empty() && back_off_.is_over(Clock::now())) {
    const auto lane = lanes_.find(turns_.front());
    turns_.pop_front();
    if (lane == lanes_.end()) continue;
    lane->second->is_queued = false;
    attempt("output " + settings_.name, [&] { try_lane(lane->second); });
  }
}

void Output::try_lane(const std::shared_ptr<Lane>& lane) {
  constexpr std::chrono::seconds turn(1);  // Or one stream's backlog would keep the others' alarms waiting.
  const OutputStatus* status = status_of(*lane);
  if (status == nullptr || !lane->back_off.is_over(Clock::now())) return;
  std::optional<Cursor>& cursor = lane->cursor;
  if (!cursor || cursor->row() != status->position.row) {
    cursor.emplace(lane->feed, status->position.row, Cursor::Reader::daemon,
                   [this, stream = lane->stream] { queue(stream); });
  }
  std::vector<Chunk> chunks = cursor->next();
  if (chunks.empty()) return;
  const Clock::time_point now = Clock::now();
  const std::optional<Clock::time_point> rejected_since = lane->rejected_since;
  const bool gives_up = rejected_since && now - *rejected_since >= settings_.give_up_after;
  thread_->start(
      {lane->stream, std::move(chunks), status->position, lane->done_in_row, gives_up, now + turn});
  delivering_ = lane;
  is_busy_ = true;
}

void Output::take_report(const DeliveryReport& report) {
  is_busy_ = false;
  const std::shared_ptr<Lane> lane = delivering_.lock();
  if (OutputStatus* status = lane ? status_of(*lane) : nullptr) {
    note_progress(*lane, *status, report);
    if (report.problem.empty()) {
      queue(lane->stream);
    } else if (!is_stopping_) {
      note_failure(*lane, *status, report);
    }
  }
  advance();
}

void Output::note_progress(Lane& lane, OutputStatus& status, const DeliveryReport& report) {
  const OutputPosition before = std::exchange(status.position, report.position);
  const std::uint64_t lost_rows = report.position.lost_rows - before.lost_rows;
  const std::uint64_t rejected = report.position.rejected - before.rejected;
  status.sent += report.sent;
  lane.done_in_row = report.done_in_row;
  if (lost_rows > 0) warn(lane, fmt::format("{} rows were no longer kept when their turn came", lost_rows));
  if (rejected > 0) {
    status.last_rejection = report.drop_reason;
    warn(lane, fmt::format("{} messages are given up: {}", rejected, report.drop_reason));
  }
  if (lost_rows + rejected > 0) status.loss_noticed = Clock::now();
  // Rows that give no message say nothing about the peer.
  const bool is_answered = report.sent + rejected > 0;
  if (is_answered) {
    back_off_.reset();
    lane.back_off.reset();
  }
  if (is_answered || lost_rows > 0) lane.rejected_since.reset();
  if (report.problem.empty() && std::exchange(status.is_failing, false) && is_answered)
    warn(lane, "it works again");
  // An alarm that comes twice may call somebody twice.
  if (Stream* stream = registry_.find(lane.stream); stream != nullptr && before != report.position)
    stream->outputs().note_change(report.has_alarms && is_answered);
}

void Output::note_failure(Lane& lane, OutputStatus& status, const DeliveryReport& report) {
  const Clock::time_point now = Clock::now();
  const std::string problem = fmt::format("{}: {}", settings_.peer.text(), report.problem);
  if (!status.is_failing || problem != status.last_error) warn(lane, problem + ". It is tried again");
  status.is_failing = true;
  status.last_error = problem;
  ++status.failures;
  lane.cursor.reset();
  lane.rejected_since = report.is_rejection ? std::optional(lane.rejected_since.value_or(now)) : std::nullopt;
  services_.network_after(lane.back_off.fail(now),
                          guarded([stream = lane.stream](Output& self) { self.queue(stream); }));
  if (!report.is_rejection)
    services_.network_after(back_off_.fail(now, report.retry_after), guarded(&Output::advance));
}

void Output::warn(const Lane& lane, const std::string& text) const {
  warn_throttled(fmt::format("stream {}: output {}: {}", lane.stream, settings_.name, text));
}

}  // namespace mife
