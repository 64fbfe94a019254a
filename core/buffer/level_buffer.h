// The multi-level buffer: a chain of bounded queues between one producer and one consumer.
// All of the project's lock-free code is in this file, and each atomic has one writer.
#pragma once

#include <concurrentqueue/concurrentqueue.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "core/buffer/buffer_settings.h"
#include "core/buffer/burst_meter.h"

namespace mife {

enum class Push : std::uint8_t {
  accepted,
  chained,      // Accepted, on a new level.
  held_slow,    // The newest level is full, and the input is no sustained burst.
  held_at_cap,  // The newest level is full, and no more may be chained.
};

constexpr bool is_held(Push outcome) {
  return outcome == Push::held_slow || outcome == Push::held_at_cap;
}

template <class Item>
class LevelBuffer {
 public:
  explicit LevelBuffer(const BufferSettings& settings)
      : settings_(settings),
        meter_(settings.threshold_bytes_per_s, settings.sustain),
        oldest_(std::make_unique<Level>()),
        newest_(oldest_.get()) {}

  // Producer only. Moves from `item` unless it is held, and then the same item must be offered next.
  // An empty level takes an item of any size, so that no item is held for ever.
  Push push(Item& item, std::size_t bytes, BurstMeter::Time now) {
    if (!held_since_) in_burst_ = meter_.arrive(bytes, now);
    const std::uint64_t used = newest_->bytes_in - newest_->bytes_out.load(std::memory_order_acquire);
    const bool full = used > 0 && used + bytes > settings_.level_bytes;
    if (full && (!in_burst_ || levels() >= settings_.max_levels)) {
      held_since_ = held_since_.value_or(now);
      return in_burst_ ? Push::held_at_cap : Push::held_slow;
    }
    if (held_since_) meter_.excuse(now - *held_since_);
    held_since_.reset();
    if (full) chain_level();
    if (!newest_->queue.enqueue(newest_->token, Entry{std::move(item), bytes})) throw std::bad_alloc();
    newest_->bytes_in += bytes;
    raise(bytes_in_, bytes);
    raise(newest_->items_in, 1);
    return full ? Push::chained : Push::accepted;
  }

  // Consumer only. Reads the oldest level, and frees a level that it has drained.
  std::optional<Item> pop() {
    for (;;) {
      // `sealed` is read first: once it is set, the count read after it is final.
      const bool sealed = oldest_->sealed.load(std::memory_order_acquire);
      if (oldest_->items_out < oldest_->items_in.load(std::memory_order_acquire)) break;
      if (!sealed) return std::nullopt;
      oldest_ = std::move(oldest_->next);
      raise(levels_freed_, 1);
    }
    Entry entry;
    if (!oldest_->queue.try_dequeue_from_producer(oldest_->token, entry)) return std::nullopt;
    ++oldest_->items_out;
    raise(oldest_->bytes_out, entry.bytes);
    raise(bytes_out_, entry.bytes);
    return std::move(entry.item);
  }

  // Any thread. What has left is read first, so neither difference can go below zero.
  std::size_t levels() const {
    const std::uint64_t freed = levels_freed_.load(std::memory_order_acquire);
    return 1 + levels_chained_.load(std::memory_order_acquire) - freed;
  }
  std::size_t bytes() const {
    const std::uint64_t out = bytes_out_.load(std::memory_order_acquire);
    return bytes_in_.load(std::memory_order_acquire) - out;
  }

 private:
  using Counter = std::atomic<std::uint64_t>;

  struct Entry {
    Item item;
    std::size_t bytes = 0;
  };

  // The queue's own size is only approximate, so the level counts what goes in and out.
  struct Level {
    moodycamel::ConcurrentQueue<Entry> queue{0};
    moodycamel::ProducerToken token{queue};
    std::unique_ptr<Level> next;
    std::atomic<bool> sealed{false};  // Producer: `next` is set, and nothing more comes here.
    Counter items_in{0};              // Producer.
    std::uint64_t bytes_in = 0;       // Producer.
    Counter bytes_out{0};             // Consumer.
    std::uint64_t items_out = 0;      // Consumer.
  };

  static void raise(Counter& counter, std::uint64_t step) {
    counter.store(counter.load(std::memory_order_relaxed) + step, std::memory_order_release);
  }

  void chain_level() {
    Level* full = newest_;
    full->next = std::make_unique<Level>();
    newest_ = full->next.get();
    raise(levels_chained_, 1);
    full->sealed.store(true, std::memory_order_release);
  }

  BufferSettings settings_;
  BurstMeter meter_;
  bool in_burst_ = false;
  std::optional<BurstMeter::Time> held_since_;
  std::unique_ptr<Level> oldest_;  // Consumer.
  Level* newest_;                  // Producer.
  Counter levels_chained_{0};      // Producer.
  Counter bytes_in_{0};            // Producer.
  Counter levels_freed_{0};        // Consumer.
  Counter bytes_out_{0};           // Consumer.
};

}  // namespace mife
