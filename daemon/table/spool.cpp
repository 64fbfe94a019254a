#include "daemon/table/spool.h"

namespace mife {

template <class Values>
void Spool::put(const Values& values) {
  const std::size_t size = values.size();
  file_.append(std::as_bytes(std::span(&size, 1)));
  file_.append(std::as_bytes(std::span(values)));
}

template <class Values>
void Spool::get(Values& values) {
  std::size_t size = 0;
  file_.read(read_offset_, std::as_writable_bytes(std::span(&size, 1)));
  values.resize(size);
  file_.read(read_offset_ + sizeof size, std::as_writable_bytes(std::span(values)));
  read_offset_ += sizeof size + std::span(values).size_bytes();
}

void Spool::write(const TableChunk& chunk) {
  tags_ = chunk.rows.tags;
  has_labels_ = !chunk.labels.empty();
  put(chunk.rows.values);
  put(chunk.rows.time_ns);
  for (const std::string& label : chunk.labels) put(label);
  ++chunks_written_;
}

void Spool::rewind() {
  read_offset_ = 0;
  chunks_read_ = 0;
}

bool Spool::read(TableChunk& chunk) {
  if (chunks_read_ == chunks_written_) return false;
  ++chunks_read_;
  chunk.rows.tags = tags_;
  get(chunk.rows.values);
  get(chunk.rows.time_ns);
  chunk.labels.resize(has_labels_ ? chunk.rows.size() : 0);
  for (std::string& label : chunk.labels) get(label);
  return true;
}

}  // namespace mife
