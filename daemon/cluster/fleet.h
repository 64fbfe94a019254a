#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/cluster/membership.h"
#include "daemon/cluster/nats_output.h"
#include "daemon/cluster/nats_store.h"
#include "daemon/stream/registry.h"

namespace mife {

// Takes up the streams that the roster gives this daemon, lets go of those that it takes away, and says where
// any stream is. Network thread only.
class Fleet : public Directory {
 public:
  // `changed` is called when a stream's place may have. A stream to `relearn` does so if it does not fit its
  // settings.
  Fleet(Nats& nats, NatsStore& store, Registry& registry, Threads threads, Roster::Member self,
        std::vector<std::string> relearn, Task changed);

  Place place_of(const std::string& stream) const override;
  void ask_for(const std::string& stream, const StreamDefinition& definition) override;

  // Often: it takes each stream's next step.
  void advance();

  void stop_taking() { is_stopping_ = true; }
  bool is_idle() const;
  void leave() { membership_.leave(); }  // This one is for any thread, and blocks.

  ClusterStatus status() const;

 private:
  struct Tenure {
    enum class Phase : std::uint8_t { waiting, opening, serving, closing, draining, released, forgotten };

    std::shared_ptr<Term> term;
    Phase phase = Phase::waiting;
    Clock::time_point due;  // Of the next try to open it, or of forgetting it if it stays empty.
    std::string problem;
    std::size_t times_absent = 0;  // From NATS, in a row.
    std::unique_ptr<NatsOutput> output;
  };

  struct Opened {
    StreamStart start;
    std::string failure;
    Clock::duration pause = std::chrono::seconds(10);  // Before the next try.
    bool is_absent = false;
  };

  void take_roster(std::shared_ptr<const Roster> roster, const std::string& problem);
  const Roster::Lease* lease_of(const std::string& stream, const Tenure& tenure) const;
  bool step(const std::string& name, Tenure& tenure);
  void open(const std::string& name, Tenure& tenure);
  void adopt(const std::string& name, Opened opened);
  void request_changes(bool is_urgent);

  const Settings& settings_;
  Nats& nats_;
  NatsStore& store_;
  Registry& registry_;
  Threads threads_;
  std::string name_;
  std::vector<std::string> relearn_;
  Task changed_;
  std::shared_ptr<const Roster> roster_;
  std::string problem_ = "NATS has not been reached yet";
  std::map<std::string, Tenure> tenures_;
  std::map<std::string, std::pair<std::uint64_t, Clock::time_point>> asked_for_;  // The cost, and until when.
  std::uint64_t streams_taken_ = 0;
  bool is_stopping_ = false;
  Membership membership_;
};

}  // namespace mife
