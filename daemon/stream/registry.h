#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/base/limits.h"
#include "daemon/stream/stream.h"

namespace mife {

// The daemon's streams and feeds, by name. Network thread only. Refusals are ProtocolErrors.
class Registry {
 public:
  // With no store, nothing outlives the daemon.
  Registry(const Settings& settings, Threads threads, Store* store);

  // Takes up the stored streams, and blocks until they are replayed. Throws if one no longer fits its
  // settings, unless it is among those to `relearn`, which start a new epoch.
  void recover_streams(const std::vector<std::string>& relearn = {});

  // In a cluster, streams come and go. A stream that does not fit its settings is refused, unless it
  // `may_relearn`.
  void adopt(const std::string& name, StreamStart start, bool may_relearn);
  void drop(const std::string& name);  // It must be idle, and have no senders.
  bool has_senders(const Stream& stream) const {
    return senders_.contains(&stream) && senders_.at(&stream) > 0;
  }
  std::size_t free_bytes() const {
    return memory_.budget_bytes - std::min(memory_.budget_bytes, memory_.model_bytes);
  }

  // Before a reload: gives the streams that cannot take their new settings their old ones, and says why.
  std::vector<std::string> revert_conflicting_settings(Settings& wanted) const;
  void retune();  // After it.

  // For a sender that has these tags. Creates the stream, unless it exists.
  Stream& open(const std::string& name, const std::vector<std::string>& tags);

  // The sender has gone. A stream that never got a row goes with its last one, so that a mistyped
  // name or tag claims nothing.
  void release(Stream& stream);

  Stream* find(const std::string& name) const;

  // A feed may come before its stream. Until then it lives only as long as it has consumers.
  std::shared_ptr<Feed> feed(const std::string& name, std::optional<std::uint64_t> first_epoch = {});

  void for_each(void (Stream::*action)());
  bool is_idle() const;
  bool is_stuck() const;
  std::vector<StreamStatus> status() const;
  std::vector<std::string> awaited() const;  // Streams that have consumers, and do not exist.

 private:
  Stream& take_up(const std::string& name, StreamStart start, bool restarts);
  void resume(Stream& stream, bool restarts) const;
  void check_room(const std::string& name, const StreamDefinition& definition);
  Stream& add(const std::string& name, StreamStart start);
  Retention retention_of(const std::string& name) const;

  const Settings& settings_;
  Threads threads_;
  Store* store_;
  SharedMemory memory_;
  std::map<std::string, std::unique_ptr<Stream>> streams_;
  std::map<std::string, std::weak_ptr<Feed>> feeds_;
  std::map<const Stream*, std::size_t> senders_;
};

}  // namespace mife
