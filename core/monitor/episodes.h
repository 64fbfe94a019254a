#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/monitor/history.h"

namespace mife {

// Some of the rows of the latest alarms, in case that these turn out to be normal.
class Episodes {
 public:
  struct Episode {
    std::uint64_t id = 0;  // Its alarm's.
    std::uint64_t rows = 0;
    bool is_sensor = false;
    std::vector<Stretch> stretches;  // Its first, its last, and some between. None once it is adopted.
    std::vector<double> shift;       // Of each tag from before it to after, if the plant has changed over.

    void store(Fields& field) { field(1, id)(2, rows)(3, is_sensor)(4, stretches)(5, shift); }
  };

  void begin(std::uint64_t id, std::optional<Stretch> before, std::size_t tags);
  void add(Stretch stretch, bool is_sensor, std::size_t tags);  // To the latest.

  // Ids of the latest and of those that it repeats, if they have been in the same state for this long.
  std::vector<std::uint64_t> recurring(const MonitorModel& model, std::uint64_t least_rows) const;

  // The same, if the latest has just ended with the plant at another level, as one before it did.
  std::vector<std::uint64_t> changeovers(const MonitorModel& model, RowsView after);

  bool has(std::uint64_t id) const;
  std::uint64_t rows_of(std::uint64_t id) const;
  const Episode& latest() const { return episodes_.back(); }
  void adopt(std::uint64_t id, History& history, std::size_t tags);

  void store(Fields& field) { field(1, episodes_); }

 private:
  std::vector<Episode> episodes_;
};

}  // namespace mife
