#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/cluster_settings.h"
#include "daemon/store/store.h"

namespace mife {

// Trying again may help. A write that ends so may or may not have happened.
struct NatsError : StoreUnavailable {
  using StoreUnavailable::StoreUnavailable;
};

// A server that has just become the leader can say this of a stream that exists. Creating it again would
// wedge it.
struct NatsLacks : NatsError {
  using NatsError::NatsError;
};

// The few things that we ask of NATS. Every call blocks for a bounded time, throws NatsError, and may come
// from any thread. Reads go to a stream's leader.
class Nats {
 public:
  struct Message {
    std::uint64_t sequence = 0;
    std::string bytes;
  };

  struct Extent {
    std::uint64_t first = 0;
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  explicit Nats(ClusterSettings settings) : settings_(std::move(settings)) {}

  // For one thread, before all else and from time to time. The library reconnects by itself, unless it is
  // refused.
  void connect();

  const std::string& cluster_name() const { return settings_.name; }
  std::size_t max_message_bytes();

  // If it is absent and not to be created, these throw NatsLacks.
  void require_bucket(const std::string& bucket, bool may_create, std::chrono::milliseconds lifetime = {});
  void require_stream(const std::string& stream, const std::string& subject, bool may_create);

  // Returns the message's sequence, or nothing if that of its stream's last message is not the one expected.
  std::optional<std::uint64_t> append(const std::string& subject, std::string_view bytes,
                                      std::optional<std::uint64_t> expected);

  std::optional<Message> last(const std::string& stream, const std::string& subject);
  std::vector<Message> read(const std::string& stream, std::uint64_t first,
                            std::size_t count);  // Or NatsLacks.
  Extent extent(const std::string& stream);
  // One by one. When NATS 2.9.10 recovers from a crash, it replays any purge as one of the whole stream.
  void erase(const std::string& stream, std::uint64_t first, std::size_t count);

  // To whoever listens now.
  void publish(const std::string& subject, std::string_view bytes);

 private:
  struct Connection;

  std::shared_ptr<Connection> connected();
  std::vector<std::string> ask_of_each(const std::string& subject, std::uint64_t first, std::size_t count,
                                       std::string_view more_fields);

  ClusterSettings settings_;
  std::mutex mutex_;
  std::shared_ptr<Connection> connection_;
};

// A stream's name as one token of a subject.
std::string subject_token(std::string stream);

}  // namespace mife
