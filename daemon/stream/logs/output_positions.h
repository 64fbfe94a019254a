#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "config/output_settings.h"
#include "daemon/base/threads.h"
#include "daemon/store/store.h"
#include "daemon/stream/logs/feed.h"
#include "daemon/stream/logs/output_status.h"

namespace mife {

// The snapshot `outputs`.
struct StoredPositions {
  std::uint64_t first_epoch = 0;  // Those of an earlier stream with the same name are of no use.
  std::map<std::string, OutputPosition> by_output;
  bool are_lost = false;

  // This blocks. A snapshot that is damaged is noted in `damage`.
  static StoredPositions load(Snapshot& snapshot, std::uint64_t first_epoch,
                              std::vector<std::string>& damage);
  void store(Fields& field) { field(1, first_epoch)(2, by_output); }
};

// How far each output has come in one stream. A position is stored some time after its rows were
// acknowledged, so a crash repeats rows and skips none. Network thread only.
class OutputPositions {
 public:
  // With no snapshot, nothing is stored.
  OutputPositions(std::string stream, std::unique_ptr<Snapshot> snapshot, const Feed& feed, AsyncLog& journal,
                  Threads threads);

  // Once, when the feed is at its row. The journal takes no event until a new output's start is stored, or a
  // crash would move that start past acknowledged rows.
  void resume(const StoredPositions& stored, const std::vector<OutputSettings>& outputs);
  void follow(const std::vector<OutputSettings>& outputs);  // Adds and forgets positions.

  OutputStatus* find(const std::string& output);
  void note_change(bool is_urgent);  // Of a position.

  void tick();
  void wind_down();  // From now on each change is stored at once.

  bool is_idle() const { return !is_saving_; }
  OutputStatuses status() const;

 private:
  struct File;

  // The rows before `end_row` were there at `time`.
  struct Mark {
    std::uint64_t end_row;
    Clock::time_point time;
  };

  bool add_and_forget(const std::vector<OutputSettings>& outputs, bool from_oldest);
  StoredPositions current() const;
  void save_if_due();
  void mark_time();

  std::string stream_;
  std::shared_ptr<File> file_;
  const Feed& feed_;
  AsyncLog& journal_;
  Threads threads_;
  OutputStatuses outputs_;
  std::deque<Mark> marks_;
  std::uint64_t saves_ = 0;
  std::uint64_t ticks_to_wait_ = 0;
  bool has_changed_ = false;
  bool is_due_ = false;
  bool is_saving_ = false;
  bool is_winding_down_ = false;
};

}  // namespace mife
