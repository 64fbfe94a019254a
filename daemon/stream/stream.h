#pragma once

#include <set>

#include "config/settings.h"
#include "daemon/base/frame_gate.h"
#include "daemon/stream/input/catalogue.h"
#include "daemon/stream/input/host_names.h"
#include "daemon/stream/stream_status.h"
#include "daemon/stream/worker/checkpointer.h"

namespace mife {

class Writer;

// Joins the parts of one stream. Network thread only.
//
//     writers -> sequencer -> journal and buffer -> worker -> logs -> cursors
class Stream {
 public:
  Stream(std::string name, StreamStart start, const Settings& settings, const Threads& threads,
         MemoryBudget& memory, std::shared_ptr<Feed> feed);

  const std::string& name() const { return name_; }
  const StreamDefinition& definition() const { return catalogue_.definition(); }
  const Feed& feed() const { return logs_.feed(); }
  const WorkStatus& work() const { return scheduler_.work(); }
  const IngestCounters& counters() const { return sequencer_.counters(); }
  AsyncLog& late_log() { return logs_.late(); }
  OutputPositions& outputs() { return outputs_; }

  void submit(Request request, Sequencer::Replies replies = {});
  void retune();  // Follows its settings as they are now. They must fit its model.

  enum class When : std::uint8_t { at_once, after_what_is_acknowledged };
  void ask(Query query, When when);

  // Once a second: gives the pipeline the time, tries again what the disk refused, and writes and trims the
  // logs.
  void tick();
  void wind_down();  // From now on it finishes what it has, and takes a last checkpoint.
  void release_senders() { sequencer_.release(); }

  const std::string& failure() const { return scheduler_.failure(); }
  bool is_idle() const;
  bool is_stuck() const;
  bool has_events() const { return sequencer_.next_position() > 0; }
  bool has_writers() const { return !writers_.empty(); }
  StreamStatus status() const;

 private:
  friend Writer;

  void advance();
  void take_report(const StreamWorker::Report& report);
  void report_storage();
  void submit_tick();
  void pause_clock();
  void count_unused(const std::string& source, const std::string& reason, std::uint64_t count);
  void count_late(const AssemblyStatus& before, const AssemblyStatus& now, bool is_news);
  bool is_holding_back() const {
    return sequencer_.waiting() > 0 || sequencer_.must_pause() || logs_.is_behind();
  }
  std::string disk_problem() const;

  std::string name_;
  const Settings& settings_;
  Executor worker_thread_;
  Catalogue catalogue_;
  Sequencer sequencer_;
  StreamLogs logs_;
  OutputPositions outputs_;
  Checkpointer checkpointer_;
  Scheduler scheduler_;

  std::set<Writer*> writers_;
  FrameGate frame_gate_;
  HostNames host_names_;
  StreamNotes notes_;
  std::uint64_t levels_chained_at_trim_ = 0;
  std::uint64_t ticks_ = 0;
  bool is_winding_down_ = false;
  bool is_clock_paused_ = false;
  std::int64_t last_tick_ns_ = now_ns();
  bool has_reported_disk_ = false;
};

}  // namespace mife
