#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/monitor/monitor_model.h"

namespace mife {

// Notices tags that have come or gone since a fit, from the last row of each stretch.
class Presence {
 public:
  struct News {
    bool has_newcomer = false;  // A tag that is not watched has values, which the history needs.
    bool wants_fit = false;
    bool has_returner = false;  // The last fit may have done without it.
  };

  News take(std::span<const double> row, const MonitorModel& model) {
    streaks_.resize(row.size());
    News news;
    for (std::size_t tag = 0; tag < row.size(); ++tag) {
      std::int32_t& streak = streaks_[tag];
      news.has_returner = news.has_returner || (streak == -enough && std::isfinite(row[tag]));
      streak = std::isfinite(row[tag]) ? std::clamp(streak + 1, 1, enough + 1)
                                       : std::clamp(streak - 1, -enough, -1);
      const bool is_watched = tag < model.tags() && model.spans[tag].is_watched();
      news.has_newcomer = news.has_newcomer || (!is_watched && streak > 1 && streak <= enough);
      news.wants_fit = news.wants_fit || (!is_watched && streak == enough);
    }
    if (std::ranges::find(streaks_, -enough) == streaks_.end()) return news;
    for (const Regression& regression : model.regressions) {
      for (const std::size_t partner : regression.partners)
        news.wants_fit = news.wants_fit || streaks_[partner] == -enough;
    }
    return news;
  }

  std::vector<bool> absent(std::size_t tags) const {
    std::vector<bool> is_absent(tags);
    for (std::size_t tag = 0; tag < std::min(tags, streaks_.size()); ++tag)
      is_absent[tag] = streaks_[tag] == -enough;
    return is_absent;
  }

  void store(Fields& field) { field(1, streaks_); }

 private:
  static constexpr std::int32_t enough = 8;

  std::vector<std::int32_t> streaks_;  // Of stretches that ended with a value, or if negative without.
};

}  // namespace mife
