// Seeded sites with several sources, against a trivial model of RowAssembler's three rules.

#include <gtest/gtest.h>

#include <deque>
#include <set>

#include "core/assembly/row_assembler.h"
#include "core/support/random.h"
#include "daemon/store/codec.h"

namespace mife {
namespace {

class Site {
 public:
  explicit Site(std::uint64_t seed)
      : random_(seed),
        period_(std::array{ns_per_second / 100, ns_per_second, 60 * ns_per_second,
                           3600 * ns_per_second}[seed % 4]),
        end_(begin + std::max(1500 * ns_per_second, 60 * period_)) {
    for (std::uint32_t index = 0; index < sources; ++index) {
      const std::int64_t pace = period_ * (index == 0 ? 1 : 1 + below(4));
      const auto fault = index == sources - 1 ? static_cast<Fault>(seed / 4 % 4) : Fault::none;
      gateways_.push_back({index, pace, below(12 * ns_per_second), fault,
                           begin + ((end_ - begin) / 4) + below((end_ - begin) / 4)});
    }
  }

  void run() {
    const std::int64_t restart = begin + (30 * ns_per_second) + below((end_ - begin) / 8);
    const std::int64_t full_disk = end_ - (200 * ns_per_second) - below((end_ - begin) / 8);
    for (now_ = begin; now_ < end_ + (20 * ns_per_second); now_ += ns_per_second) {
      if (now_ <= restart && restart < now_ + ns_per_second) restart_after(below(400 * ns_per_second));
      if (now_ <= full_disk && full_disk < now_ + ns_per_second) hold_back_for(below(100) * ns_per_second);
      for (Gateway& gateway : gateways_) send(gateway);
      assembler_.take(Tick{now_}, sink_);
    }
    assembler_.take(Flush{}, sink_);
  }

  void check() const {
    const AssemblyStatus status = assembler_.status();
    ASSERT_TRUE(is_in_order_);
    ASSERT_EQ(status.period, std::chrono::nanoseconds(period_));
    for (const SourceStatus& source : status.sources) {
      const Gateway& gateway = gateways_[std::stoul(source.name)];
      std::uint64_t in_rows = 0;
      for (const auto& [time, value] : gateway.sent) {
        const auto row = rows_.find(time - (time % period_));
        const bool is_in_row = row != rows_.end() && row->second[gateway.tag] == value;
        ASSERT_NE(is_in_row, late_.contains(value))
            << "rule 1: source " << source.name << " at " << time - begin;
        ASSERT_TRUE(is_in_row || gateway.is_faulty_at(static_cast<std::int64_t>(value) * 1000))
            << "rule 3: source " << source.name << " at " << time - begin;
        in_rows += is_in_row ? 1 : 0;
      }
      EXPECT_EQ(source.readings, gateway.sent.size());
      EXPECT_EQ(source.in_rows(), in_rows);
      EXPECT_EQ(source.waiting, 0);
      check_values_of(gateway);
    }
  }

 private:
  static constexpr std::int64_t begin = 1'767'225'600 * ns_per_second;
  static constexpr std::uint32_t sources = 3;

  enum class Fault : std::uint8_t { none, lags, steps_back, dies };

  // A reading's value is the true time of its scan in microseconds, and the tag's number.
  struct Gateway {
    std::uint32_t tag;
    std::int64_t pace;
    std::int64_t delay;
    Fault fault;
    std::int64_t fault_at;
    std::int64_t next_scan = begin;
    std::int64_t away_until = 0;
    bool is_dead = false;
    std::vector<std::pair<std::int64_t, double>> sent;

    bool is_faulty_at(std::int64_t time) const { return fault != Fault::none && time >= fault_at; }
    double value_at(std::int64_t scan) const {
      const std::int64_t microseconds = scan / 1000;
      return static_cast<double>(microseconds + tag);
    }
  };

  std::int64_t below(std::int64_t most) {
    return static_cast<std::int64_t>(random_.uniform() * static_cast<double>(most));
  }

  void send(Gateway& gateway) {
    if (now_ < gateway.away_until || gateway.is_dead) return;
    Readings readings{std::to_string(gateway.tag), false, now_};
    for (std::int64_t& scan = gateway.next_scan; scan < end_ && scan + gateway.delay <= now_;
         scan += gateway.pace) {
      const Fault fault = gateway.is_faulty_at(scan) ? gateway.fault : Fault::none;
      if (fault == Fault::dies ||
          (fault == Fault::lags && scan + (600 * ns_per_second) + (2 * period_) > now_))
        break;
      const std::int64_t time = scan - (fault == Fault::steps_back ? 2 * (end_ - begin) : 0);
      readings.add(gateway.tag, time, gateway.sent.emplace_back(time, gateway.value_at(scan)).second);
    }
    if (readings.size() > 0) assembler_.take(readings, sink_);
    gateway.is_dead = gateway.fault == Fault::dies && gateway.next_scan >= gateway.fault_at;
    if (gateway.is_dead) assembler_.take(SourceGone{readings.source, now_, true}, sink_);
  }

  void restart_after(std::int64_t downtime) {
    std::string stored;
    for (const Piece& piece : encode([&](Fields& field) { assembler_.store(field); })) stored += piece.bytes;
    assembler_ = RowAssembler(0, {});
    decode([&](Fields& field) { assembler_.store(field); }, StoredBytes::of(stored));
    now_ += downtime / ns_per_second * ns_per_second;
    assembler_.take(Tick{now_, Tick::Kind::restarted}, sink_);
    for (Gateway& gateway : gateways_) gateway.away_until = now_ + below(300 * ns_per_second);
  }

  // One request that was already on its way comes in the middle.
  void hold_back_for(std::int64_t time) {
    assembler_.take(Tick{now_, Tick::Kind::paused}, sink_);
    now_ += time / 2 / ns_per_second * ns_per_second;
    send(gateways_[0]);
    now_ += time / 2 / ns_per_second * ns_per_second;
  }

  // Rule 2. A fault is known from the source's second faulty message on, or for one that lags from its first.
  void check_values_of(const Gateway& gateway) const {
    const std::int64_t unknown_for = gateway.fault == Fault::lags ? (620 * ns_per_second) + (2 * period_) : 0;
    for (const auto& [time, row] : rows_) {
      const double truth = gateway.value_at(time - ((time - begin) % gateway.pace));
      if (!gateway.is_faulty_at(time)) {
        ASSERT_TRUE(row[gateway.tag] == truth ||
                    (std::isnan(row[gateway.tag]) && (time - begin) % gateway.pace != 0))
            << "source " << gateway.tag << " at " << time - begin;
      } else if (time > gateway.fault_at + unknown_for + (2 * gateway.pace) + (2 * ns_per_second)) {
        ASSERT_TRUE(std::isnan(row[gateway.tag]) || row[gateway.tag] == truth)
            << "rule 2 at " << time - begin;
      }
    }
  }

  Random random_;
  std::int64_t period_;
  std::int64_t end_;
  std::int64_t now_ = 0;
  std::vector<Gateway> gateways_;
  RowAssembler assembler_{sources, {}};
  std::map<std::int64_t, std::vector<double>> rows_;
  std::set<double> late_;
  bool is_in_order_ = true;
  RowAssembler::Sink sink_{
      [this](RowBatch&& batch) {
        for (std::size_t row = 0; row < batch.size(); ++row) {
          is_in_order_ = is_in_order_ && (rows_.empty() || batch.time_ns[row] > rows_.rbegin()->first);
          rows_[batch.time_ns[row]] = {batch.view().row(row).begin(), batch.view().row(row).end()};
        }
      },
      [this](const SourceStatus&, const OpenRows::Reading& reading, Lateness) {
        late_.insert(reading.value);
      }};
};

TEST(SimulatedSites, KeepTheThreeRulesAtAnyPaceThroughRestartsHoldsAndFaultyClocks) {
  const char* more = std::getenv("MIFE_SITES");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  for (std::uint64_t seed = 0; seed < (more != nullptr ? std::stoul(more) : 32) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Site site(seed);
    site.run();
    site.check();
  }
}

}  // namespace
}  // namespace mife
