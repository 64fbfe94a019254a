#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/settings.h"
#include "core/projection/pipeline.h"
#include "daemon/publish/feed.h"
#include "daemon/stream/sequencer.h"
#include "daemon/stream/threads.h"

namespace mife {

// One stream, from its sequencer through its buffer and pipeline to its feed.
//
// Everything belongs to the network thread, except `step`, which alone touches the pipeline and reads
// the buffer. At most one step is under way, on any worker.
class Stream {
 public:
  Stream(std::string name, std::vector<std::string> tags, const Settings& settings, Threads threads,
         std::shared_ptr<Feed> feed);

  const std::string& name() const { return name_; }
  const std::vector<std::string>& tags() const { return tags_; }

  const StreamSettings& settings() const { return settings_; }
  RowShape shape() const { return {tags_.size() - (settings_.label ? 1 : 0), settings_.label.has_value()}; }

  // Runs on a worker, between two events. What it returns then runs on the network thread.
  using Question = std::function<Task(const Pipeline&)>;
  void ask(Question question);

  // See Sequencer::submit. `admitted` is also called if the stream fails.
  void submit(Request request, Sequencer::Admitted admitted);
  std::uint64_t last_sequence(const Run& run) const { return sequencer_.last_sequence(run); }

  const std::string& failure() const { return failure_; }
  bool is_drained() const { return !stepping_; }
  StreamStatus status() const;

 private:
  void admit_and_schedule();
  void step(const std::vector<Question>& questions);
  void end_step(const ModelStatus& model, const std::string& failure);
  void log_changes(const ModelStatus& model) const;

  std::string name_;
  std::vector<std::string> tags_;
  StreamSettings settings_;
  Threads threads_;
  std::shared_ptr<Feed> feed_;
  LevelBuffer<Event> buffer_;
  Sequencer sequencer_{buffer_};
  Pipeline pipeline_;
  std::vector<Question> questions_;
  bool stepping_ = false;
  std::uint64_t levels_chained_at_trim_ = 0;
  ModelStatus model_;
  std::string failure_;
};

}  // namespace mife
