#include "daemon/outputs/delivery.h"

#include <algorithm>
#include <utility>

#include "proto/refusal.h"

namespace mife {
namespace {

class Courier {
 public:
  Courier(const Delivery& delivery, Destination& destination, std::stop_token stop)
      : destination_(destination),
        delivery_(delivery),
        stop_(std::move(stop)),
        report_{delivery.position, delivery.done_in_row},
        run_(delivery.position.run),
        gives_up_(delivery.gives_up) {}

  DeliveryReport run() {
    constexpr std::size_t bytes_per_part = std::size_t{256} << 10U;  // As text, several times as many.
    try {
      std::size_t bytes = 0;
      for (const Chunk& chunk : delivery_.chunks) {
        encode(chunk);
        bytes += chunk.frame.bytes.size();
        if (bytes < bytes_per_part && &chunk != &delivery_.chunks.back()) continue;
        bytes = 0;
        send_part();
        if (is_over_) break;
      }
    } catch (const std::exception& error) {
      report_.problem = error.what();
    }
    return report_;
  }

 private:
  // A chunk whose messages wait.
  struct Stretch {
    std::uint64_t end_row;
    std::vector<std::int64_t> time_ns;  // None if its rows are gone.
  };

  void encode(const Chunk& chunk) {
    VectorBatch batch;
    try {
      if (!chunk.is_gap()) batch = batch_of(chunk);
    } catch (const ProtocolError&) {
      batch = {};  // It will never be readable, so it counts as a gap.
    }
    destination_.encode(delivery_.stream, batch, run_, messages_);
    for (const std::int64_t time_ns : batch.time_ns) run_.add(time_ns);
    report_.has_alarms = report_.has_alarms || !batch.alarms.empty();
    stretches_.push_back({chunk.end_row, std::move(batch.time_ns)});
  }

  void send_part() {
    const auto first_of = [this](std::uint64_t row) -> std::size_t {
      return std::ranges::lower_bound(messages_, row, {}, &OutputMessage::row) - messages_.begin();
    };
    std::size_t done = std::min(report_.done_in_row, first_of(report_.position.row + 1));
    while (done < messages_.size() && !is_over_) done += send(std::span(messages_).subspan(done));
    const std::uint64_t row = done < messages_.size() ? messages_[done].row : stretches_.back().end_row;
    report_.done_in_row = done - first_of(row);
    move_to(row);
    messages_.clear();
    stretches_.clear();
  }

  // Returns how many are done.
  std::size_t send(std::span<const OutputMessage> messages) {
    Receipt receipt =
        stop_.stop_requested() ? Receipt{.problem = "stopped"} : destination_.send(messages, stop_);
    if (receipt.is_rejection && receipt.done == 0 && gives_up_)
      receipt = {.done = 1, .dropped = 1, .drop_reason = receipt.problem};
    gives_up_ = gives_up_ && receipt.done == 0;
    report_.sent += receipt.done - receipt.dropped;
    report_.position.rejected += receipt.dropped;
    if (receipt.dropped > 0) report_.drop_reason = receipt.drop_reason;
    report_.problem = receipt.problem;
    report_.is_rejection = receipt.is_rejection;
    report_.retry_after = receipt.retry_after;
    is_over_ = !receipt.problem.empty() || (receipt.done > 0 && Clock::now() >= delivery_.turn_ends);
    return receipt.done;
  }

  void move_to(std::uint64_t row) {
    OutputPosition& position = report_.position;
    for (const Stretch& stretch : stretches_) {
      const std::uint64_t rows = std::min(row, stretch.end_row) - position.row;
      if (stretch.time_ns.empty()) {
        position.lost_rows += position.seeks_oldest ? 0 : rows;
      } else {
        position.seeks_oldest = false;
        for (std::size_t i = 0; i < rows; ++i) position.run.add(stretch.time_ns.at(i));
      }
      position.row += rows;
    }
  }

  Destination& destination_;
  const Delivery& delivery_;
  std::stop_token stop_;
  DeliveryReport report_;
  TimeRun run_;  // After the rows that are encoded.
  bool gives_up_;
  bool is_over_ = false;
  OutputMessages messages_;
  std::vector<Stretch> stretches_;
};

}  // namespace

DeliveryReport deliver(const Delivery& delivery, Destination& destination, const std::stop_token& stop) {
  return Courier(delivery, destination, stop).run();
}

}  // namespace mife
