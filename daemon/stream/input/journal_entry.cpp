#include "daemon/stream/input/journal_entry.h"

#include "daemon/store/codec.h"

namespace mife {
namespace {

Members members_of(JournalEntry& entry) {
  return [&entry](Fields& field) {
    field(1, entry.rows_before)(2, entry.request.run)(3, entry.request.sequence)(10, entry.request.event);
  };
}

}  // namespace

std::size_t JournalEntry::rows() const {
  const auto* batch = std::get_if<RowBatch>(&request.event);
  return batch != nullptr ? batch->size() : 0;
}

Record record_of(const std::shared_ptr<JournalEntry>& entry) {
  return {.position = entry->position, .payload = encode(members_of(*entry), entry)};
}

JournalEntry entry_of(const Record& record) {
  JournalEntry entry{.position = record.position};
  decode(members_of(entry), StoredBytes::of(record.payload[0].bytes));
  const auto* rows = std::get_if<RowBatch>(&entry.request.event);
  Fields::require(rows == nullptr || (rows->tags > 0 && rows->tags <= max_tags + 1 &&
                                      rows->values.size() == rows->time_ns.size() * rows->tags));
  return entry;
}

}  // namespace mife
