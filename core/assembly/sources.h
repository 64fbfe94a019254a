#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/assembly/assembly_settings.h"
#include "core/assembly/assembly_status.h"
#include "core/assembly/readings.h"

namespace mife {

// How far each source has come, and from which time on it is gone. `elapsed` is the assembler's own
// clock; all other times are the sources'.
class Sources {
 public:
  static constexpr std::size_t max_sources = 10'000;

  struct Departure {
    std::uint32_t source = 0;
    std::int64_t after_ns = 0;
    std::int64_t noticed = 0;
    bool is_dead = false;

    void store(Fields& field) { field(1, source)(2, after_ns)(3, noticed)(4, is_dead); }
  };

  // Past the limit, further sources count as the last.
  std::uint32_t id_of(const Readings& readings);

  // The source has sent readings, of which the newest usable one has this time.
  void hear(std::uint32_t source, std::int64_t newest_ns, std::int64_t elapsed,
            const AssemblySettings& settings);

  void lose(const SourceGone& gone, std::int64_t elapsed);
  void lose_all(std::int64_t elapsed);
  void lose_the_silent(std::int64_t elapsed, const AssemblySettings& settings);

  // Removes and returns the departures before a row's start.
  std::vector<Departure> take_departures(std::int64_t row_ns);

  void step_back_to(std::int64_t time_ns);

  SourceStatus& status(std::uint32_t source) { return sources_[source].status; }
  std::vector<SourceStatus> status() const;

  // Whether its tags are missing in the row that is being made.
  bool is_hidden(std::uint32_t source) const { return sources_[source].is_hidden; }
  void set_hidden(std::uint32_t source, bool hidden) { sources_[source].is_hidden = hidden; }

  void store(Fields& field);

 private:
  struct Source {
    SourceStatus status;
    bool is_connectionless = false;
    bool is_hidden = false;
    std::int64_t progress_ns = INT64_MIN;
    std::int64_t heard = 0;

    void store(Fields& field) {
      field(1, status)(2, is_connectionless)(3, is_hidden)(4, progress_ns)(5, heard);
    }
  };

  void depart(std::uint32_t source, std::int64_t elapsed, bool is_dead);

  std::vector<Source> sources_;
  std::map<std::string, std::uint32_t> ids_;
  std::vector<Departure> departures_;
  std::int64_t silence_checked_ = 0;
};

}  // namespace mife
