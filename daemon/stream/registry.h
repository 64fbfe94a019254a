#pragma once

#include "daemon/base/limits.h"
#include "daemon/store/file_store.h"
#include "daemon/stream/directory.h"
#include "daemon/stream/stream.h"

namespace mife {

// The daemon's streams and feeds, by name. Network thread only. Refusals are ProtocolErrors.
class Registry {
 public:
  // With no store, nothing outlives the daemon.
  Registry(const Settings& settings, Threads threads, Store* store)
      : settings_(settings), threads_(std::move(threads)), store_(store), memory_{settings.memory_budget} {}

  // Takes up the stored streams, and blocks until they are replayed. One that cannot be read is left as
  // failed. Throws if one no longer fits its settings, unless it is among those to `relearn`, which start a
  // new epoch.
  void recover_streams(FileStore& files, const std::vector<std::string>& relearn = {});

  // In a cluster, streams come and go. One that does not fit its settings is refused, unless it
  // `may_relearn`.
  void join(Directory& directory) { directory_ = &directory; }
  bool is_in_cluster() const { return directory_ != nullptr; }
  void adopt(const std::string& name, StreamStart start, bool may_relearn);
  void drop(const std::string& name);  // It must be idle, and have no writers.

  // Where a stream is served. If nowhere yet, and these tags would create it, an owner is asked for.
  Place locate(const std::string& name, const std::vector<std::string>* tags = nullptr) const;

  // Before a reload: gives the streams that cannot take their new settings their old ones, and says why.
  std::vector<std::string> revert_conflicting_settings(Settings& wanted) const;
  void retune();  // After it.

  // `added` is posted to the network thread for each stream that is created or taken up.
  void watch(std::function<void(const std::string&)> added) { added_ = std::move(added); }
  std::vector<std::string> names() const;
  Stream* find(const std::string& name) const;
  std::string failure_of(const std::string& name) const;  // Empty unless it has failed.
  // A feed may come before its stream. Until then it lives only as long as it has cursors.
  std::shared_ptr<Feed> feed(const std::string& name, std::optional<std::uint64_t> first_epoch = {});

  void for_each(void (Stream::*action)());  // What it throws for one stream is logged, and costs no other.
  bool is_idle() const;
  bool is_stuck() const;
  std::vector<StreamStatus> status() const;
  std::vector<std::string> awaited() const;  // Streams that have consumers, and do not exist.
  const Settings& settings() const { return settings_; }
  Store* store() const { return store_; }
  const MemoryBudget& memory() const { return memory_; }

 private:
  friend Writer;

  Stream& open(const std::string& name, const std::vector<std::string>& tags);
  void release(Stream& stream);
  bool check_fit(const std::string& name, const StreamStart& start, bool may_relearn) const;
  Stream& take_up(const std::string& name, StreamStart start);
  void resume(Stream& stream, bool restarts) const;
  void check_room(const std::string& name, const StreamDefinition& definition) const;
  Stream& add(const std::string& name, StreamStart start);
  Retention retention_of(const std::string& name) const;

  const Settings& settings_;
  Threads threads_;
  Store* store_;
  Directory* directory_ = nullptr;
  std::function<void(const std::string&)> added_;
  MemoryBudget memory_;
  std::map<std::string, std::unique_ptr<Stream>> streams_;
  std::map<std::string, std::string> unreadable_;  // Stored streams that could not be taken up, and why.
  std::map<std::string, std::weak_ptr<Feed>> feeds_;
};

}  // namespace mife
