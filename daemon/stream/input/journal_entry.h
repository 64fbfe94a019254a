#pragma once

#include <cstdint>
#include <memory>

#include "core/projection/event.h"
#include "daemon/store/store.h"
#include "daemon/stream/input/run_table.h"
#include "daemon/base/threads.h"

namespace mife {

class Pipeline;

// Runs on a worker, between two events. What it returns then runs on the network thread.
using Query = std::function<Task(const Pipeline&)>;

struct Request {
  Event event;
  Run run;
  std::uint64_t sequence = 0;  // 0: not numbered, so never taken for a resend.
  Query afterwards;         // Asked right after the event, if given. Not stored.
};

// A request with its place in the stream. The journal and the buffer share one copy.
struct JournalEntry {
  std::uint64_t position = 0;
  std::uint64_t rows_before = 0;  // Tells how many rows a damaged stretch of the journal held.
  Request request;

  std::size_t rows() const;
};

Record record_of(const std::shared_ptr<JournalEntry>& entry);

// Throws BadArchive.
JournalEntry entry_of(const Record& record);

}  // namespace mife
