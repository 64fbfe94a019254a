#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/cluster/nats_log.h"
#include "daemon/base/worker_pool.h"

namespace mife {

// Streams in JetStream. It has only those that it has taken.
class NatsStore : public Store {
 public:
  explicit NatsStore(Nats& nats) : nats_(nats) {}
  ~NatsStore() override { broadcaster_.join(); }
  NatsStore(const NatsStore&) = delete;
  NatsStore& operator=(const NatsStore&) = delete;

  // Fences out all earlier terms. This blocks. Throws NatsLacks only if none of a stored stream's logs is
  // there.
  void take(const std::string& stream, const std::shared_ptr<Term>& term);
  void let_go(const std::string& stream);

  std::vector<std::string> streams() override { return {}; }
  StreamStore open(const std::string& stream, Retention vectors) override { return create(stream, vectors); }
  StreamStore create(const std::string& stream, Retention vectors) override;
  std::string set_aside(const std::string& stream) override;

 private:
  void broadcast(const std::string& subject, const Piece& frame);

  Nats& nats_;
  std::mutex mutex_;
  std::map<std::string, std::vector<NatsLog>> fenced_;
  std::atomic<std::size_t> unsent_bytes_ = 0;
  WorkerPool broadcaster_{1};
};

}  // namespace mife
