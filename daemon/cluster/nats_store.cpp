#include "daemon/cluster/nats_store.h"

#include <array>
#include <future>

#include "daemon/stream/logs/chunk.h"
#include "proto/framing.h"

namespace mife {
namespace {

constexpr std::array parts{"definition", "checkpoint", "journal", "vectors", "late"};

// The last record of a log.
class LogSnapshot : public Snapshot {
 public:
  explicit LogSnapshot(NatsLog log) : log_(std::move(log)), next_(log_.end()) {}

  // Each try has a position of its own, or one that was stored late would pass for the next.
  void save(std::vector<Piece> pieces) override {
    const Record record{next_++, 1, std::move(pieces)};
    log_.append({&record, 1});
    log_.trim(record.position);
  }

  Loaded load(const std::function<void(Archive&)>& read) override {
    if (log_.end() == 0) return {};
    const std::vector<Record> records = log_.read(log_.end() - 1);
    if (records.empty()) throw NatsError("NATS has lost a part of the stream's snapshot");
    Archive archive(records.back().payload[0].bytes, records.back().version);
    read(archive);
    return {true};
  }

 private:
  NatsLog log_;
  std::uint64_t next_;
};

}  // namespace

void NatsStore::take(const std::string& stream, const std::shared_ptr<Term>& term) {
  // Side by side, since creating one waits for an election.
  std::array<std::future<NatsLog>, parts.size()> fencing;
  for (std::size_t i = 0; i < parts.size(); ++i)
    fencing[i] = std::async(std::launch::async, [&, i] { return NatsLog(nats_, stream, parts[i], term); });
  std::vector<NatsLog> logs;
  logs.reserve(parts.size());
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
          .read_time_per_event = std::chrono::microseconds(100),
          .broadcast = [this, subject = nats_.cluster_name() + ".vectors." + subject_token(stream)](
                           const Piece& frame) { broadcast(subject, frame); }};
}

std::string NatsStore::set_aside(const std::string& stream) {
  throw std::logic_error("stream " + stream + " cannot be set aside in NATS");
}

// As in all of core NATS, a message that cannot be sent now is dropped. Row numbers show its readers that.
void NatsStore::broadcast(const std::string& subject, const Piece& frame) {
  constexpr std::size_t most_unsent_bytes = std::size_t{32} << 20U;
  if (unsent_bytes_ > most_unsent_bytes) return;
  unsent_bytes_ += frame.bytes.size();
  broadcaster_.post([this, subject, frame] {
    unsent_bytes_ -= frame.bytes.size();
    try {
      const std::size_t max_bytes = nats_.max_message_bytes();
      if (frame.bytes.size() <= max_bytes) return nats_.publish(subject, body_of(frame.bytes));
      for (const Chunk& part : chunks_of(batch_of(Chunk{.frame = frame}), max_bytes))
        nats_.publish(subject, body_of(part.frame.bytes));
    } catch (const NatsError&) {
      return;
    }
  });
}

}  // namespace mife
