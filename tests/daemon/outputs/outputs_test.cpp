#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <future>

#include "daemon/outputs/back_off.h"
#include "daemon/outputs/delivery_thread.h"
#include "daemon/outputs/http_forms.h"
#include "daemon/outputs/influx/influx_lines.h"
#include "daemon/outputs/mqtt/mqtt_messages.h"
#include "daemon/outputs/webhook/webhook_destination.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

// Rows 10 to 12, of which the first two have one time, and the second raises an alarm.
VectorBatch batch_with_alarm(const std::string& tag = "Flow") {
  return {.first_row = 10,
          .model = 3,
          .epoch = 7,
          .width = 2,
          .time_ns = {1'000'000'000, 1'000'000'000, 2'000'000'000},
          .values = {0.1F, -2, 3, 4e-9F, 5, 6},
          .coverage = {1, 0.5F, 1},
          .residual = {0.25F, INFINITY, 1},
          .score = {0.5F, 2, 3},
          .in_alarm = {0, 1, 1},
          .alarms = {{.start = {11, 1'000'000'000},
                      .peak_score = 2,
                      .tags = {{.name = tag, .share = 0.75, .actual = NAN, .expected = 8}},
                      .raised_row = 11}}};
}

OutputMessages influx_lines_of(const VectorBatch& batch, OutputSettings::Send send = {}, TimeRun run = {}) {
  OutputMessages lines;
  add_influx_lines({.send = send}, "s", batch, run, lines);
  return lines;
}

TEST(InfluxLines, HoldEachFiniteFigureAndKeepRowsWithOneTimeApart) {
  const OutputMessages lines = influx_lines_of(batch_with_alarm(), {}, {1'000'000'000, 5});
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(lines[0].body,
            "mife,epoch=7,stream=s row=10i,model=3i,z1=0.1,z2=-2,coverage=1,residual=0.25,score=0.5,alarm=0i "
            "1000000005\n");
  EXPECT_EQ(
      lines[1].body,
      "mife,epoch=7,stream=s row=11i,model=3i,z1=3,z2=4e-09,coverage=0.5,score=2,alarm=1i 1000000006\n");
  EXPECT_THAT(lines[3].body, testing::EndsWith(" 2000000000\n"));
}

TEST(InfluxLines, KeepAnyNameWithinItsField) {
  const OutputMessages lines = influx_lines_of(batch_with_alarm("a, \"b\"=\n\xff\\"), {false, false, true});
  ASSERT_EQ(lines.size(), 1);
  EXPECT_THAT(lines[0].body, testing::StartsWith(R"(mife_alarms,id=11,stream=s active=1i,state="active",)"));
  EXPECT_THAT(lines[0].body, testing::EndsWith(R"(,tag="a, \"b\"=\\n�\\",share=0.75,expected=8 1000000000)"
                                               "\n"));
  EXPECT_EQ(std::ranges::count(lines[0].body, '\n'), 1);
}

TEST(InfluxLines, AreNoneForScoresThatAreNotThereYet) {
  VectorBatch batch = batch_with_alarm();
  batch.score.clear();
  batch.in_alarm.clear();
  EXPECT_THAT(influx_lines_of(batch, {false, true, false}), testing::IsEmpty());
}

TEST(MqttMessages, AreJsonOnATopicForEachKind) {
  OutputMessages messages;
  add_mqtt_messages({.topic = "{kind}/of/{stream}"}, "s", batch_with_alarm("+/#\n"), messages);
  ASSERT_EQ(messages.size(), 7);
  const std::string head = R"({"stream":"s","row":11,"time":"1970-01-01T00:00:01Z",)";
  EXPECT_EQ(
      messages[2],
      (OutputMessage{11, head + R"("epoch":"7","model":3,"vector":[3,4e-09],"coverage":0.5,"residual":null})",
                     "vectors/of/s"}));
  EXPECT_EQ(messages[3], (OutputMessage{11, head + R"("score":2,"alarm":1})", "scores/of/s"}));
  EXPECT_EQ(messages[4].key, "alarms/of/s");
  EXPECT_THAT(messages[4].body, testing::HasSubstr(R"("tag":"+/#\n")"));
}

TEST(WebhookMessages, AreOneForEachEndOfAnAlarmWithAKeyOfItsOwn) {
  VectorBatch batch = batch_with_alarm("a\r\n\"b\"");
  batch.alarms.push_back(batch.alarms.front());
  batch.alarms.back().end = {12, 2'000'000'000};
  batch.alarms.back().state = Alarm::State::passed;
  OutputMessages messages;
  make_webhook_destination({})->encode("s", batch, {}, messages);
  using testing::FieldsAre;
  const auto names_the_tag = testing::HasSubstr(R"("tag":"a\r\n\"b\"")");
  EXPECT_THAT(messages, testing::ElementsAre(FieldsAre(11, names_the_tag, R"("s/7/11/active")"),
                                             FieldsAre(12, names_the_tag, R"("s/7/11/passed")")));
}

// It takes `room` lines, one at a time, and then rejects the next.
struct FillingPeer : Destination {
  std::size_t room = 0;
  OutputMessages taken;
  std::atomic<int> hang_ups = 0;

  void encode(const std::string& stream, const VectorBatch& batch, TimeRun run,
              OutputMessages& lines) const override {
    add_influx_lines({}, stream, batch, run, lines);
  }
  Receipt send(std::span<const OutputMessage> messages, const std::stop_token& /*stop*/) override {
    if (room == 0) return {.problem = "full", .is_rejection = true};
    --room;
    taken.push_back(messages.front());
    return {.done = 1};
  }
  void hang_up() override { ++hang_ups; }
};

DeliveryReport resume_delivery(const DeliveryReport& last, FillingPeer& peer, bool gives_up = false) {
  const Chunk rest = chunk_from(chunks_of(batch_with_alarm()).at(0), last.position.row);
  return deliver({"s", {rest}, last.position, last.done_in_row, gives_up}, peer, {});
}

TEST(Delivery, BringsTheSameMessagesWhereverItIsCutOff) {
  for (std::size_t room = 0; room < 4; ++room) {
    FillingPeer peer;
    peer.room = room;
    const DeliveryReport cut = resume_delivery({.position = {.row = 10}}, peer);
    EXPECT_EQ(cut.problem, "full");
    EXPECT_EQ(cut.position.row, influx_lines_of(batch_with_alarm())[room].row);
    peer.room = 4;
    EXPECT_EQ(resume_delivery(cut, peer).position.row, 13);
    EXPECT_EQ(peer.taken, influx_lines_of(batch_with_alarm()));
  }
}

TEST(Delivery, EndsWithItsTurnButNotBeforeItsFirstReceipt) {
  FillingPeer peer;
  peer.room = 4;
  const DeliveryReport report =
      deliver({"s", chunks_of(batch_with_alarm()), {.row = 10}, 0, false, Clock::now()}, peer, {});
  EXPECT_EQ(report.position.row, 11);
  EXPECT_EQ(report.problem, "");
}

TEST(Delivery, GivesUpOnOneMessageAtATime) {
  FillingPeer peer;
  const DeliveryReport report = resume_delivery({.position = {.row = 10}}, peer, true);
  EXPECT_EQ(report.position.row, 11);
  EXPECT_EQ(report.position.rejected, 1);
  EXPECT_EQ(report.sent, 0);
}

TEST(Delivery, CountsAGapAsLostUnlessItLiesBeforeTheOutputsStart) {
  for (const bool seeks_oldest : {false, true}) {
    FillingPeer peer;
    peer.room = 4;
    const std::vector<Chunk> chunks{{0, 10}, chunks_of(batch_with_alarm()).at(0), {13, 15}};
    const OutputPosition position = deliver({"s", chunks, {.seeks_oldest = seeks_oldest}}, peer, {}).position;
    EXPECT_EQ(position.row, 15);
    EXPECT_EQ(position.lost_rows, seeks_oldest ? 2 : 12);
  }
}

TEST(DeliveryThread, ClosesAConnectionOnWhichItsDeliveriesSendNothing) {
  auto owned = std::make_unique<FillingPeer>();
  const FillingPeer& peer = *owned;
  std::promise<void> closed;
  const std::future<void> has_closed = closed.get_future();
  // Each report starts the next delivery, so the thread never waits.
  std::optional<DeliveryThread> thread;
  const auto go_on = [&](const DeliveryReport& /*report*/) {
    peer.hang_ups > 0 ? closed.set_value() : thread->start({"s"});
  };
  thread.emplace(std::move(owned), DeliveryThread::Handlers{go_on, [] {}}, 10ms);
  thread->start({"s"});
  EXPECT_EQ(has_closed.wait_for(1min), std::future_status::ready);
}

TEST(BackOff, DoublesUpToItsLimitAndHeedsThePeerWithinReason) {
  BackOff back_off;
  const Clock::time_point now = Clock::now();
  for (const auto pause : {100ms, 200ms, 400ms, 800ms, 1600ms, 3200ms, 6400ms, 10000ms, 10000ms})
    EXPECT_EQ(back_off.fail(now), pause);
  EXPECT_EQ(back_off.fail(now, 24h), 15min);
  EXPECT_FALSE(back_off.is_over(now + 14min));
  back_off.reset();
  EXPECT_TRUE(back_off.is_over(now));
  EXPECT_EQ(back_off.fail(now, 3s), 3s);
}

TEST(RetryAfter, IsSecondsOrADate) {
  EXPECT_EQ(parse_retry_after("120", 0), 2min);
  EXPECT_EQ(parse_retry_after("Thu, 01 Jan 1970 00:01:00 GMT", 10'000'000'000), 50s);
  for (const char* useless : {"", "-5", "soon", "Wed, 31 Dec 1969 23:00:00 GMT"})
    EXPECT_EQ(parse_retry_after(useless, 0), 0s);
}

}  // namespace
}  // namespace mife
