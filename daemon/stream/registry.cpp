#include "daemon/stream/registry.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "core/projection/footprint.h"
#include "daemon/stream/stream.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {
namespace {

void check_name(const std::string& name) {
  if (is_stream_name(name)) return;
  throw ProtocolError(
      fmt::format("a stream's name must be {}. {} is not", stream_name_rule, in_quotes(name)));
}

// Random, so that a consumer notices a stream that was wiped. The epochs after it count up from here.
std::uint64_t draw_first_epoch() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(1, std::uint64_t{1} << 62U)(entropy);
}

}  // namespace

Registry::Registry(const Settings& settings, Threads threads)
    : settings_(settings), threads_(std::move(threads)) {}

Registry::~Registry() = default;

Stream& Registry::open(const std::string& name, const std::vector<std::string>& tags) {
  check_name(name);
  if (const auto found = streams_.find(name); found != streams_.end()) return *found->second;
  if (streams_.size() >= max_streams) {
    throw ProtocolError(
        fmt::format("stream {} is refused: the daemon has its limit of {} streams", name, max_streams));
  }
  const ModelSettings& model = settings_.of_stream(name).model;
  if (const auto refusal = model_refusal(tags.size(), model, {settings_.memory_budget, model_bytes_})) {
    throw ProtocolError(fmt::format("stream {} is refused: {}", name, *refusal));
  }
  auto stream = std::make_unique<Stream>(name, tags, settings_, threads_, feed(name));
  model_bytes_ += model_bytes(tags.size(), model);
  spdlog::info("stream {}: created with {} tags", name, tags.size());
  return *(streams_[name] = std::move(stream));
}

std::shared_ptr<Feed> Registry::feed(const std::string& name) {
  check_name(name);
  std::erase_if(feeds_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Feed> feed = feeds_[name].lock();
  if (!feed)
    feeds_[name] = feed = std::make_shared<Feed>(draw_first_epoch(), settings_.of_stream(name).recent_bytes);
  return feed;
}

bool Registry::is_drained() const {
  return std::ranges::all_of(streams_, [](const auto& entry) { return entry.second->is_drained(); });
}

std::vector<StreamStatus> Registry::status() const {
  std::vector<StreamStatus> statuses;
  statuses.reserve(streams_.size());
  for (const auto& [name, stream] : streams_) statuses.push_back(stream->status());
  return statuses;
}

}  // namespace mife
