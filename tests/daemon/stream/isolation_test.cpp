// What goes wrong in one query, stream or round costs nothing else.

#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "tests/support/simulated_daemon.h"

namespace mife {
namespace {

class Isolation : public testing::Test {
 protected:
  static Settings two_small_windows() {
    Settings settings;
    settings.defaults.model = {.window = 20, .components = Components::fixed(2)};
    return settings;
  }

  void send(const std::string& stream) {
    RowBatch rows = plant_.run(40);
    rows.time_ns.resize(40);
    Writer(daemon_.registry(), stream, {.tags = {"a", "b", "c"}}).write(rows);
  }

  SimulatedPlant plant_{3, 1, 1};
  SimulatedDisk disk_;
  SimulatedDaemon daemon_{disk_, two_small_windows()};
};

TEST_F(Isolation, AQueryThatThrowsIsToldSoAndItsStreamGoesOn) {
  send("s");
  daemon_.run();
  std::string told;
  daemon_.stream("s").ask({[](const StreamState&) -> Task { throw std::runtime_error("no room"); },
                           [&](const std::string& failure) { told = failure; }},
                          Stream::When::at_once);
  daemon_.run();
  EXPECT_EQ(told, "no room");
  ASSERT_EQ(daemon_.stream("s").failure(), "");
  send("s");
  daemon_.run();
  EXPECT_EQ(daemon_.stream("s").feed().next_row(), 80);
}

TEST_F(Isolation, AStreamThatIsDroppedWithAFullBufferGivesItsBytesBack) {
  disk_.fail_steps(0, UINT64_MAX);  // As when another daemon has fenced its journal.
  send("s");
  daemon_.run();
  ASSERT_TRUE(daemon_.stream("s").is_idle());
  ASSERT_GT(daemon_.registry().memory().buffered_bytes, sizeof(double) * 40 * 3);
  daemon_.registry().drop("s");
  EXPECT_EQ(daemon_.registry().memory().buffered_bytes, 0);
  EXPECT_EQ(daemon_.registry().memory().model_bytes, 0);
}

TEST_F(Isolation, OneStreamsExceptionKeepsNoOtherFromItsTickOrItsLastCheckpoint) {
  for (const char* stream : {"a", "b", "c"}) send(stream);
  daemon_.run();
  daemon_.refuse_next_task();
  daemon_.registry().for_each(&Stream::tick);
  daemon_.run();
  EXPECT_FALSE(disk_.list("state/streams/c/vectors").empty());
  daemon_.refuse_next_task();
  daemon_.registry().for_each(&Stream::wind_down);
  daemon_.run();
  EXPECT_EQ(daemon_.stream("c").status().checkpoints, 1);
}

}  // namespace
}  // namespace mife
