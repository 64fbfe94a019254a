#pragma once

#include <string>
#include <vector>

#include "daemon/net/services.h"

namespace mife {

namespace v1 {
class Hello;
class IngestRequest;
}  // namespace v1

// What one native connection is to its stream, from its Hello to its end. No I/O; refusals are
// ProtocolErrors.
class Sender {
 public:
  // `replaced` is called if a newer connection of the same run comes.
  Sender(const v1::Hello& hello, const std::string& peer_host, Registry& registry,
         ConnectedSenders& connected, Task replaced);
  ~Sender();
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;

  Stream& stream() const { return stream_; }
  const Run& run() const { return run_; }

  Request decode(const v1::IngestRequest& message);

  // The daemon is stopping, so the end of this connection says nothing about its source.
  void stay_present() { is_to_stay_ = true; }

 private:
  void begin(StreamDefinition::Input input);
  void check_whole_rows() const;

  std::vector<std::string> tags_;  // Until the first data, which gives them their columns.
  Run run_;
  std::string source_;
  Registry& registry_;
  Stream& stream_;
  ConnectedSenders& connected_;
  Task replaced_;
  StreamDefinition::Input input_ = StreamDefinition::Input::undecided;
  std::vector<std::uint32_t> columns_;
  bool is_to_stay_ = false;
};

}  // namespace mife
