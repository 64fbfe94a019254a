#include "daemon/ingest/rows_decoder.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "core/projection/model_settings.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {
namespace {

[[noreturn]] void refuse_other_tags(const std::string& difference) {
  throw ProtocolError(fmt::format(
      "{}. Rows must hold all of a stream's tags and no others. Sources that each hold some of them need "
      "Readings, or a stream each",
      difference));
}

}  // namespace

std::vector<std::string> tags_of(const v1::Hello& hello) {
  if (hello.tags().empty()) throw ProtocolError("Hello names no tags");
  if (static_cast<std::size_t>(hello.tags_size()) > max_tags) {
    throw ProtocolError(
        fmt::format("Hello names {} tags, more than the limit of {}. Split them over several streams",
                    hello.tags_size(), max_tags));
  }
  std::unordered_set<std::string_view> seen;
  for (const std::string& tag : hello.tags()) {
    if (tag.empty() || tag.size() > max_name_bytes) {
      throw ProtocolError(fmt::format("the name of tag {} has {} bytes, and must have 1 to {}",
                                      seen.size() + 1, tag.size(), max_name_bytes));
    }
    if (!seen.insert(tag).second)
      throw ProtocolError(fmt::format("Hello names the tag {} twice", in_quotes(tag)));
  }
  return {hello.tags().begin(), hello.tags().end()};
}

RowsDecoder::RowsDecoder(const std::vector<std::string>& connection_tags,
                         const std::vector<std::string>& stream_tags, OtherTags others)
    : columns_(connection_tags.size()), same_order_(connection_tags == stream_tags) {
  std::unordered_map<std::string_view, std::size_t> columns;
  for (const std::string& tag : connection_tags) columns.emplace(tag, columns.size());
  for (const std::string& tag : stream_tags) {
    const auto column = columns.extract(tag);
    if (column.empty()) refuse_other_tags(fmt::format("Hello lacks the stream's tag {}", in_quotes(tag)));
    column_of_tag_.push_back(column.mapped());
  }
  if (others == OtherTags::refuse && !columns.empty())
    refuse_other_tags(fmt::format("the stream has no tag {}", in_quotes(columns.begin()->first)));
}

RowBatch RowsDecoder::decode(const v1::Rows& rows, std::int64_t arrival_ns) const {
  const std::size_t tags = columns_;
  const RowsView sent{{rows.values().data(), static_cast<std::size_t>(rows.values_size())}, tags};
  if (sent.values.size() % tags != 0) {
    throw ProtocolError(fmt::format("rows of the wrong length: {} values are not whole rows of {} tags",
                                    sent.values.size(), tags));
  }
  RowBatch batch{.tags = column_of_tag_.size(), .time_ns = {rows.time_ns().begin(), rows.time_ns().end()}};
  if (batch.time_ns.empty()) batch.time_ns.assign(sent.size(), arrival_ns);
  if (batch.time_ns.size() != sent.size()) {
    throw ProtocolError(
        fmt::format("rows of the wrong length: {} times came with {} values, which are {} rows of {} tags",
                    batch.time_ns.size(), sent.values.size(), sent.size(), tags));
  }
  if (same_order_) {
    batch.append(sent.values);
    return batch;
  }
  batch.values.reserve(sent.size() * batch.tags);
  for (std::size_t row = 0; row < sent.size(); ++row) {
    for (const std::size_t column : column_of_tag_) batch.values.push_back(sent.at(row, column));
  }
  return batch;
}

}  // namespace mife
