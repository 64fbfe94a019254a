#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "config/settings.h"
#include "daemon/stream/logs/feed.h"
#include "daemon/stream/input/catalogue.h"
#include "daemon/stream/worker/checkpointer.h"
#include "daemon/base/frame_gate.h"
#include "daemon/stream/input/sequencer.h"

namespace mife {

class Decoded;

// One stream, from its sequencer through its journal, buffer and pipeline to its feed.
//
// Everything belongs to the network thread, except `run`, which alone touches the state and reads the
// buffer. At most one step is under way, on any worker, and it takes only entries that are durable.
class Stream {
 public:
  Stream(std::string name, StreamStart start, const Settings& settings, const Threads& threads,
         SharedMemory& memory, std::shared_ptr<Feed> feed);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  const std::string& name() const { return name_; }
  Catalogue& catalogue() { return catalogue_; }
  const Feed& feed() const { return *feed_; }
  const RunTable& runs() const { return sequencer_.runs(); }
  FrameGate& frame_gate() { return frame_gate_; }
  AsyncLog& late_log() { return late_; }

  void submit(Request request, Sequencer::Replies replies = {});

  // Follows its settings as they are now. They must fit its model.
  void retune();

  // These two are in stream_input.cpp. The first also submits the tags that are new.
  Catalogue::Match columns_for(std::span<const std::string> names);
  // Returns why readings were turned away, unless the settings simply do not choose them.
  std::string submit_decoded(Decoded decoded, Sequencer::Replies replies);

  void count_unused(const std::string& source, const std::string& reason, std::uint64_t count);
  void set_link(const std::string& name, const std::string& problem) { links_[name] = problem; }
  void remove_link(const std::string& name) { links_.erase(name); }

  enum class When : std::uint8_t { at_once, after_what_is_acknowledged };
  void ask(Query question, When when);

  // Once a second: tells the pipeline the time, tries again what the disk refused, and writes and trims the
  // logs.
  void tick();

  // From now on it finishes what it has, and takes a last checkpoint.
  void wind_down();
  void release_senders() { sequencer_.release(); }
  void release_sender(const Run& run) { sequencer_.release(run); }

  const std::string& failure() const { return failure_; }
  std::string disk_problem() const;
  bool is_holding_back() const { return sequencer_.waiting() > 0 || must_pause(); }
  bool is_idle() const;
  bool is_stuck() const;
  bool has_events() const { return sequencer_.next_position() > 0; }
  StreamStatus status() const;

 private:
  struct Step;

  void advance();
  bool must_pause() const;
  void run(Step& step);
  void finish(Step& step);
  void report_storage();
  void tell_time();
  void count_late(const AssemblyStatus& before, const AssemblyStatus& now);

  std::string name_;
  const Settings& settings_;
  Retention retention_;
  Threads threads_;
  SharedMemory& memory_;
  Catalogue catalogue_;
  std::shared_ptr<Feed> feed_;
  EntryBuffer buffer_;
  AsyncLog journal_;
  AsyncLog vectors_;
  AsyncLog late_;
  Sequencer sequencer_;
  Checkpointer checkpointer_;
  FrameGate frame_gate_;
  std::unique_ptr<StreamState> state_;
  std::multimap<std::uint64_t, Query> questions_;  // By the position that each waits for.
  std::uint64_t applied_position_;
  std::uint64_t trimmed_at_row_ = 0;
  std::size_t counted_bytes_ = 0;
  std::uint64_t levels_chained_at_trim_ = 0;
  std::uint64_t ticks_ = 0;
  bool stepping_ = false;
  bool winding_down_ = false;
  bool has_told_of_pause_ = false;
  bool is_fit_due_ = true;
  std::uint64_t fitted_position_;
  std::chrono::steady_clock::time_point last_progress_;  // Of the step under way.
  std::optional<std::chrono::steady_clock::time_point> last_input_;
  WorkStatus work_;
  RecentFit fit_;
  UnusedCounts unused_;
  std::map<std::string, std::string> links_;
  std::vector<std::string> damage_;
  std::string reported_problem_;
  std::string failure_;
};

}  // namespace mife
