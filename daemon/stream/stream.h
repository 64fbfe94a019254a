#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "config/settings.h"
#include "daemon/publish/feed.h"
#include "daemon/stream/checkpointer.h"
#include "daemon/stream/frame_gate.h"
#include "daemon/stream/sequencer.h"

namespace mife {

// What all streams share of the memory budget.
struct SharedMemory {
  std::size_t budget_bytes = 0;
  std::size_t model_bytes = 0;
  std::size_t buffered_bytes = 0;
};

// One stream, from its sequencer through its journal, buffer and pipeline to its feed.
//
// Everything belongs to the network thread, except `step`, which alone touches the state and reads the
// buffer. At most one step is under way, on any worker, and it takes only entries that are durable.
class Stream {
 public:
  Stream(std::string name, StreamStart start, const Settings& settings, const Threads& threads,
         SharedMemory& memory, std::shared_ptr<Feed> feed);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  const std::string& name() const { return name_; }
  const StreamSettings& settings() const { return settings_; }

  // As it will be once every event so far is applied.
  const StreamDefinition& definition() const { return definition_; }

  void submit(Request request, Sequencer::Replies replies = {});
  std::uint64_t last_sequence(const Run& run) const { return sequencer_.runs().last_sequence(run); }
  FrameGate& frame_gate() { return frame_gate_; }

  // Runs on a worker, between two events. What it returns then runs on the network thread.
  using Question = std::function<Task(const Pipeline&)>;
  void ask(Question question);

  // Once a second: tries again what the disk refused, and writes and trims the vectors.
  void tick();

  // From now on it finishes what it has, and takes a last checkpoint.
  void wind_down();
  void release_senders() { sequencer_.abandon(); }

  const std::string& failure() const { return failure_; }
  bool is_idle() const;
  bool has_events() const { return sequencer_.next_position() > 0; }
  StreamStatus status() const;

 private:
  struct Step;

  void advance();
  bool must_pause() const;
  void run(Step& step);
  void finish(Step& step);
  void report_changes(const ModelStatus& model) const;
  void report_storage();
  std::string disk_problem() const;

  std::string name_;
  StreamSettings settings_;
  StreamDefinition definition_;
  Threads threads_;
  SharedMemory& memory_;
  std::shared_ptr<Feed> feed_;
  EntryBuffer buffer_;
  AsyncLog journal_;
  AsyncLog vectors_;
  Sequencer sequencer_;
  Checkpointer checkpointer_;
  FrameGate frame_gate_;
  std::unique_ptr<StreamState> state_;
  std::vector<Question> questions_;
  std::uint64_t applied_position_;
  std::uint64_t trimmed_at_row_ = 0;
  std::size_t counted_bytes_ = 0;
  std::uint64_t levels_chained_at_trim_ = 0;
  std::uint64_t ticks_ = 0;
  bool stepping_ = false;
  bool winding_down_ = false;
  ModelStatus model_;
  std::size_t open_rows_;
  std::vector<std::string> damage_;
  std::string reported_problem_;
  std::string failure_;
};

}  // namespace mife
