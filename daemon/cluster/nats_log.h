#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "daemon/cluster/nats.h"
#include "daemon/store/retention_clock.h"

namespace mife {

// One holder's right to write a stream's logs. A later holder has a higher number.
struct Term {
  std::uint64_t number = 0;
  bool is_stored = false;  // The logs are known to exist.
  std::atomic<bool> is_over = false;
};

// A log as a JetStream stream of its own. Records are stored in groups, each in as many messages as it needs.
//
// Every message is published on condition that it follows the writer's last one. A new holder first adds an
// empty message, so nothing that a former holder sends afterwards can be stored.
class NatsLog : public Log {
 public:
  // Fences the stream, and throws if a later holder has done so. It creates an absent one if the term's logs
  // are not known to exist, or if it `may_create`.
  NatsLog(Nats& nats, const std::string& stream, const std::string& part, std::uint32_t version,
          std::shared_ptr<Term> term, bool may_create = false);

  std::uint32_t version() const { return version_; }
  std::uint64_t end() const override { return end_; }
  void append(std::span<const Record> records) override;
  std::vector<Record> read(std::uint64_t position) override;
  void trim(std::uint64_t position) override;
  void trim(Retention retention) override;
  std::vector<Damage> take_damage() override { return {}; }

 private:
  struct Head;

  Head head_of(const Nats::Message& message) const;
  std::vector<Nats::Message> messages(std::uint64_t first, std::size_t count);
  void catch_up();
  bool publish(std::string& message, Head head);
  bool publish_group(std::span<const Record> records, std::size_t max_bytes);
  std::uint64_t search(std::uint64_t low, std::uint64_t high,
                       const std::function<bool(const Head&)>& is_reached);
  std::uint64_t start_of(std::uint64_t position);
  void mark(std::uint64_t position, std::uint64_t sequence);
  void give_up_before(std::uint64_t sequence);
  void erase_some(std::size_t most);

  Nats& nats_;
  std::string name_;
  std::string subject_;
  std::uint32_t version_;  // Of the records that it writes.
  std::shared_ptr<Term> term_;
  RetentionClock clock_;
  std::uint64_t end_ = 0;
  std::uint64_t first_ = 1;  // These three are sequences. Messages before this one are never read again,
  std::uint64_t last_ = 0;
  std::uint64_t unerased_ = 0;                    // and those before this one are gone. 0: not known.
  std::map<std::uint64_t, std::uint64_t> marks_;  // The records from a position on start at this sequence.
  std::size_t messages_per_read_ = 1;
  std::uint64_t bytes_since_trim_ = 0;
  std::chrono::steady_clock::time_point trimmed_;
};

}  // namespace mife
