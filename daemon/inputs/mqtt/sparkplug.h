#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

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
    bool voids_values = false;  // By a death.
    std::string rebirth_topic;  // Set if the node should be asked to publish its births again.
  };

  Message decode(std::string_view topic, std::string_view body, std::int64_t arrival_ns);

  // After a gap in the connection no birth can be trusted.
  void forget_births();

  static std::string rebirth_request(std::int64_t now_ns);

 private:
  struct Node {
    bool is_born = false;
    std::optional<std::uint64_t> birth_number;  // bdSeq.
    std::uint64_t next_seq = 0;
    std::map<std::string, std::uint32_t> types;                         // By tag.
    std::map<std::pair<std::string, std::uint64_t>, std::string> tags;  // By source and alias.
    std::optional<std::int64_t> asked_ns;
  };

  struct Context {
    Node& node;
    Message& message;
    bool is_birth;
    std::int64_t time_ns;
    bool needs_rebirth = false;
  };

  static void take_payload(Context& context, std::string_view kind, const sparkplug::Payload& payload);
  static void take_metric(Context& context, const sparkplug::Metric& metric, const std::string& parent,
                          std::int64_t parent_time_ns, bool parent_is_good);

  std::map<std::string, Node> nodes_;
};

}  // namespace mife
