#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/cluster/nats_log.h"

namespace mife {

// Streams in JetStream. It has only those that it has taken.
class NatsStore : public Store {
 public:
  explicit NatsStore(Nats& nats) : nats_(nats) {}

  // Fences out all earlier terms. This blocks. Throws NatsLacks only if none of a stored stream's logs is
  // there.
  void take(const std::string& stream, const std::shared_ptr<Term>& term);
  void let_go(const std::string& stream);

  StreamStore open(const std::string& stream, Retention vectors) override { return create(stream, vectors); }
  StreamStore create(const std::string& stream, Retention vectors) override;

 private:
  Nats& nats_;
  std::mutex mutex_;
  std::map<std::string, std::vector<NatsLog>> fenced_;
};

}  // namespace mife
