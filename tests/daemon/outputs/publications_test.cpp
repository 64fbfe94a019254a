#include "daemon/outputs/native/publications.h"

#include <gmock/gmock.h>

#include <map>

#include "core/support/random.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

namespace mife {
namespace {

// A log in memory that can lose records, and counts its reads.
struct PatchyLog : Log {
  std::uint64_t end() const override { return records.empty() ? 0 : records.back().end(); }
  void append(std::span<const Record> more) override {
    records.insert(records.end(), more.begin(), more.end());
  }
  std::vector<Record> read(std::uint64_t position) override {
    ++reads;
    if (failure) failure();
    const auto first = std::ranges::upper_bound(records, position, {}, &Record::end);
    return {first, first + std::min<std::ptrdiff_t>(3, records.end() - first)};
  }
  void trim(std::uint64_t /*position*/) override {}
  void trim(Retention /*retention*/) override {}
  std::vector<Damage> take_damage() override { return {}; }

  std::vector<Record> records;
  std::size_t reads = 0;
  Task failure;
};

class FedStream {
 public:
  explicit FedStream(std::size_t recent_bytes = 1000) : feed_(std::make_shared<Feed>(7, recent_bytes)) {
    feed_->attach(&async_);
  }

  PatchyLog& log() { return *log_; }
  const Feed& feed() const { return *feed_; }
  std::size_t wakes() const { return wakes_; }

  void add(const std::vector<std::int64_t>& times, const std::vector<Alarm>& alarms = {}) {
    const std::vector<float> ones(times.size(), 1);
    const VectorBatch batch{feed_->next_row(),
                            1,
                            7,
                            false,
                            false,
                            1,
                            times,
                            ones,
                            ones,
                            ones,
                            ones,
                            std::vector<std::uint8_t>(times.size()),
                            alarms};
    for (const Chunk& chunk : chunks_of(batch)) feed_->append(chunk);
    async_.flush();
    run();
  }

  // Ten rows to a batch, each with ten times its number as its time.
  void add_steady(std::size_t batches, const std::vector<Alarm>& alarms = {}) {
    for (std::vector<std::int64_t> times(10); batches > 0; --batches) {
      for (std::size_t i = 0; i < times.size(); ++i) times[i] = 10 * (feed_->next_row() + i);
      add(times, alarms);
    }
  }

  std::unique_ptr<Publications> subscribe(std::optional<std::uint64_t> from_row,
                                          std::optional<std::int64_t> since_ns, bool only_alarms = false) {
    v1::Subscribe request;
    if (from_row) request.set_from_row(*from_row);
    if (since_ns) request.set_since_ns(*since_ns);
    request.set_only_alarms(only_alarms);
    return std::make_unique<Publications>(feed_, request, [this] { ++wakes_; });
  }

  // All that it gives until it waits for new rows, one line to a frame.
  std::vector<std::string> drain(Publications& publications) {
    std::vector<std::string> lines;
    for (bool goes_on = true; goes_on;) {
      const auto frames = publications.next();
      for (const Piece& frame : frames.value_or(std::vector<Piece>())) lines.push_back(line_of(frame.bytes));
      goes_on = run() || frames;
    }
    return lines;
  }

  // The row at which a subscription starts, unless it is yet to come.
  std::optional<std::uint64_t> seek(std::int64_t since_ns) {
    TimeSeek seek(feed_, 0, since_ns, [] {});
    do {
      if (seek.advance()) return seek.row();
    } while (run());
    return std::nullopt;
  }

  bool run() {
    const bool had_tasks = !tasks_.empty();
    for (; !tasks_.empty(); tasks_.pop_front()) tasks_.front()();
    return had_tasks;
  }

  static std::string line_of(std::string_view frame) {
    v1::Publication got;
    parse_message(body_of(frame), got);
    if (got.has_vectors()) return "vectors " + std::to_string(got.vectors().first_row());
    if (got.has_gap()) return "gap to " + std::to_string(got.gap().first_row() + got.gap().rows());
    if (got.has_alarm())
      return (got.alarm().has_end() ? "ended " : "raised ") + std::to_string(got.alarm().start().row());
    if (!got.heartbeat().has_from_row()) return "heartbeat";
    return (got.heartbeat().is_seeking() ? "seeking from " : "from ") +
           std::to_string(got.heartbeat().from_row());
  }

 private:
  std::unique_ptr<Log> make_log() {
    auto log = std::make_unique<PatchyLog>();
    log_ = log.get();
    return log;
  }

  std::deque<Task> tasks_;
  Executor later_ = [this](Task task) { tasks_.push_back(std::move(task)); };
  PatchyLog* log_ = nullptr;
  AsyncLog async_{make_log(), later_, later_, [] {}};
  std::shared_ptr<Feed> feed_;
  std::size_t wakes_ = 0;
};

// Returns the rows that are still kept, with their times.
std::map<std::uint64_t, std::int64_t> fill_at_random(FedStream& stream, Random& random,
                                                     double step_back_share) {
  const auto below = [&random](int limit) { return static_cast<int>(random.uniform() * limit); };
  std::map<std::uint64_t, std::int64_t> kept;
  std::int64_t time = 0;
  for (int batches = below(60); batches > 0; --batches) {
    std::vector<std::int64_t> times(1 + below(6));
    for (std::int64_t& one : times) {
      one = time += random.uniform() < step_back_share ? -below(40) : below(3);
      kept.emplace(kept.size(), one);
    }
    stream.add(times);
  }
  const std::uint64_t trimmed = below(40);
  const double lost_share = random.uniform() * random.uniform();
  std::erase_if(stream.log().records, [&](const Record& record) {
    const bool is_lost = record.position < stream.feed().recent().front().first_row &&
                         (record.position < trimmed || random.uniform() < lost_share);
    if (is_lost) kept.erase(kept.find(record.position), kept.lower_bound(record.end()));
    return is_lost;
  });
  return kept;
}

TEST(TimeSeek, FindsWhatReadingEveryKeptRowWould) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    FedStream stream;
    const auto kept = fill_at_random(stream, random, 0);
    for (std::int64_t since = -1; since < 240; since += 3) {
      const auto row = std::ranges::find_if(kept, [since](const auto& one) { return one.second >= since; });
      ASSERT_EQ(stream.seek(since), row == kept.end() ? std::nullopt : std::optional(row->first))
          << "seed " << seed << ", since " << since;
    }
    EXPECT_EQ(stream.feed().gaps(), 0);
  }
}

TEST(TimeSeek, FindsARowThatReachesTheTimeFromAnEarlierOneWhereTimesStepBack) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    FedStream stream;
    const auto kept = fill_at_random(stream, random, 0.04);
    for (std::int64_t since = -60; since < 100; since += 3) {
      const auto row = stream.seek(since);
      const auto place = row ? kept.find(*row) : kept.end();
      ASSERT_TRUE(!row || (place != kept.end() && place->second >= since)) << seed;
      ASSERT_TRUE(place == kept.begin() || std::prev(place)->second < since) << seed;
    }
  }
}

TEST(TimeSeek, ReadsLittleOfALongLogAndNothingForARecentTime) {
  FedStream stream;
  stream.add_steady(2048);
  for (const std::int64_t row : {0, 1, 777, 10240, 20000}) {
    stream.log().reads = 0;
    EXPECT_EQ(stream.seek(10 * row), row);
    EXPECT_LE(stream.log().reads, 12);
  }
  stream.log().reads = 0;
  EXPECT_EQ(stream.seek(204'785), 20479);
  EXPECT_EQ(stream.log().reads, 0);
}

TEST(TimeSeek, WaitsForAStoreThatIsAwayAndRefusesOneThatIsBroken) {
  FedStream stream;
  stream.add_steady(100);
  stream.log().failure = [&stream] {
    if (stream.log().reads < 3) throw StoreUnavailable("away");
  };
  const auto publications = stream.subscribe({}, 1230);
  std::vector<std::string> lines;
  for (int tick = 0; tick < 3 && lines.empty(); ++tick) lines = stream.drain(*publications);
  EXPECT_EQ(lines.at(0), "from 123");
  stream.log().failure = [] { throw std::runtime_error("broken"); };
  EXPECT_THROW(stream.seek(1230), ProtocolError);
}

TEST(Publications, WaitForATimeThatIsYetToCome) {
  FedStream stream;
  stream.add_steady(3);
  const auto publications = stream.subscribe({}, 455);
  EXPECT_EQ(FedStream::line_of(publications->heartbeat()), "seeking from 0");
  EXPECT_THAT(stream.drain(*publications), testing::ElementsAre("seeking from 30"));
  EXPECT_EQ(stream.feed().consumers(), 1);
  stream.add_steady(1);
  EXPECT_EQ(stream.wakes(), 1);
  EXPECT_THAT(stream.drain(*publications), testing::IsEmpty());
  stream.add_steady(2);
  EXPECT_THAT(stream.drain(*publications), testing::ElementsAre("from 46", "vectors 46", "vectors 50"));
  EXPECT_THAT(stream.drain(*stream.subscribe(55, 455)), testing::ElementsAre("from 55", "vectors 55"));
}

TEST(Publications, GiveEachAlarmOnceFromAnyRowOrTime) {
  const Alarm first{.start = {11}, .raised_row = 13};
  const Alarm later{.start = {980}, .raised_row = 985};
  Alarm ended = first;
  ended.end = {17};
  FedStream stream;
  stream.add_steady(100, {first, ended, later});
  const auto alarms = [&stream](std::optional<std::uint64_t> row, std::optional<std::int64_t> since_ns) {
    return stream.drain(*stream.subscribe(row, since_ns, true));
  };
  using testing::ElementsAre;
  EXPECT_THAT(alarms(13, {}), ElementsAre("raised 11", "ended 11", "raised 980", "from 1000"));
  EXPECT_THAT(alarms(14, {}), ElementsAre("ended 11", "raised 980", "from 1000"));
  EXPECT_THAT(alarms({}, 171), ElementsAre("from 18", "raised 980", "from 1000"));
  EXPECT_THAT(alarms(986, {}), ElementsAre("from 1000"));
  EXPECT_EQ(FedStream::line_of(stream.subscribe({}, {}, true)->heartbeat()), "from 1000");
  EXPECT_EQ(FedStream::line_of(stream.subscribe({}, {})->heartbeat()), "heartbeat");
  std::erase_if(stream.log().records, [](const Record& record) { return record.position < 50; });
  EXPECT_THAT(alarms(0, {}), ElementsAre("gap to 50", "raised 980", "from 1000"));
}

}  // namespace
}  // namespace mife
