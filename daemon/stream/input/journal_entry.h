#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/projection/event.h"
#include "daemon/base/threads.h"
#include "daemon/store/store.h"
#include "daemon/stream/input/run_table.h"

namespace mife {

struct StreamState;

struct Query {
  std::function<Task(const StreamState&)>
      read;  // On a worker, between two events. Its task runs on the network thread,
  std::function<void(const std::string&)> fail;  // as does this if it throws or the stream fails.
};

struct Request {
  Event event;
  Run run;
  std::uint64_t sequence = 0;       // 0: not numbered, so never taken for a resend.
  std::optional<Query> afterwards;  // Asked right after the event. Not stored.
};

// A request with its place in the stream. The journal and the buffer share one copy.
struct JournalEntry {
  std::uint64_t position = 0;
  std::uint64_t rows_before = 0;  // Tells how many rows a damaged stretch of the journal held.
  Request request;

  std::size_t rows() const;
};

Record record_of(const std::shared_ptr<JournalEntry>& entry);

// Throws BadState.
JournalEntry entry_of(const Record& record);

}  // namespace mife
