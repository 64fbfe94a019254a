#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "config/settings.h"
#include "daemon/publish/feed.h"
#include "daemon/stream/stream_status.h"
#include "daemon/stream/threads.h"

namespace mife {

class Stream;

// The daemon's streams and feeds, by name. Network thread only. Refusals are ProtocolErrors.
class Registry {
 public:
  static constexpr std::size_t max_streams = 1000;

  Registry(const Settings& settings, Threads threads);
  ~Registry();
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  // For a sender that has these tags. Creates the stream, unless it exists.
  Stream& open(const std::string& name, const std::vector<std::string>& tags);

  // The sender has gone. A stream that never got a row goes with its last one, so that a mistyped
  // name or tag claims nothing.
  void release(Stream& stream);

  Stream* find(const std::string& name) const;

  // A feed may come before its stream. Until then it lives only as long as it has consumers.
  std::shared_ptr<Feed> feed(const std::string& name);

  bool is_drained() const;
  std::vector<StreamStatus> status() const;

 private:
  Stream& create(const std::string& name, const std::vector<std::string>& columns);

  const Settings& settings_;
  Threads threads_;
  std::map<std::string, std::unique_ptr<Stream>> streams_;
  std::map<std::string, std::weak_ptr<Feed>> feeds_;
  std::map<const Stream*, std::size_t> senders_;
};

}  // namespace mife
