#pragma once

#include <map>

#include "core/assembly/assembly_settings.h"
#include "core/assembly/assembly_status.h"
#include "core/assembly/readings.h"
#include "core/assembly/times.h"

namespace mife {

// How far each source has come, whether rows wait for it, and in which rows its tags count. `elapsed` is the
// assembler's own clock; all other times are the sources'.
class Sources {
 public:
  static constexpr std::size_t max_sources = 10'000;

  // From the rows after this time on, the source's tags are missing, void, or back.
  struct Change {
    std::uint32_t source = 0;
    std::int64_t after_ns = 0;
    std::int64_t noticed = 0;
    bool is_dead = false;
    bool is_return = false;

    void store(Fields& field) { field(1, source)(2, after_ns)(3, noticed)(4, is_dead)(5, is_return); }
  };

  struct Message {
    std::int64_t oldest_ns = INT64_MAX;  // Both of its readings that are in open rows.
    std::int64_t newest_ns = no_time;
    bool has_missed_rows = false;  // With a change to a value that is in use.
    bool is_live = true;

    bool is_timely() const { return newest_ns != no_time; }
  };

  // Past the limit, further sources count as the last.
  std::uint32_t id_of(const Readings& readings);
  // `newest_ns` is the stream's, before this message.
  void hear(std::uint32_t source, const Message& message, std::int64_t newest_ns, std::int64_t elapsed,
            const AssemblySettings& settings);
  void lose(const SourceGone& gone, std::int64_t elapsed);
  void restart(std::int64_t elapsed);
  void lose_the_silent(std::int64_t elapsed, const AssemblySettings& settings);
  void step_back_to(std::int64_t time_ns);
  bool has_any_on_time() const;
  // Returns the time up to which the flush closes rows.
  std::int64_t begin_flush(const std::string& name);
  void end_flush(const std::string& name);

  // Every source is awaited for the rows of a backlog, and for any row until it is heard after a restart.
  bool awaits_any(std::int64_t time_ns, bool is_backlog);
  std::optional<std::uint32_t> furthest_behind(std::int64_t time_ns, bool is_backlog) const;
  // Of those that have not come this far, until they have a timely reading.
  void stop_awaiting(std::int64_t time_ns, std::int64_t silent_since);
  std::int64_t last_gain() const { return last_gain_; }  // When a source that is behind was last catching up.
  std::int64_t progress_ns(std::uint32_t source) const { return sources_[source].progress_ns; }

  // Removes and returns the changes before a row's start.
  std::vector<Change> take_changes(std::int64_t row_ns);
  // Whether its tags are missing in the row that is being made.
  bool is_hidden(std::uint32_t source) const { return sources_[source].is_hidden; }
  void set_hidden(std::uint32_t source, bool hidden) { sources_[source].is_hidden = hidden; }
  bool has_own_times(std::uint32_t source) const { return sources_[source].has_own_times; }

  SourceStatus& status(std::uint32_t source) { return sources_[source].status; }
  std::vector<SourceStatus> status() const;
  void store(Fields& field);

 private:
  enum class Awaited : std::uint8_t { for_backlogs, for_all_rows, no_longer };

  struct Source {
    SourceStatus status;
    bool is_connectionless = false;
    bool is_hidden = false;
    std::int64_t progress_ns = no_time;  // Its newest timely reading.
    std::int64_t heard = 0;
    Awaited awaited = Awaited::for_backlogs;
    bool has_own_times = true;
    std::int64_t late_since = no_time;  // When the first late message came after its last timely one.
    std::int64_t front_ns = no_time;  // Where its backlog had come to when it last gained, and when that was.
    std::int64_t front_elapsed = 0;
    FlushOutcome at_last_flush;

    bool holds_up(std::int64_t time_ns, bool is_backlog) const {
      return progress_ns != no_time && progress_ns < time_ns &&
             (awaited == Awaited::for_all_rows || (awaited == Awaited::for_backlogs && is_backlog));
    }

    void store(Fields& field) {
      field(1, status)(2, is_connectionless)(3, is_hidden)(4, progress_ns)(5, heard)(6, awaited)(
          7, has_own_times);
      field(8, late_since)(9, front_ns)(10, front_elapsed)(11, at_last_flush);
    }
  };

  void take_back(std::uint32_t source, const Message& message, std::int64_t elapsed, std::int64_t wait);
  void note_gain(Source& source, const Message& message, std::int64_t newest_ns, std::int64_t elapsed,
                 std::int64_t wait);
  void depart(std::uint32_t source, std::int64_t elapsed, bool is_dead);
  void add(const Change& change);

  std::vector<Source> sources_;
  std::map<std::string, std::uint32_t> ids_;
  std::vector<Change> changes_;
  std::int64_t silence_checked_ = 0;
  std::int64_t last_gain_ = 0;
  bool has_restarted_ = false;      // Some source may be awaited for all rows.
  std::uint32_t last_awaited_ = 0;  // Tried first, as there may be thousands.
};

}  // namespace mife
