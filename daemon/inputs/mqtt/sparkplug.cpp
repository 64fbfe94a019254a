#include "daemon/inputs/mqtt/sparkplug.h"

#include <absl/strings/str_split.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "core/rows/rows.h"
#include "daemon/base/inflate.h"
#include "daemon/base/quality.h"
#include "proto/names.h"
#include "sparkplug/payload.pb.h"

namespace mife {
namespace {

using sparkplug::Metric;
using sparkplug::Payload;

enum Type : std::uint8_t {
  int8 = 1,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  real32,
  real64,
  boolean
};

constexpr std::int64_t millisecond_ns = 1'000'000;
constexpr std::int64_t between_rebirth_requests_ns = 30'000 * millisecond_ns;
constexpr std::size_t max_nodes = 10'000;
constexpr std::size_t max_metrics = 100'000;  // Of one node.
constexpr int max_nesting = 32;

std::int64_t time_of(std::uint64_t time_ms) {
  return scaled_time(static_cast<std::int64_t>(std::min<std::uint64_t>(time_ms, INT64_MAX)), millisecond_ns);
}

Payload parse_once(std::string_view bytes) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                               static_cast<int>(bytes.size()));
  input.SetRecursionLimit(max_nesting);
  Payload payload;
  if (!payload.ParseFromCodedStream(&input))
    throw std::invalid_argument("it is no Sparkplug B payload, or is nested too deeply");
  return payload;
}

Payload parse(std::string_view bytes) {
  Payload outer = parse_once(bytes);
  if (outer.uuid() != "SPBV1.0_COMPRESSED") return outer;
  Payload inner = parse_once(inflated(outer.body()));
  if (!inner.has_seq() && outer.has_seq()) inner.set_seq(outer.seq());
  return inner;
}

// Signed values travel in unsigned fields, with or without their sign extended.
std::optional<double> number_of(const Metric& metric, std::uint32_t type) {
  if (type < int8 || type > boolean) return std::nullopt;
  if (metric.has_real32()) return metric.real32();
  if (metric.has_real64()) return metric.real64();
  if (metric.has_flag()) return metric.flag() ? 1 : 0;
  if (metric.is_null() || !(metric.has_bits32() || metric.has_bits64())) return missing;
  const std::uint64_t bits = metric.has_bits64() ? metric.bits64() : metric.bits32();
  switch (type) {
    case int8:
      return static_cast<std::int8_t>(bits);
    case int16:
      return static_cast<std::int16_t>(bits);
    case int32:
      return static_cast<std::int32_t>(bits);
    case int64:
      return static_cast<double>(static_cast<std::int64_t>(bits));
    default:
      return static_cast<double>(bits);
  }
}

bool is_good(const Metric& metric) {
  const sparkplug::Properties& properties = metric.properties();
  for (int i = 0; i < std::min(properties.keys_size(), properties.values_size()); ++i) {
    const sparkplug::Property& code = properties.values(i);
    if (properties.keys(i) == "Quality")
      return is_good_quality(static_cast<double>(code.has_bits64() ? code.bits64() : code.bits32()));
  }
  return true;
}

std::optional<std::uint64_t> birth_number_of(const Payload& payload) {
  const auto found =
      std::ranges::find(payload.metrics(), "bdSeq", [](const Metric& metric) { return metric.name(); });
  if (found == payload.metrics().end()) return std::nullopt;
  return found->has_bits64() ? found->bits64() : found->bits32();
}

bool is_control(std::string_view name) {
  return name == "bdSeq" || name.starts_with("Node Control/") || name.starts_with("Device Control/");
}

std::string command_topic(std::string node_name) {
  return "spBv1.0/" + node_name.insert(node_name.find('/'), "/NCMD");
}

}  // namespace

bool SparkplugDecoder::Rebirths::take_turn(std::int64_t now_ns) {
  constexpr int max_doublings = 7;  // About an hour.
  if (!has_gap && !lacks_birth) return false;
  const std::int64_t since_ns = std::abs(now_ns - asked_ns);
  // Each new gap is worth a request to a node that answers.
  if (has_gap && is_answered) requests = std::min(requests, 1);
  if (requests > 0 && since_ns < between_rebirth_requests_ns << std::min(requests - 1, max_doublings))
    return false;
  if (since_ns > between_rebirth_requests_ns << (max_doublings + 1)) requests = 0;
  // A gap is open until a birth comes. A birth that is lacking shows again with the next data.
  *this = {.has_gap = has_gap, .requests = requests + 1, .asked_ns = now_ns};
  return true;
}

void SparkplugDecoder::Node::forget_birth() {
  *this = {.rebirths = {.requests = std::min(rebirths.requests, 1), .asked_ns = rebirths.asked_ns}};
}

SparkplugDecoder::Message SparkplugDecoder::decode(std::string_view topic, std::string_view body,
                                                   std::int64_t arrival_ns, bool is_chosen) {
  Message message;
  message.history.readings.kind = Readings::Kind::historical;
  const std::vector<std::string> parts = absl::StrSplit(absl::string_view(topic.data(), topic.size()), '/');
  const std::string kind = parts.size() > 2 ? parts[2] : "";
  const bool is_data = kind.ends_with("BIRTH") || kind.ends_with("DATA") || kind.ends_with("DEATH");
  if (parts[0] != "spBv1.0" || !is_data || parts.size() != (kind[0] == 'D' ? 5 : 4))
    return message;  // STATE and commands.
  const std::string node_name = parts[1] + "/" + parts[3];
  message.source = kind[0] == 'D' ? node_name + "/" + parts[4] : node_name;
  try {
    if (nodes_.size() >= max_nodes && !nodes_.contains(node_name))
      throw std::length_error("there are too many edge nodes");
    const Payload payload = parse(body);
    Node& node = nodes_[node_name];
    Context context{node,
                    message,
                    kind.ends_with("BIRTH"),
                    is_chosen,
                    payload.has_time_ms() ? std::optional(time_of(payload.time_ms())) : std::nullopt,
                    arrival_ns};
    take_payload(context, kind, payload);
    if (node.rebirths.take_turn(arrival_ns)) message.rebirth_topic = command_topic(node_name);
  } catch (const std::exception& problem) {
    message.decoded.fault("malformed", problem.what());
  }
  return message;
}

std::vector<std::string> SparkplugDecoder::due_rebirths(std::int64_t now_ns) {
  std::vector<std::string> topics;
  for (auto& [name, node] : nodes_) {
    if (node.rebirths.take_turn(now_ns)) topics.push_back(command_topic(name));
  }
  return topics;
}

void SparkplugDecoder::take_payload(Context& context, std::string_view kind, const Payload& payload) {
  constexpr std::uint64_t seq_wrap = 256;
  Node& node = context.node;
  if (kind == "NDEATH") {
    // The will of an earlier connection can come after the next one's birth.
    const auto number = birth_number_of(payload);
    context.message.voids_values = !number || !node.birth_number || number == node.birth_number;
    if (context.message.voids_values) node.forget_birth();
    return;
  }
  if (kind == "NBIRTH")
    node = {.is_born = true,
            .birth_number = birth_number_of(payload),
            .next_seq = payload.seq(),
            .rebirths = {
                .is_answered = true, .requests = node.rebirths.requests, .asked_ns = node.rebirths.asked_ns}};
  if (!node.is_born && context.is_chosen) node.rebirths.lacks_birth = true;
  if (node.is_born && payload.has_seq() && payload.seq() % seq_wrap != node.next_seq % seq_wrap) {
    node.rebirths.has_gap = true;
    context.message.decoded.pass_over("sequence_gap");
  }
  node.next_seq = payload.seq() + 1;
  if (!context.is_chosen) return;
  context.message.voids_values = kind == "DDEATH";
  if (kind == "DDEATH") return;
  for (const Metric& metric : payload.metrics())
    take_metric(context, metric, {context.message.source, context.payload_time_ns});
}

void SparkplugDecoder::take_metric(Context& context, const Metric& metric, const Parent& parent) {
  Node& node = context.node;
  Message& message = context.message;
  if (metric.members().is_definition()) return;
  std::string tag = parent.tag + "/" + metric.name().substr(0, max_name_bytes);
  if (context.is_birth && node.types.size() + node.tags.size() < 2 * max_metrics &&
      tag.size() <= 2 * max_name_bytes) {
    node.types[tag] = metric.type();
    if (metric.has_alias()) node.tags[{message.source, metric.alias()}] = tag;
  } else if (metric.name().empty()) {
    const auto known = node.tags.find({message.source, metric.alias()});
    tag = metric.has_alias() && known != node.tags.end() ? known->second : "";
  }
  const auto born = node.types.find(tag);
  if (born == node.types.end()) node.rebirths.lacks_birth = true;
  if (tag.empty() || (born == node.types.end() && !metric.has_type()))
    return message.decoded.pass_over("no_birth");
  if (is_control(std::string_view(tag).substr(message.source.size() + 1))) return;

  Parent own{tag, metric.has_time_ms() ? time_of(metric.time_ms()) : parent.time_ns,
             parent.is_good && is_good(metric), parent.is_historical || metric.is_historical()};
  // A birth says what holds now, whenever it last changed.
  if (context.is_birth && !own.is_historical) own.time_ns = context.payload_time_ns;
  if (metric.has_members()) {
    for (const Metric& member : metric.members().metrics()) take_metric(context, member, own);
    return;
  }
  const auto number = number_of(metric, born != node.types.end() ? born->second : metric.type());
  if (!number) return message.decoded.pass_over("not_a_number");
  Decoded& decoded = own.is_historical ? message.history : message.decoded;
  if (!own.time_ns) decoded.readings.has_own_times = false;
  decoded.add(tag, own.time_ns.value_or(context.arrival_ns),
              own.is_good && !metric.is_null() ? *number : missing);
}

void SparkplugDecoder::forget_births() {
  for (auto& [name, node] : nodes_) node.forget_birth();
}

std::string SparkplugDecoder::rebirth_request(std::int64_t now_ns) {
  Payload payload;
  payload.set_time_ms(now_ns / millisecond_ns);
  Metric& metric = *payload.add_metrics();
  metric.set_name("Node Control/Rebirth");
  metric.set_time_ms(payload.time_ms());
  metric.set_type(boolean);
  metric.set_flag(true);
  return payload.SerializeAsString();
}

}  // namespace mife
