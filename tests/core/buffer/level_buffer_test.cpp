#include "core/buffer/level_buffer.h"

#include <gtest/gtest.h>

#include <deque>
#include <thread>

#include "core/support/random.h"

namespace mife {
namespace {

using namespace std::chrono_literals;
using Time = BurstMeter::Time;

constexpr Time start_time = Time() + 1h;
constexpr BufferSettings small{.level_bytes = 1000, .threshold_bytes_per_s = 10'000, .sustain = 50ms};

// Lists of sizes, with none of the buffer's machinery. Whether a burst is on, it is told.
struct TrivialModel {
  std::deque<std::deque<std::size_t>> levels{1};

  bool is_full_for(std::size_t bytes) const {
    const std::size_t used = std::accumulate(levels.back().begin(), levels.back().end(), std::size_t{0});
    return used > 0 && used + bytes > small.level_bytes;
  }
  void pop() {
    while (levels.size() > 1 && levels.front().empty()) levels.pop_front();
    if (!levels.front().empty()) levels.front().pop_front();
  }
};

// Offers input at `rate_factor` times the threshold, to a consumer that now and then stalls.
std::size_t run_schedule(std::uint64_t seed, double rate_factor) {
  Random random(seed);
  LevelBuffer<std::unique_ptr<int>> buffer(small);
  TrivialModel model;
  std::unique_ptr<int> offered;
  std::size_t bytes = 0;
  int pushed = 0;
  int popped = 0;
  std::size_t peak = 1;
  double pop_chance = 0;
  Time now = start_time;
  for (int step = 0; step < 4000; ++step) {
    if (step % 400 == 0) pop_chance = random.uniform();
    if (random.uniform() < pop_chance) {
      const auto item = buffer.pop();
      model.pop();
      EXPECT_EQ(item.has_value(), popped < pushed);
      EXPECT_TRUE(!item || **item == popped++);
    } else {
      if (!offered) {
        const double gap_s = static_cast<double>(bytes) / (rate_factor * small.threshold_bytes_per_s);
        now += std::chrono::duration_cast<std::chrono::nanoseconds>(std::chrono::duration<double>(gap_s));
        offered = std::make_unique<int>(pushed);
        bytes = 1 + static_cast<std::size_t>(random.uniform() * (step % 50 == 0 ? 1500 : 300));
      }
      const bool full = model.is_full_for(bytes);
      const Push outcome = buffer.push(offered, bytes, now);
      EXPECT_EQ(outcome != Push::accepted, full);
      EXPECT_EQ(is_held(outcome), offered != nullptr);
      EXPECT_TRUE(outcome != Push::held_at_cap || model.levels.size() == max_buffer_levels);
      if (outcome == Push::chained) model.levels.emplace_back();
      if (!is_held(outcome)) model.levels.back().push_back(bytes);
      pushed += is_held(outcome) ? 0 : 1;
      now += is_held(outcome) ? 3ms : 0ms;
    }
    EXPECT_EQ(buffer.levels(), model.levels.size());
    peak = std::max(peak, buffer.levels());
  }
  while (const auto item = buffer.pop()) EXPECT_EQ(**item, popped++);
  EXPECT_EQ(popped, pushed);
  EXPECT_EQ(buffer.levels(), 1);
  EXPECT_EQ(buffer.bytes(), 0);
  return peak;
}

TEST(LevelBuffer, KeepsOrderAndLosesNothingInBurstsThatReachEightLevels) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) EXPECT_EQ(run_schedule(seed, 10), 8) << "seed " << seed;
}

TEST(LevelBuffer, AddsNoLevelUnderTheThreshold) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) EXPECT_EQ(run_schedule(seed, 0.95), 1) << "seed " << seed;
}

TEST(LevelBuffer, ChainsOnlyOnceTheBurstHasLasted) {
  LevelBuffer<int> buffer(small);
  int item = 0;
  EXPECT_EQ(buffer.push(item, 1000, start_time), Push::accepted);
  EXPECT_EQ(buffer.push(item, 1000, start_time + 49ms), Push::held_slow);
  buffer.pop();
  EXPECT_EQ(buffer.push(item, 1000, start_time + 49ms), Push::accepted);
  EXPECT_EQ(buffer.push(item, 1000, start_time + 50ms), Push::chained);
}

TEST(LevelBuffer, ABurstOutlastsTheTimeForWhichItsSenderWasHeld) {
  LevelBuffer<int> buffer(small);
  int item = 0;
  buffer.push(item, 1000, start_time);
  EXPECT_EQ(buffer.push(item, 1000, start_time + 1ms), Push::held_slow);
  buffer.pop();
  EXPECT_EQ(buffer.push(item, 1000, start_time + 10s), Push::accepted);
  EXPECT_EQ(buffer.push(item, 1000, start_time + 10s + 1ms), Push::chained);
}

TEST(LevelBuffer, AnOldFloodDoesNotVouchForALaterTrickle) {
  LevelBuffer<int> buffer(small);
  int item = 0;
  for (int i = 0; i < 10; ++i) buffer.push(item, 100, start_time + (i * 1us));
  EXPECT_EQ(buffer.push(item, 100, start_time + 60ms), Push::held_slow);
}

TEST(LevelBuffer, HandsEveryItemFromOneThreadToAnotherInOrder) {
  constexpr int items = 100'000;
  LevelBuffer<std::vector<int>> buffer({.level_bytes = 500, .threshold_bytes_per_s = 1, .sustain = 0ms});
  const std::jthread producer([&] {
    for (int i = 0; i < items; ++i) {
      std::vector<int> item(3, i);
      while (is_held(buffer.push(item, 10, std::chrono::steady_clock::now()))) std::this_thread::yield();
    }
  });
  for (int expected = 0; expected < items;) {
    EXPECT_LE(buffer.levels(), max_buffer_levels);
    if (const auto item = buffer.pop()) {
      EXPECT_EQ(item->back(), expected++);
    }
  }
}

}  // namespace
}  // namespace mife
