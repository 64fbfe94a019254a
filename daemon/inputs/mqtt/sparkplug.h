#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/stream/input/decoded.h"

namespace mife {

namespace sparkplug {
class Metric;
class Payload;
}  // namespace sparkplug

// Sparkplug B 3.0, as a host that is not the primary one. A tag is GROUP/NODE[/DEVICE]/METRIC, and the
// part before the metric is its source.
class SparkplugDecoder {
 public:
  struct Message {
    std::string source;
    Decoded decoded;
    Decoded history;            // The metrics that the node had stored, and forwards now.
    bool voids_values = false;  // By a death.
    std::string rebirth_topic;  // Set if the node should be asked to publish its births again.
  };

  // The message of a source that is not chosen only serves to follow its node.
  Message decode(std::string_view topic, std::string_view body, std::int64_t arrival_ns,
                 bool is_chosen = true);

  // The topics for requests that had to wait, and may be made now.
  std::vector<std::string> due_rebirths(std::int64_t now_ns);

  // After a gap in the connection no birth can be trusted.
  void forget_births();

  static std::string rebirth_request(std::int64_t now_ns);

 private:
  // A request writes into the plant's network, so each node gets few, and ever fewer while they do not help.
  struct Rebirths {
    bool has_gap = false;
    bool lacks_birth = false;
    bool is_answered = false;
    int requests = 0;  // In a row.
    std::int64_t asked_ns = 0;

    bool take_turn(std::int64_t now_ns);
  };

  struct Node {
    bool is_born = false;
    std::optional<std::uint64_t> birth_number;  // bdSeq.
    std::uint64_t next_seq = 0;
    std::map<std::string, std::uint32_t> types;                         // By tag.
    std::map<std::pair<std::string, std::uint64_t>, std::string> tags;  // By source and alias.
    Rebirths rebirths;

    void forget_birth();
  };

  struct Context {
    Node& node;
    Message& message;
    bool is_birth;
    bool is_chosen;
    std::optional<std::int64_t> payload_time_ns;
    std::int64_t arrival_ns;
  };

  // What a template's members take from it.
  struct Parent {
    const std::string& tag;
    std::optional<std::int64_t> time_ns;
    bool is_good = true;
    bool is_historical = false;
  };

  static void take_payload(Context& context, std::string_view kind, const sparkplug::Payload& payload);
  static void take_metric(Context& context, const sparkplug::Metric& metric, const Parent& parent);

  std::map<std::string, Node> nodes_;
};

}  // namespace mife
