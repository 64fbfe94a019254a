#include "daemon/stream/input/journal_entry.h"

namespace mife {
namespace {

template <std::size_t Kind = 0>
Event empty_event(std::size_t kind) {
  if constexpr (Kind == std::variant_size_v<Event>) {
    throw BadArchive("the journal holds an event of an unknown kind");
  } else {
    return kind == Kind ? Event(std::in_place_index<Kind>) : empty_event<Kind + 1>(kind);
  }
}

void persist(Archive& archive, JournalEntry& entry, const std::shared_ptr<const void>& owner) {
  Request& request = entry.request;
  auto kind = static_cast<std::uint8_t>(request.event.index());
  archive(entry.rows_before, request.run, request.sequence, kind);
  if (archive.is_loading()) request.event = empty_event(kind);
  if (auto* rows = std::get_if<RowBatch>(&request.event)) {
    archive(rows->tags, rows->time_ns, rows->has_own_times);
    archive.borrow(rows->values, owner);
    if (rows->tags == 0 || rows->tags > max_tags + 1 ||
        rows->values.size() != rows->time_ns.size() * rows->tags) {
      throw BadArchive("the journal holds rows of the wrong length");
    }
  } else if (auto* readings = std::get_if<Readings>(&request.event)) {
    archive(readings->source, readings->is_connectionless, readings->arrival_ns);
    archive.borrow(readings->column, owner);
    archive.borrow(readings->time_ns, owner);
    archive.borrow(readings->value, owner);
    if (readings->time_ns.size() != readings->size() || readings->value.size() != readings->size())
      throw BadArchive("the journal holds readings of the wrong length");
  } else {
    std::visit(
        [&](auto& event) {
          if constexpr (requires { event.persist(archive); }) archive(event);
        },
        request.event);
  }
}

}  // namespace

std::size_t JournalEntry::rows() const {
  const auto* batch = std::get_if<RowBatch>(&request.event);
  return batch != nullptr ? batch->size() : 0;
}

Record record_of(const std::shared_ptr<JournalEntry>& entry) {
  Archive archive;
  persist(archive, *entry, entry);
  return {.position = entry->position, .payload = archive.take_pieces()};
}

JournalEntry entry_of(const Record& record) {
  JournalEntry entry{.position = record.position};
  Archive archive(record.payload[0].bytes, record.version);
  persist(archive, entry, nullptr);
  return entry;
}

}  // namespace mife
