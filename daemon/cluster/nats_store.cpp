#include "daemon/cluster/nats_store.h"

#include <array>
#include <future>
#include <utility>

namespace mife {
namespace {

constexpr std::array stream_logs{
    std::pair("definition", definition_version), std::pair("checkpoint", checkpoint_version),
    std::pair("journal", journal_version), std::pair("vectors", vector_log_version),
    std::pair("late", late_log_version)};

// The last record of a log.
class LogSnapshot : public Snapshot {
 public:
  explicit LogSnapshot(NatsLog log) : log_(std::move(log)), next_(log_.end()) {}

  // Into memory, since NATS takes far longer than the stream should wait.
  void draft(const std::function<void(const PieceSink&)>& write) override {
    draft_.clear();
    write([this](Piece piece) { draft_.push_back(std::move(piece)); });
  }

  void discard() override { draft_.clear(); }

  // Each try has a position of its own, or one that was stored late would pass for the next.
  void commit() override {
    const Record record{next_++, 1, std::exchange(draft_, {})};
    log_.append({&record, 1});
    log_.trim(record.position);
  }

  Loaded load(const Reader& read) override {
    if (log_.end() == 0) return {};
    const std::vector<Record> records = log_.read(log_.end() - 1);
    if (records.empty()) throw NatsError("NATS has lost a part of the stream's snapshot");
    read(StoredBytes::of(records.back().payload[0].bytes), records.back().version);
    return {.found = true, .is_outdated = records.back().version < log_.version()};
  }

 private:
  NatsLog log_;
  std::uint64_t next_;
  std::vector<Piece> draft_;
};

}  // namespace

void NatsStore::take(const std::string& stream, const std::shared_ptr<Term>& term) {
  // Side by side, since creating one waits for an election.
  std::array<std::future<NatsLog>, stream_logs.size()> fencing;
  for (std::size_t i = 0; i < stream_logs.size(); ++i)
    fencing[i] = std::async(std::launch::async, [&, i] {
      return NatsLog(nats_, stream, stream_logs[i].first, stream_logs[i].second, term);
    });
  // A stream that an earlier version stored lacks this one. It must not be made for one that has been
  // removed.
  auto outputs = std::async(term->is_stored ? std::launch::deferred : std::launch::async,
                            [&] { return NatsLog(nats_, stream, "outputs", outputs_version, term, true); });
  std::vector<NatsLog> logs;
  logs.reserve(stream_logs.size() + 1);
  std::string lack;
  for (auto& log : fencing) {
    try {
      logs.push_back(log.get());
    } catch (const NatsLacks& error) {
      lack = error.what();
    }
  }
  if (logs.empty()) throw NatsLacks(lack);
  if (!lack.empty()) throw NatsError(lack);
  logs.push_back(outputs.get());
  const std::scoped_lock lock(mutex_);
  fenced_[stream] = std::move(logs);
}

void NatsStore::let_go(const std::string& stream) {
  const std::scoped_lock lock(mutex_);
  fenced_.erase(stream);
}

StreamStore NatsStore::create(const std::string& stream, Retention /*vectors*/) {
  const std::scoped_lock lock(mutex_);
  const std::vector<NatsLog>& logs = fenced_.at(stream);
  return {.definition = std::make_unique<LogSnapshot>(logs[0]),
          .checkpoint = std::make_unique<LogSnapshot>(logs[1]),
          .journal = std::make_unique<NatsLog>(logs[2]),
          .vectors = std::make_unique<NatsLog>(logs[3]),
          .late = std::make_unique<NatsLog>(logs[4]),
          .outputs = std::make_unique<LogSnapshot>(logs[5]),
          .read_time_per_event = std::chrono::microseconds(100)};
}

}  // namespace mife
