#include "core/monitor/episodes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/monitor/view_kernel.h"
#include "core/support/random.h"

namespace mife {
namespace {

using Episode = Episodes::Episode;

constexpr double least_cosine = 0.7;

// Stretches that are kept of an episode's start, and as many of its end.
std::size_t edge_of(std::size_t tags) {
  return History::capacity(tags) / 16;
}

double cosine_of(const std::vector<double>& one, const std::vector<double>& other) {
  const auto dot = [size = std::min(std::ssize(one), std::ssize(other))](const auto& left,
                                                                         const auto& right) {
    return std::inner_product(left.begin(), left.begin() + size, right.begin(), 0.0);
  };
  return dot(one, other) / std::sqrt((dot(one, one) * dot(other, other)) + 1e-30);
}

// The sum of its static errors. It is made anew each time, since the regressions change.
std::vector<double> state_of(const Episode& episode, const MonitorModel& model) {
  std::vector<double> state(model.tags());
  TagErrors errors{};
  for (const Stretch& stretch : episode.stretches) {
    const Block block = block_ending(stretch.rows(model.tags()).view(), model.spans, stretch.size());
    for (std::size_t tag = 0; tag < model.tags(); ++tag) {
      find_errors(block, tag, model.regressions[tag], model.spans, errors);
      for (float& error : errors.fixed) error *= model.scales(Scale::static_gain, tag);
      soften(errors.fixed);
      for (std::size_t row = 0; row < block.rows; ++row)
        state[tag] += block.doubt_of(tag, row) < 0 ? 0 : errors.fixed[row];
    }
  }
  return state;
}

struct Level {
  double mean = 0;
  double deviation = 0;
};

Level level_of(const Block& block, std::size_t tag) {
  const std::span<const float> values(block.series(tag), block.rows);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(block.rows);
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / static_cast<double>(block.rows))};
}

}  // namespace

void Episodes::begin(std::uint64_t id, std::optional<Stretch> before, std::size_t tags) {
  constexpr std::size_t most_episodes = 16;
  // A wide stream has room for one long episode before the latest, or for several brief ones.
  const std::size_t most_stretches =
      std::clamp(22'000 / tags, (5 * edge_of(tags)) + 1, History::capacity(tags));
  std::size_t stretches = 0;
  for (const Episode& episode : episodes_) stretches += episode.stretches.size();
  // Of the older half the shortest goes, so that a few blips do not push out a mode.
  while (episodes_.size() >= most_episodes || stretches > most_stretches) {
    const auto older = std::span(episodes_).first(divide_up(episodes_.size(), 2));
    const auto shortest =
        episodes_.begin() + (std::ranges::min_element(older, {}, &Episode::rows) - older.begin());
    stretches -= shortest->stretches.size();
    episodes_.erase(shortest);
  }
  episodes_.push_back({id});
  if (before) episodes_.back().stretches.push_back(std::move(*before));
}

void Episodes::add(Stretch stretch, bool is_sensor, std::size_t tags) {
  Episode& episode = episodes_.back();
  std::vector<Stretch>& kept = episode.stretches;
  episode.rows += stretch.size();
  episode.is_sensor = is_sensor;
  kept.push_back(std::move(stretch));
  const std::size_t edge = edge_of(tags);
  const std::size_t middle = 3 * edge;
  if (kept.size() <= middle + (2 * edge)) return;
  // The one that is no longer of the end takes its chance in a reservoir.
  const auto seen = static_cast<double>(std::max(middle + 1, (episode.rows / Block::most_rows) - (2 * edge)));
  const auto drawn = static_cast<std::size_t>(Random(episode.rows).uniform() * seen);
  kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(edge + std::min(drawn, middle)));
}

std::vector<std::uint64_t> Episodes::recurring(const MonitorModel& model, std::uint64_t least_rows) const {
  constexpr std::uint64_t least_visit = 2 * Block::most_rows;
  const auto is_visit = [](const Episode& episode) { return episode.rows >= least_visit; };
  // It may be a sensor that fails again and again.
  if (latest().is_sensor) least_rows = std::max<std::uint64_t>(least_rows, 20'000);
  std::uint64_t rows = 0;
  for (const Episode& episode : episodes_) rows += is_visit(episode) ? episode.rows : 0;
  if (!is_visit(latest()) || rows < least_rows || rows == latest().rows) return {};
  const std::vector<double> state = state_of(latest(), model);
  std::vector<std::uint64_t> ids;
  rows = 0;
  for (const Episode& episode : episodes_) {
    if (!is_visit(episode) || cosine_of(state, state_of(episode, model)) < least_cosine) continue;
    ids.push_back(episode.id);
    rows += episode.rows;
  }
  if (ids.size() < (latest().is_sensor ? 3 : 2) || rows < least_rows) ids.clear();
  return ids;
}

std::vector<std::uint64_t> Episodes::changeovers(const MonitorModel& model, RowsView after) {
  Episode& episode = episodes_.back();
  const Stretch& first = episode.stretches.front();
  if (first.first_row() + first.size() > episode.id + 1) return {};  // How it was before is not known.
  const Block from = block_ending(first.rows(model.tags()).view(), model.spans, first.size());
  const Block to = block_ending(after, model.spans);
  std::vector<double> shift(model.tags());
  std::size_t shifted = 0;
  for (std::size_t tag = 0; tag < model.tags(); ++tag) {
    const Level was = level_of(from, tag);
    const Level is = level_of(to, tag);
    shift[tag] = is.mean - was.mean;
    shifted += std::abs(shift[tag]) > std::max<double>(0.5, 2 * (was.deviation + is.deviation)) ? 1 : 0;
  }
  if (shifted < std::max<std::size_t>(2, model.watched_tags() / 4)) return {};
  episode.shift = std::move(shift);
  std::vector<std::uint64_t> ids;
  for (const Episode& other : episodes_) {
    if (std::abs(cosine_of(episode.shift, other.shift)) > least_cosine) ids.push_back(other.id);
  }
  if (ids.size() < 2) ids.clear();
  return ids;
}

bool Episodes::has(std::uint64_t id) const {
  return std::ranges::find(episodes_, id, &Episode::id) != episodes_.end();
}

std::uint64_t Episodes::rows_of(std::uint64_t id) const {
  return std::ranges::find(episodes_, id, &Episode::id)->rows;
}

void Episodes::adopt(std::uint64_t id, History& history, std::size_t tags) {
  const auto episode = std::ranges::find(episodes_, id, &Episode::id);
  std::vector<Stretch> stretches = std::move(episode->stretches);
  const bool is_changeover = !episode->shift.empty();
  *episode = {.id = id, .shift = std::move(episode->shift)};
  const std::size_t edge = std::min(edge_of(tags), divide_up(stretches.size(), 3));
  for (std::size_t index = 0; index < stretches.size(); ++index) {
    const bool is_rare = is_changeover || index < edge || index + edge >= stretches.size();
    history.adopt(std::move(stretches[index]), is_rare, tags);
  }
}

}  // namespace mife
