#include "daemon/inputs/native/rows_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/methods/model_settings.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {

std::vector<std::string> tags_of(const v1::Hello& hello) {
  if (hello.source().size() > max_name_bytes)
    throw ProtocolError(fmt::format("a source's name may have at most {} bytes", max_name_bytes));
  if (hello.tags().empty()) throw ProtocolError("Hello names no tags");
  if (static_cast<std::size_t>(hello.tags_size()) > max_tags) {
    throw ProtocolError(
        Refusal::limit,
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

RowBatch decode_rows(const v1::Rows& rows, std::span<const std::uint32_t> columns, std::int64_t arrival_ns) {
  const RowsView sent{{rows.values().data(), static_cast<std::size_t>(rows.values_size())}, columns.size()};
  if (sent.values.size() % sent.tags != 0) {
    throw ProtocolError(fmt::format("rows of the wrong length: {} values are not whole rows of {} tags",
                                    sent.values.size(), sent.tags));
  }
  RowBatch batch{.tags = 0,
                 .time_ns = {rows.time_ns().begin(), rows.time_ns().end()},
                 .has_own_times = !rows.time_ns().empty()};
  if (batch.time_ns.empty()) batch.time_ns.assign(sent.size(), arrival_ns);
  if (batch.time_ns.size() != sent.size()) {
    throw ProtocolError(
        fmt::format("rows of the wrong length: {} times came with {} values, which are {} rows of {} tags",
                    batch.time_ns.size(), sent.values.size(), sent.size(), sent.tags));
  }
  bool same_order = true;
  for (std::size_t tag = 0; tag < columns.size(); ++tag) {
    same_order = same_order && columns[tag] == tag;
    if (columns[tag] != no_column) batch.tags = std::max<std::size_t>(batch.tags, columns[tag] + 1);
  }
  if (same_order) {
    batch.append(sent.values);
    return batch;
  }
  batch.values.assign(sent.size() * batch.tags, missing);
  for (std::size_t row = 0; row < sent.size(); ++row) {
    for (std::size_t tag = 0; tag < columns.size(); ++tag) {
      if (columns[tag] != no_column) batch.values[(row * batch.tags) + columns[tag]] = sent.at(row, tag);
    }
  }
  return batch;
}

Readings readings_in(const RowBatch& timed_rows, std::span<const std::uint32_t> columns) {
  Readings readings;
  for (std::size_t row = 0; row < timed_rows.size(); ++row) {
    for (const std::uint32_t column : columns) {
      if (column != no_column)
        readings.add(column, timed_rows.time_ns[row], timed_rows.view().at(row, column));
    }
  }
  return readings;
}

Readings decode_readings(const v1::Readings& readings, std::span<const std::uint32_t> columns) {
  const int count = readings.tag_size();
  if (readings.time_ns_size() != count || readings.value_size() != count) {
    throw ProtocolError(fmt::format("readings of the wrong length: {} tags came with {} times and {} values",
                                    count, readings.time_ns_size(), readings.value_size()));
  }
  Readings decoded;
  decoded.column.reserve(count);
  decoded.time_ns.reserve(count);
  decoded.value.reserve(count);
  for (int i = 0; i < count; ++i) {
    const std::uint32_t tag = readings.tag(i);
    if (tag >= columns.size())
      throw ProtocolError(
          fmt::format("reading {} has tag {}, and Hello names only {} tags", i, tag, columns.size()));
    if (columns[tag] != no_column) decoded.add(columns[tag], readings.time_ns(i), readings.value(i));
  }
  return decoded;
}

}  // namespace mife
