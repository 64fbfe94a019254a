#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "core/support/fields.h"

namespace mife {

// One count of sequence numbers by one source.
struct Run {
  std::string source;
  std::uint64_t number = 0;

  auto operator<=>(const Run&) const = default;
  void store(Fields& field) { field(1, source)(2, number); }
};

// The last sequence number of each run. Past its limit it forgets the run longest silent.
class RunTable {
 public:
  static constexpr std::size_t max_runs = 16'384;

  std::uint64_t last_sequence(const Run& run) const;
  bool knows_source(const std::string& source) const;
  void advance(const Run& run, std::uint64_t sequence);

  void store(Fields& field) { field(1, requests_)(2, runs_); }

 private:
  struct Progress {
    std::uint64_t sequence = 0;
    std::uint64_t heard = 0;

    void store(Fields& field) { field(1, sequence)(2, heard); }
  };

  std::map<Run, Progress> runs_;
  std::uint64_t requests_ = 0;
};

}  // namespace mife
