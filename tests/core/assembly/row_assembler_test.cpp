// Time and sources as plants really have them, on a simulated clock.
#include "core/assembly/row_assembler.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/support/random.h"

namespace mife {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsNan;
using testing::SizeIs;

constexpr std::int64_t second = 1'000'000'000;
constexpr double day = 86'400;
constexpr std::int64_t start_ns = 1'767'225'600 * second;

// Times are in seconds from the start.
class Assembly : public testing::Test {
 protected:
  struct Change {
    std::uint32_t tag;
    double time;
    double value;
  };

  static std::int64_t ns(double time) { return start_ns + (std::llround(time * 1000) * 1'000'000); }

  void send(const std::string& source, double now, const std::vector<Change>& changes) {
    Readings readings{source, source == "telegraf", ns(now)};
    for (const Change& change : changes) readings.add(change.tag, ns(change.time), change.value);
    assembler_.take(readings, sink_);
  }
  void tick(double now) { assembler_.take(Tick{ns(now)}, sink_); }
  void flush() { assembler_.take(Flush{}, sink_); }

  // Tag 0 takes its own time as its value, and is sent on time.
  void run(int from, int to, double clock_offset = 0) {
    for (int now = from; now < to; ++now) send("a", now, {{0, now + clock_offset, now + clock_offset}});
  }

  std::uint64_t counted(std::size_t source, Lateness reason) {
    return assembler_.status().sources[source].late[static_cast<std::size_t>(reason)];
  }

  RowAssembler assembler_{2, {}};
  std::vector<double> times_;
  std::map<double, std::vector<double>> rows_;
  std::vector<double> exported_;
  RowAssembler::Sink sink_{[this](RowBatch&& batch) {
                             for (std::size_t row = 0; row < batch.size(); ++row) {
                               times_.push_back(static_cast<double>(batch.time_ns[row] - start_ns) / second);
                               rows_[times_.back()] = {batch.view().row(row).begin(),
                                                       batch.view().row(row).end()};
                             }
                           },
                           [this](const SourceStatus&, const OpenRows::Reading& reading, Lateness) {
                             exported_.push_back(reading.value);
                           }};
};

TEST_F(Assembly, EachTagHoldsItsLastValueWhateverTheOrderAndDelayWithinTheWait) {
  assembler_ = RowAssembler(2, {.period = 1s});
  Random random(1);
  std::multimap<double, Change> by_arrival;
  std::map<double, std::vector<double>> expected;
  std::vector<double> values(2);
  for (int row = 0; row < 2000; ++row) {
    for (std::uint32_t tag = 0; tag < 2; ++tag) {
      if (row % 1999 != 0 && random.uniform() > 0.3) continue;
      const double time = row + (0.9 * random.uniform());
      by_arrival.insert({time + (12 * random.uniform()), {tag, time, values[tag] = random.uniform()}});
    }
    expected[row] = values;
  }
  for (const auto& [now, change] : by_arrival) send(change.tag == 0 ? "a" : "b", now, {change});
  EXPECT_GT(times_.size(), 1950) << "rows close as time goes by";
  tick(2100);
  EXPECT_EQ(rows_, expected);
  EXPECT_TRUE(exported_.empty());
}

TEST_F(Assembly, TheDefaultWaitSuitsTelegrafsTenSecondFlush) {
  for (int now = 0; now < 100; ++now) {
    run(now, now + 1);
    for (int time = now - 10; now % 10 == 0 && time >= 0 && time < now; ++time)
      send("telegraf", now + 0.5, {{1, 1.0 * time, 1.0 * time}});
  }
  EXPECT_THAT(times_, SizeIs(80));
  for (const auto& [time, row] : rows_) EXPECT_THAT(row, ElementsAre(time, time));
}

TEST_F(Assembly, ARowOfALongPeriodStaysOpenUntilItIsOver) {
  assembler_ = RowAssembler(2, {.period = 1min});
  send("a", 1, {{0, 1, 5}});
  for (int now = 2; now < 55; ++now) tick(now);
  send("a", 55, {{1, 55, 6}});
  tick(74);
  EXPECT_THAT(times_, SizeIs(0));
  tick(75);
  EXPECT_THAT(rows_[0], ElementsAre(5, 6));
}

TEST_F(Assembly, AClockAYearAheadOrInTheWrongUnitIsCountedAndTheOthersGoOn) {
  for (const bool is_ahead : {true, false}) {
    assembler_ = RowAssembler(2, {});
    rows_.clear();
    for (int now = 0; now < 100; ++now) {
      const double in_seconds_for_milliseconds = ((1'767'225'600.0 + now) / 1000) - 1'767'225'600;
      send("wrong", now, {{1, is_ahead ? now + (365 * day) : in_seconds_for_milliseconds, 1.0 * now}});
      run(now, now + 1);
    }
    EXPECT_GE(counted(0, is_ahead ? Lateness::clock_ahead : Lateness::clock_behind), 99);
    EXPECT_EQ(counted(1, Lateness::late), 0);
    EXPECT_THAT(rows_, SizeIs(84));
    EXPECT_THAT(rows_[50], ElementsAre(50, IsNan()));
  }
}

TEST_F(Assembly, AClockALittleAheadDoesNotMakeASparseSourceLate) {
  for (int now = 0; now < 300; ++now) {
    run(now, now + 1, 60);
    if (now % 40 == 0) send("b", now, {{1, 1.0 * now, 1}});
  }
  EXPECT_TRUE(exported_.empty());
}

TEST_F(Assembly, AfterAWeekendOrAStepForwardRowsGoOnWithNoFlood) {
  run(0, 50);
  run(200'000, 200'050);
  flush();
  EXPECT_THAT(times_, SizeIs(100));
}

TEST_F(Assembly, AfterAStepBackRowsGoOnFromThere) {
  run(0, 50);
  run(50, 150, -3600);
  flush();
  EXPECT_EQ(assembler_.status().clock_steps, 1);
  EXPECT_EQ(times_.size() + exported_.size(), 150);
  EXPECT_LE(exported_.size(), 16) << "only the wait's worth is lost to the rows";
  EXPECT_THAT(rows_[149 - 3600], ElementsAre(149 - 3600, IsNan()));
}

TEST_F(Assembly, AValueWithTheTimeOfItsLastChangeDaysAgoIsHeld) {
  send("a", 0, {{0, -0.5, 1}, {1, -3 * day, 14.62}});
  run(0, 50);
  EXPECT_THAT(rows_.begin()->second, ElementsAre(1, 14.62));
  EXPECT_EQ(times_[0], -1);

  assembler_.take(SourceGone{"a", ns(50)}, sink_);
  send("a", 1000, {{0, 1000, 1000}, {1, -3 * day, 14.62}});
  run(1001, 1050);
  EXPECT_THAT(rows_[1020], ElementsAre(1020, 14.62));
  EXPECT_TRUE(exported_.empty());
}

TEST_F(Assembly, ABacklogInOrderBecomesRowsThoughLiveDataComesAmongIt) {
  run(0, 10);
  tick(100);
  for (int now = 3600; now < 3700; ++now) {
    run(now, now + 1);
    for (int time = 10 + ((now - 3600) * 60), end = std::min(3600, time + 60); time < end; ++time)
      send("a", now, {{0, 1.0 * time, 1.0 * time}});
  }
  flush();
  EXPECT_THAT(times_, SizeIs(3700));
  for (const auto& [time, row] : rows_) ASSERT_EQ(row[0], time);
}

TEST_F(Assembly, WhatIsTooLateIsCountedAndKeptAndNeverOverwritesANewerValue) {
  run(0, 5000);
  tick(5100);
  for (int batch = 0; batch < 40; ++batch) send("a", 5100 + batch, {{0, 100.0 * batch, -1}});
  send("a", 5140, {{1, 5140, 7}});
  flush();
  EXPECT_EQ(counted(0, Lateness::late), 40);
  EXPECT_THAT(exported_, SizeIs(40));
  EXPECT_THAT(rows_[5140], ElementsAre(4999, 7));
}

TEST_F(Assembly, SlowScansUnderAShortPeriodGiveRepeatedRowsAndASuggestedOne) {
  assembler_ = RowAssembler(2, {.period = 1s});
  for (int now = 0; now <= 1800; now += 60) run(now, now + 1);
  flush();
  EXPECT_THAT(times_, SizeIs(1801));
  EXPECT_EQ(assembler_.status().better_period, 60s);
}

TEST_F(Assembly, BadQualityMakesThatTagAloneMissingUntilItsNextGoodValue) {
  assembler_ = RowAssembler(2, {.period = 1s});
  send("a", 9, {{0, 0, 1}, {1, 0, 2}, {1, 1, missing}, {1, 3, 4}});
  flush();
  EXPECT_THAT(rows_[2], ElementsAre(1, IsNan()));
  EXPECT_THAT(rows_[3], ElementsAre(1, 4));
}

TEST_F(Assembly, ASilentTagIsUnchangedButASourceThatIsGoneIsMissing) {
  send("b", 0, {{1, 0, 7}});
  run(0, 5000);
  assembler_.take(SourceGone{"b", ns(5000)}, sink_);
  run(5000, 5100);
  send("b", 5100, {{0, 5100, 5100}});
  flush();
  EXPECT_EQ(rows_[4999][1], 7);
  EXPECT_THAT(rows_[5001][1], IsNan());
  EXPECT_EQ(rows_[5100][1], 7) << "a source that only lost its line has its values back";
}

TEST_F(Assembly, ALineThatIsBackWithinTheWaitLeavesNoHoleButADeathVoidsTheValues) {
  send("node/device", 0, {{1, 0, 7}});
  run(0, 20);
  assembler_.take(SourceGone{"node", ns(20)}, sink_);
  run(20, 25);
  send("node/device", 25, {{1, 25, 8}});
  run(25, 40);
  assembler_.take(SourceGone{"node", ns(40), true}, sink_);
  run(40, 45);
  send("node/device", 45, {{0, 45, 45}});
  flush();
  EXPECT_EQ(rows_[23][1], 7);
  EXPECT_EQ(rows_[39][1], 8);
  EXPECT_THAT(rows_[45][1], IsNan());
}

TEST_F(Assembly, ASourceWithoutAConnectionIsGoneAfterLongSilence) {
  send("telegraf", 0, {{1, 0, 7}});
  run(0, 1000);
  EXPECT_EQ(rows_[890][1], 7);
  EXPECT_THAT(rows_[910][1], IsNan());
}

TEST_F(Assembly, TimeInWhichSendersCouldNotSendClosesNoRow) {
  run(0, 10);
  assembler_.take(Tick{ns(10), Tick::Kind::restarted}, sink_);
  tick(500);
  send("b", 501, {{1, 5, 7}});
  flush();
  EXPECT_THAT(rows_[5], ElementsAre(5, 7));
}

TEST_F(Assembly, ScansAtAnyPaceGiveARowEachWithNoSetting) {
  for (const double pace : {0.01, 0.25, 7.0, 300.0, 600.0, 3600.0, day}) {
    assembler_ = RowAssembler(2, {});
    times_.clear();
    Random random(1);
    for (int scan = 0; scan < 600; ++scan) {
      const double time = (scan + 0.3 + (0.1 * random.uniform())) * pace;
      send("a", time, {{0, time, 1.0 * scan}, {1, time, -1.0 * scan}});
      tick(time + std::min(pace / 2, 20.0));
    }
    EXPECT_GE(times_.size(), pace > 60 ? 599 : 0) << "a slow scan's vector does not wait for the next scan";
    flush();
    EXPECT_THAT(times_, SizeIs(600)) << pace;
    EXPECT_EQ(assembler_.status().period, std::chrono::nanoseconds(std::llround(pace * 1e9)));
    EXPECT_EQ(assembler_.status().sources[0].in_rows(), 1200);
  }
}

TEST_F(Assembly, TheFirstScanIsARowHoweverFarTheNextIs) {
  assembler_ = RowAssembler(2, {.period = 1s});
  send("a", 1200, {{0, 0, 1}, {1, 0, 2}, {0, 600, 3}, {1, 600, 4}, {0, 1200, 5}, {1, 1200, 6}});
  flush();
  EXPECT_THAT(times_, ElementsAre(0, 600, 1200));
}

TEST_F(Assembly, AutoKeepsThePeriodThatAStreamHas) {
  assembler_ = RowAssembler(2, {.period = 2s});
  assembler_.retune({});
  run(0, 50);
  EXPECT_EQ(assembler_.status().period, 2s);
}

TEST_F(Assembly, AReadingThatALaterOneReplacesIsCountedAndKeptUnlessThePeriodWasSet) {
  for (const bool is_set : {false, true}) {
    assembler_ = RowAssembler(2, {.period = is_set ? 1s : 0s});
    run(0, 20);
    send("a", 20.9, {{0, 20.6, 8}, {0, 20.1, 7}, {0, 20.6, 8}});
    flush();
    const SourceStatus source = assembler_.status().sources[0];
    EXPECT_EQ(rows_[20][0], 8);
    EXPECT_EQ(source.in_rows(), 21);
    EXPECT_EQ(source.repeated, 1);
    EXPECT_EQ(is_set ? source.thinned : counted(0, Lateness::superseded), 1);
    EXPECT_THAT(exported_, ElementsAre(7));
  }
}

TEST_F(Assembly, AfterARestartAnHoursBacklogsMayComeFiveMinutesApart) {
  const auto both = [&](const char* source, std::uint32_t tag, double now, int from, int to) {
    std::vector<Change> changes;
    for (int time = from; time < to; ++time) changes.push_back({tag, 1.0 * time, 1.0 * time});
    send(source, now, changes);
  };
  both("a", 0, 9, 0, 10);
  both("b", 1, 9, 0, 10);
  assembler_.take(Tick{ns(3600), Tick::Kind::restarted}, sink_);
  both("a", 0, 3600, 10, 3600);
  for (int now = 3600; now < 3900; ++now) tick(now), run(now, now + 1);
  both("b", 1, 3900, 10, 3900);
  tick(3920);
  EXPECT_THAT(times_, SizeIs(3900));
  for (const auto& [time, row] : rows_) ASSERT_THAT(row, ElementsAre(time, time));
}

TEST_F(Assembly, RowsWaitForASourceThatNeverReturnsOnlyOnce) {
  send("b", 0, {{1, 0, 7}});
  run(0, 10);
  assembler_.take(Tick{ns(10), Tick::Kind::restarted}, sink_);
  for (int now = 10; now < 400; ++now) {
    tick(now), run(now, now + 1);
    if (now == 300) {
      EXPECT_EQ(assembler_.status().awaited, "b");
    }
  }
  EXPECT_THAT(times_, SizeIs(384));
  EXPECT_THAT(rows_[100], ElementsAre(100, IsNan()));
}

TEST_F(Assembly, ASourceThatIsAlwaysLateOrHasSteppedBackIsInNoCurrentRow) {
  for (const int from : {0, 50}) {
    assembler_ = RowAssembler(2, {});
    run(-100, 0);
    for (int now = 0; now < 200; ++now) {
      run(now, now + 1);
      send("b", now, {{1, now < from ? now : now - (from == 0 ? 600.0 : 3600.0), 1.0 * now}});
    }
    flush();
    for (int time = -100; time < 200; ++time)
      ASSERT_EQ(std::isnan(rows_[time][1]), time < 0 || time >= from) << time;
    EXPECT_EQ(counted(1, Lateness::late), 200 - from);
    EXPECT_TRUE(assembler_.status().sources[1].is_late);
    EXPECT_EQ(assembler_.status().clock_steps, 0);
  }
}

TEST_F(Assembly, ALateDeviceBehindATimelySourceIsInNoCurrentRow) {
  run(-100, 0);
  for (int now = 0; now < 100; ++now)
    send("a", now, {{0, 1.0 * now, 1.0 * now}, {1, now - 600.0, 1.0 * now}});
  flush();
  for (int time = 0; time < 100; ++time) ASSERT_THAT(rows_[time], ElementsAre(time, IsNan()));
}

TEST_F(Assembly, AfterOneLateChangeAQuietSourceCountsAgain) {
  send("b", 0, {{1, 0, 7}});
  run(0, 100);
  send("b", 100, {{1, 70, 8}});
  run(100, 200);
  EXPECT_THAT(rows_[90][1], IsNan());
  EXPECT_EQ(rows_[101][1], 8);
}

TEST_F(Assembly, SecondsSentAsNanosecondsMakeNoRowAndAreToldAtOnce) {
  Readings readings{"a", true, ns(0)};
  readings.add(0, start_ns / second, 1);
  assembler_.take(readings, sink_);
  EXPECT_EQ(assembler_.status().sources[0].unit_ns, second);
  EXPECT_EQ(counted(0, Lateness::clock_behind), 1);
  flush();
  EXPECT_THAT(times_, SizeIs(0));
}

TEST_F(Assembly, ATagThatAPollingSourceLeavesOutIsMissingUntilItIsBack) {
  for (int now = 0; now < 600; now += 10) {
    send("telegraf", now, {{0, 1.0 * now, 5}});
    if (now < 200 || now >= 400) send("telegraf", now, {{1, 1.0 * now, 1.0 * now}});
  }
  flush();
  for (int time = 0; time < 600; time += 10)
    ASSERT_EQ(std::isnan(rows_[time][1]), time >= 200 && time < 400) << time;
}

TEST_F(Assembly, ASlowTagOfAPollingSourceHoldsBetweenItsScans) {
  for (int now = 0; now < 600; ++now) {
    send("telegraf", now, {{0, 1.0 * now, 5}});
    if (now % 60 == 0) send("telegraf", now, {{1, 1.0 * now, 1.0 * now}});
  }
  flush();
  for (int time = 0; time < 600; ++time) ASSERT_EQ(rows_[time][1], time - (time % 60));
}

TEST_F(Assembly, StoredAndRetainedReadingsSayNothingAboutNow) {
  send("b", 0, {{1, 0, 7}});
  run(0, 100);
  for (const auto& [kind, time] :
       {std::pair(Readings::Kind::historical, 20.0), {Readings::Kind::retained, 100.0}}) {
    Readings readings{.source = "b", .arrival_ns = ns(100), .kind = kind};
    readings.add(1, ns(time), 99);
    assembler_.take(readings, sink_);
  }
  run(100, 130);
  flush();
  for (const auto& [time, row] : rows_) ASSERT_EQ(row[1], 7) << time;
  EXPECT_EQ(counted(0, Lateness::late), 1);
  EXPECT_EQ(assembler_.status().sources[0].repeated, 1);
}

TEST_F(Assembly, ABounceOrABirthJustBeforeAScanSetsNoPeriod) {
  send("a", 0, {{0, 0, -1}, {1, 0, 0}});
  send("a", 0.1, {{0, 0.04, 0}, {1, 0.012, 1}, {1, 0.024, 0}});
  for (int now = 10; now <= 600; now += 10) send("a", now + 0.1, {{0, now + 0.04, 1.0 * now}});
  flush();
  EXPECT_EQ(assembler_.status().period, 10s);
  EXPECT_THAT(times_, SizeIs(61));
}

TEST_F(Assembly, AFewSparseChangesSetNoPeriod) {
  for (const double now : {0, 700, 1900, 6000, 9000, 18'000}) send("b", now, {{1, now, now}});
  tick(18'050);
  run(18'100, 18'200);
  EXPECT_EQ(assembler_.status().period, 1s);
}

TEST_F(Assembly, ScansThatJitterAcrossTheWholeSecondKeepARowEach) {
  Random random(1);
  for (int now = 1; now <= 90; ++now)
    send("a", now + 0.1, {{0, now - 0.02 + (0.04 * random.uniform()), 1.0 * now}});
  flush();
  EXPECT_THAT(times_, SizeIs(90));
  for (const auto& [time, row] : rows_) EXPECT_EQ(row[0], time);
}

TEST_F(Assembly, HistoryThatEndsInTheFutureMakesNoLiveReadingLate) {
  assembler_.follow_row_at(ns(7200));
  run(0, 60);
  flush();
  EXPECT_THAT(times_, SizeIs(60));
  EXPECT_EQ(assembler_.status().clock_steps, 1);
}

TEST_F(Assembly, ARowOfSlowHistorysPeriodStaysOpenForAFasterGateway) {
  for (int hour = -10; hour < 0; ++hour)
    send("file", 0, {{0, 3600.0 * hour, 1.0 * hour}, {1, 3600.0 * hour, 2}});
  assembler_.take(Flush{"file"}, sink_);
  for (int now = 0; now < 7200; now += 20) {
    send("a", now, {{0, 1.0 * now, 1.0 * now}, {1, 1.0 * now, 2}});
    tick(now + 19);
  }
  EXPECT_EQ(counted(1, Lateness::late), 0);
  EXPECT_EQ(rows_[0][0], 3580);
}

TEST_F(Assembly, AResendLeavesAQuietSourceInTheRowsAfterIt) {
  for (const double now : {0, 1, 3}) send("b", now, {{1, now, now}});
  run(3, 30);
  for (const double time : {0, 1, 3}) send("b", 30 + (time / 100), {{1, time, time}});
  run(31, 100);
  EXPECT_FALSE(assembler_.status().sources[0].is_late);
  EXPECT_THAT(rows_[60], ElementsAre(60, 3));
}

TEST_F(Assembly, OfAPollingSourceASetpointHoldsAndATagThatFailsEarlyDoesNot) {
  assembler_ = RowAssembler(3, {});
  for (int scan = 0; scan < 60; ++scan) {
    const double now = scan;
    send("a", now, {{0, now, 1}});
    if (now == 0 || now == 4 || now == 8) send("a", now, {{1, now, now}});
    if (now < 2) send("a", now, {{2, now, now}});
  }
  EXPECT_THAT(rows_[30], ElementsAre(1, 8, IsNan()));
}

TEST_F(Assembly, ASourceWhoseBatchesAreLateInPartShowsNoOldValues) {
  for (int now = 0; now < 200; ++now) {
    run(now, now + 1);
    std::vector<Change> batch;
    for (int time = now - 20; now % 20 == 0 && time >= 0 && time < now; ++time)
      batch.push_back({1, 1.0 * time, 1.0 * time});
    if (!batch.empty()) send("telegraf", now + 0.5, batch);
  }
  for (int time = 80; time < 160; ++time) EXPECT_THAT(rows_[time][1], testing::AnyOf(time, IsNan())) << time;
  EXPECT_EQ(rows_[155][1], 155);
}

TEST_F(Assembly, WhenTheWaitForASourceEndsAHeldSenderMayFinishItsScan) {
  assembler_ = RowAssembler(3, {.period = 1s});
  send("quiet", 0, {{2, -3600, 1}});
  for (int time = -3600; time < -3000; ++time) send("a", 0, {{0, 1.0 * time, 1.0 * time}});
  int now = 0;
  while (assembler_.status().awaited) tick(++now);
  tick(now + 9);
  send("a", now + 10, {{1, -3001, 7}});
  flush();
  EXPECT_THAT(rows_[-3001], ElementsAre(-3001, 7, 1));
}

TEST_F(Assembly, AClockThatIsSetRightTakesBackItsReadingsOfTheFuture) {
  run(0, 60, 20.5);
  for (int now = 60; now < 100; ++now) send("a", now, {{0, 1.0 * now, -1.0 * now}});
  flush();
  for (int time = 60; time < 100; ++time) EXPECT_EQ(rows_[time][0], -time);
  EXPECT_EQ(counted(0, Lateness::clock_ahead), 20);
}

TEST_F(Assembly, AQuietSourceDoesNotKeepRowsFromFollowingTheDaemonsClockBack) {
  send("b", 3600, {{1, 3600, 5}});
  run(3600, 3660);
  run(60, 120);
  EXPECT_EQ(assembler_.status().clock_steps, 1);
  EXPECT_THAT(rows_[90], ElementsAre(90, 5));
}

TEST_F(Assembly, AFlushLeavesOpenTheRowsAfterItsSourcesOwn) {
  run(0, 10);
  send("file", 10, {{1, 5, 1}});
  assembler_.take(Flush{"file"}, sink_);
  EXPECT_THAT(times_, SizeIs(6));
  send("b", 10, {{1, 8, 2}});
  flush();
  EXPECT_THAT(rows_[8], ElementsAre(8, 2));
}

}  // namespace
}  // namespace mife
