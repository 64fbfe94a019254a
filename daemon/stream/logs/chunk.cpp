#include "daemon/stream/logs/chunk.h"

#include <algorithm>

#include "daemon/stream/logs/alarm_forms.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

namespace mife {
namespace {

template <class Field, class Value>
void copy_rows(Field& field, const std::vector<Value>& values, std::size_t per_row, std::size_t first,
               std::size_t end) {
  field.Add(values.data() + (first * per_row), values.data() + (end * per_row));
}

Chunk encode(const VectorBatch& batch, std::size_t first, std::size_t end) {
  v1::Publication publication;
  v1::Vectors& vectors = *publication.mutable_vectors();
  vectors.set_first_row(batch.first_row + first);
  vectors.set_model(batch.model);
  vectors.set_width(batch.width);
  vectors.set_epoch(batch.epoch);
  vectors.set_settled(batch.settled);
  vectors.set_frozen(batch.frozen);
  copy_rows(*vectors.mutable_time_ns(), batch.time_ns, 1, first, end);
  copy_rows(*vectors.mutable_values(), batch.values, batch.width, first, end);
  copy_rows(*vectors.mutable_coverage(), batch.coverage, 1, first, end);
  copy_rows(*vectors.mutable_residual(), batch.residual, 1, first, end);
  if (!batch.score.empty()) {
    copy_rows(*vectors.mutable_score(), batch.score, 1, first, end);
    copy_rows(*vectors.mutable_in_alarm(), batch.in_alarm, 1, first, end);
  }
  for (const Alarm& alarm : batch.alarms) {
    const std::uint64_t row = alarm.published_row() - batch.first_row;
    if (row >= first && row < end) encode(alarm, *vectors.add_alarms());
  }
  const auto frame = std::make_shared<const std::string>(frame_of(publication));
  return {batch.first_row + first, batch.first_row + end, batch.epoch, {*frame, frame}};
}

}  // namespace

std::vector<Chunk> chunks_of(const VectorBatch& batch, std::size_t max_bytes) {
  constexpr std::size_t header_bytes = 128;
  const std::size_t row_bytes = sizeof(std::int64_t) + ((batch.width + 3) * sizeof(float)) + 1;
  std::vector<Chunk> chunks;
  auto alarm = batch.alarms.begin();
  for (std::size_t first = 0, end = 0; first < batch.size(); first = end) {
    end = std::min(batch.size(), first + std::max<std::size_t>(1, (max_bytes - header_bytes) / row_bytes));
    std::size_t bytes = header_bytes + ((end - first) * row_bytes);
    // An alarm's traces take room too. If they do not fit, its row goes alone.
    for (; alarm != batch.alarms.end() && alarm->published_row() < batch.first_row + end; ++alarm) {
      v1::Alarm message;
      encode(*alarm, message);
      bytes += message.ByteSizeLong() + sizeof(std::uint64_t);
      if (bytes <= max_bytes) continue;
      end = std::max(first + 1, alarm->published_row() - batch.first_row);
      if (alarm->published_row() >= batch.first_row + end) break;
    }
    chunks.push_back(encode(batch, first, end));
  }
  return chunks;
}

Chunk chunk_from(const Chunk& chunk, std::uint64_t row) {
  if (row <= chunk.first_row) return chunk;
  return encode(batch_of(chunk), row - chunk.first_row, chunk.end_row - chunk.first_row);
}

Record record_of(const Chunk& chunk) {
  return {chunk.first_row, static_cast<std::uint32_t>(chunk.end_row - chunk.first_row), {chunk.frame}};
}

Chunk chunk_of(const Record& record) {
  v1::Publication publication;
  parse_message(body_of(record.payload[0].bytes), publication);
  return {record.position, record.end(), publication.vectors().epoch(), record.payload[0]};
}

VectorBatch batch_of(const Chunk& chunk) {
  v1::Publication publication;
  parse_message(body_of(chunk.frame.bytes), publication);
  return batch_of(publication.vectors());
}

VectorBatch batch_of(const v1::Vectors& vectors) {
  const int rows = vectors.coverage_size();
  if (vectors.time_ns_size() != rows || vectors.residual_size() != rows ||
      vectors.values_size() != std::int64_t{rows} * vectors.width() ||
      (vectors.score_size() != 0 && vectors.score_size() != rows) ||
      vectors.in_alarm_size() != vectors.score_size()) {
    throw ProtocolError("the fields of a Vectors message disagree on its number of rows");
  }
  std::vector<Alarm> alarms;
  for (const v1::Alarm& alarm : vectors.alarms()) alarms.push_back(alarm_of(alarm));
  return {.first_row = vectors.first_row(),
          .model = vectors.model(),
          .epoch = vectors.epoch(),
          .settled = vectors.settled(),
          .frozen = vectors.frozen(),
          .width = vectors.width(),
          .time_ns = {vectors.time_ns().begin(), vectors.time_ns().end()},
          .values = {vectors.values().begin(), vectors.values().end()},
          .coverage = {vectors.coverage().begin(), vectors.coverage().end()},
          .residual = {vectors.residual().begin(), vectors.residual().end()},
          .score = {vectors.score().begin(), vectors.score().end()},
          .in_alarm = {vectors.in_alarm().begin(), vectors.in_alarm().end()},
          .alarms = std::move(alarms)};
}

}  // namespace mife
