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

// The stream's columns: the tags of its settings or else of its first source, and the label last.
std::vector<std::string> columns_for(const StreamSettings& settings,
                                     const std::vector<std::string>& offered) {
  std::vector<std::string> columns = settings.tags.empty() ? offered : settings.tags;
  if (settings.label) {
    std::erase(columns, *settings.label);
    columns.push_back(*settings.label);
  }
  return columns;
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
  check_stream_name(name);
  Stream* stream = find(name);
  if (stream == nullptr) stream = &create(name, columns_for(settings_.of_stream(name), tags));
  ++senders_[stream];
  return *stream;
}

Stream& Registry::create(const std::string& name, const std::vector<std::string>& columns) {
  if (streams_.size() >= max_streams) {
    throw ProtocolError(
        fmt::format("stream {} is refused: the daemon has its limit of {} streams", name, max_streams));
  }
  MemoryBudget budget{settings_.memory_budget};
  for (const auto& [other_name, other] : streams_)
    budget.used_bytes += model_bytes(other->shape().tags, other->settings().model);
  const StreamSettings& settings = settings_.of_stream(name);
  if (const auto refusal = model_refusal(columns.size() - (settings.label ? 1 : 0), settings.model, budget)) {
    throw ProtocolError(fmt::format("stream {} is refused: {}", name, *refusal));
  }
  spdlog::info("stream {}: created with {} tags", name, columns.size());
  auto stream = std::make_unique<Stream>(name, columns, settings_, threads_, feed(name));
  return *(streams_[name] = std::move(stream));
}

void Registry::release(Stream& stream) {
  if (--senders_[&stream] > 0 || stream.status().ingest.rows > 0 || !stream.is_drained()) return;
  senders_.erase(&stream);
  streams_.erase(std::string(stream.name()));
}

Stream* Registry::find(const std::string& name) const {
  const auto found = streams_.find(name);
  return found != streams_.end() ? found->second.get() : nullptr;
}

std::shared_ptr<Feed> Registry::feed(const std::string& name) {
  check_stream_name(name);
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
