#pragma once

#include "daemon/base/throttled_log.h"
#include "daemon/cluster/nats.h"
#include "daemon/stream/logs/cursor.h"
#include "proto/framing.h"

namespace mife {

// Publishes a stream's vectors on its subject. As in all of core NATS, a message that cannot be sent now is
// dropped, and row numbers show its readers that. Network thread only.
class NatsOutput {
 public:
  NatsOutput(Nats& nats, const std::string& stream, std::shared_ptr<Feed> feed, std::uint64_t row,
             Threads threads)
      : nats_(nats),
        subject_(nats.cluster_name() + ".vectors." + subject_token(stream)),
        threads_(std::move(threads)),
        cursor_(std::move(feed), row, Cursor::Reader::daemon, [this] { advance(); }) {
    advance();
  }

  bool is_idle() const { return !is_sending_; }  // Only then may it go.

 private:
  void advance() {
    std::vector<Chunk> next;
    if (!is_sending_) attempt("publishing on " + subject_, [&] { next = cursor_.next(); });
    if (next.empty()) return;
    threads_.bulk_disk([this, chunks = std::move(next)] {
      attempt("publishing on " + subject_, [&] { send(chunks); });
      threads_.network([this] {
        is_sending_ = false;
        advance();
      });
    });
    is_sending_ = true;
  }

  void send(const std::vector<Chunk>& chunks) const {
    const std::size_t max_bytes = nats_.max_message_bytes();
    for (const Chunk& chunk : chunks) {
      if (chunk.is_gap()) continue;
      for (const Chunk& part :
           chunk.frame.bytes.size() <= max_bytes ? std::vector{chunk} : chunks_of(batch_of(chunk), max_bytes))
        nats_.publish(subject_, body_of(part.frame.bytes));
    }
  }

  Nats& nats_;
  std::string subject_;
  Threads threads_;
  Cursor cursor_;
  bool is_sending_ = false;
};

}  // namespace mife
