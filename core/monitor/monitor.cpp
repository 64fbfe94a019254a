#include "core/monitor/monitor.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/monitor/calibration.h"
#include "core/monitor/monitor_fit.h"
#include "core/rows/tag_pattern.h"

namespace mife {
namespace {

constexpr std::size_t rows_before_open = Block::most_rows + Regression::lags;
constexpr std::uint64_t first_fit = 8 * Block::most_rows;
constexpr std::uint64_t most_rows_between_fits = 100'000;

// Rows with no pace of their own count as a thousand to the day.
std::uint64_t rows_per_day(const Monitor::Plant& plant) {
  constexpr std::uint64_t least = 1000;
  return plant.interval ? std::max<std::uint64_t>(least, std::chrono::days(1) / *plant.interval) : least;
}

// It keeps the order of the scores, and makes the lowest positive.
float published(double score) {
  constexpr double knee = 0.25;
  return static_cast<float>(score >= knee ? score : knee * knee / ((2 * knee) - score));
}

}  // namespace

void Monitor::configure(const AlarmSettings& settings, std::span<const std::string> tags) {
  if (!settings.is_on) forget();
  if (settings.ignore != settings_.ignore && !is_given()) state_.next_fit = 0;
  settings_ = settings;
  tags_.clear();
  ignored_.clear();
  add_tags(tags);
}

void Monitor::add_tags(std::span<const std::string> tags) {
  for (const std::string& tag : tags) {
    if (matches_any(settings_.ignore, tag)) ignored_.push_back(tags_.size());
    tags_.push_back(tag);
  }
  RowBatch& recent = state_.recent;
  if (recent.tags < tags_.size()) recent.insert_columns(recent.tags, tags_.size() - recent.tags);
}

std::size_t Monitor::rows_alike(std::size_t most) const {
  if (state_.model || !settings_.is_on) return most;
  const std::uint64_t to_learn = first_fit - std::min(first_fit, state_.history.rows());
  return std::min(most, round_up(std::max<std::size_t>(to_learn, 1), Block::most_rows) - state_.open.rows);
}

std::vector<std::size_t> Monitor::hidden_tags(const Plant& plant) const {
  std::vector<std::size_t> hidden;
  std::ranges::set_union(ignored_, plant.left_out, std::back_inserter(hidden));
  return hidden;
}

Monitor::Verdicts Monitor::watch(RowsView rows, std::span<const std::int64_t> time_ns,
                                 std::uint64_t first_row, const Plant& plant) {
  Verdicts verdicts;
  for (std::size_t first = 0; first < rows.size();) {
    const auto times = time_ns.subspan(time_ns.empty() ? 0 : first);
    state_.next_row = first_row + first;
    if (const Alarm* open = record_.open(); open != nullptr && open->state != Alarm::State::active)
      verdicts.alarms.push_back(
          record_.end({state_.next_row, times.empty() ? std::nullopt : std::optional(times[0])}));
    if (!settings_.is_on) break;
    const std::size_t count =
        rows_that_follow(times, std::min(rows.size() - first, Block::most_rows - state_.open.rows), plant);
    remember(rows.slice(first, count), times.first(times.empty() ? 0 : count), plant);
    if (state_.model) judge(count, verdicts);
    state_.next_row += count;
    first += count;
    if (state_.open.rows == Block::most_rows) close_stretch(plant);
  }
  return verdicts;
}

// After a pause, the rows before say nothing about the next.
std::size_t Monitor::rows_that_follow(std::span<const std::int64_t> time_ns, std::size_t most,
                                      const Plant& plant) {
  if (time_ns.empty() || !plant.interval) return most;
  const auto is_pause = [longest = 16 * static_cast<double>(plant.interval->count())](std::int64_t from,
                                                                                      std::int64_t to) {
    return std::abs(static_cast<double>(to) - static_cast<double>(from)) > longest;
  };
  const std::vector<std::int64_t>& before = state_.recent.time_ns;
  if (!before.empty() && is_pause(before.back(), time_ns[0])) state_.maker.break_off();
  time_ns = time_ns.first(most);
  return std::min<std::size_t>(most, std::ranges::adjacent_find(time_ns, is_pause) - time_ns.begin() + 1);
}

void Monitor::remember(RowsView rows, std::span<const std::int64_t> time_ns, const Plant& plant) {
  RowBatch& recent = state_.recent;
  if (recent.size() == 0) recent.tags = tags_.size();
  if (time_ns.empty() || recent.time_ns.size() != recent.size())
    recent.time_ns.assign(time_ns.empty() ? 0 : recent.size(), time_ns.empty() ? 0 : time_ns[0]);
  recent.time_ns.insert(recent.time_ns.end(), time_ns.begin(), time_ns.end());
  const std::vector<std::size_t> hidden = hidden_tags(plant);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    recent.append(rows.row(row).first(recent.tags));
    for (const std::size_t tag : hidden) recent.values[recent.values.size() - recent.tags + tag] = missing;
  }
  state_.open.rows += rows.size();
}

void Monitor::judge(std::size_t rows, Verdicts& verdicts) {
  const MonitorModel& model = *state_.model;
  state_.maker.make(state_.recent.view().slice(state_.recent.size() - rows, rows), model.spans, block_,
                    parallel_);
  errors_.find(block_, model, model.regressions, parallel_);
  const double gain = settings_.sensitivity / state_.margin.get();
  for (std::size_t row = 0; row < rows; ++row) {
    const auto baselines = state_.delay.is_quiet() ? Scorer::Baselines::following : Scorer::Baselines::held;
    const float own = state_.scorer.score(errors_, row, model, baselines);
    const double score = own * gain;
    if (!state_.scorer.is_known_upset(own)) state_.open.peak = std::max(state_.open.peak, double{own});
    state_.open.sum += own;
    const bool was_on = state_.delay.is_on();
    if ((!is_vouched_ && state_.delay.take(score)) || was_on) follow_alarm(row, rows, score, verdicts);
    verdicts.score.push_back(published(score));
    verdicts.in_alarm.push_back(state_.delay.is_on() ? 1 : 0);
    if (blames_each_row_) verdicts.blamed.push_back(Blame::of(model, state_.scorer, block_, row).tag);
  }
  state_.score = verdicts.score.back();
}

void Monitor::follow_alarm(std::size_t row, std::size_t rows, double score, Verdicts& verdicts) {
  const RowBatch& recent = state_.recent;
  const std::size_t known = recent.size() - (rows - row - 1);
  const AlarmRecord::Evidence evidence{recent.view().slice(0, known),
                                       std::span(recent.time_ns).first(recent.time_ns.empty() ? 0 : known),
                                       state_.next_row + row,
                                       tags_,
                                       *state_.model,
                                       state_.scorer};
  const auto blame = [&] { return Blame::of(evidence.model, state_.scorer, block_, row); };
  state_.open.has_alarm = true;
  if (record_.open() != nullptr) {
    const bool is_over = !state_.delay.is_on();
    record_.go_on(evidence, record_.wants_blame() ? std::optional(blame()) : std::nullopt, score, is_over);
    if (is_over) verdicts.alarms.push_back(record_.end(evidence.moment()));
    return;
  }
  const Alarm& alarm =
      verdicts.alarms.emplace_back(record_.raise(evidence, blame(), AlarmDelay::rows_to_raise - 1, score));
  state_.track_record.count_alarm();
  // The upset may have been on its way in the stretch before.
  const std::size_t before = recent.size() - state_.open.rows;
  const std::uint64_t open_row = state_.next_row + rows - state_.open.rows;
  state_.history.take_back(open_row - 1);
  const std::size_t count = state_.has_just_ended ? 0 : std::min(before, Block::most_rows);
  state_.episodes.begin(alarm.start.row,
                        count > 0
                            ? std::optional(Stretch(recent.view().slice(0, before), count, open_row - count))
                            : std::nullopt,
                        tags_.size());
}

void Monitor::close_stretch(const Plant& plant) {
  RowBatch& recent = state_.recent;
  const OpenStretch open = state_.open;
  const bool has_ended = std::exchange(state_.has_just_ended, open.has_alarm) && !open.has_alarm;
  if (open.rows > 0 && open.has_alarm) {
    // The rows of the alarm before are not this one's.
    const auto last_two = std::span(record_.alarms()).last(std::min<std::size_t>(2, record_.alarms().size()));
    const auto& before = last_two.front().end;
    const std::size_t rows =
        last_two.size() == 2 && before ? std::min(open.rows, state_.next_row - before->row) : open.rows;
    state_.episodes.add(Stretch(recent.view(), rows, state_.next_row - rows),
                        record_.alarms().back().kind == Alarm::Kind::sensor, tags_.size());
  } else if (open.rows > 0) {
    learn_stretch(plant);
  }
  state_.open = {};
  const auto dropped = static_cast<std::ptrdiff_t>(recent.size() - std::min(recent.size(), rows_before_open));
  recent.values.erase(recent.values.begin(),
                      recent.values.begin() + (dropped * static_cast<std::ptrdiff_t>(recent.tags)));
  if (!recent.time_ns.empty()) recent.time_ns.erase(recent.time_ns.begin(), recent.time_ns.begin() + dropped);
  if (open.rows < Block::most_rows) return;
  if (settings_.learns_modes && !is_given() && (has_ended || state_.delay.is_on()))
    learn_modes(has_ended, plant);
  if (!open.has_alarm && state_.delay.is_quiet() &&
      state_.history.rows() >= std::max(first_fit, state_.next_fit))
    fit_or_renew(plant);
}

void Monitor::learn_stretch(const Plant& plant) {
  const OpenStretch& open = state_.open;
  const RowsView recent = state_.recent.view();
  const auto stretch = [&] { return Stretch(recent, open.rows, state_.next_row - open.rows); };
  const bool is_own = state_.model && !is_given() && open.rows == Block::most_rows;
  const auto news =
      is_own ? state_.presence.take(recent.row(recent.size() - 1), *state_.model) : Presence::News();
  const auto day = static_cast<double>(rows_per_day(plant));
  if (news.has_newcomer) {
    state_.history.adopt(stretch(), false, tags_.size());
  } else {
    state_.history.offer(stretch, open.rows, open.peak, tags_.size(), plant.interval ? 30 * day : 1e6);
  }
  if (state_.model && !is_vouched_)
    state_.margin.take(open.peak, open.rows, std::max(static_cast<double>(state_.history.rows()), 7 * day));
  // Scores creep up when the plant is leaving what the fit knows, but also when a sensor drifts.
  const bool is_creeping = is_own && open.sum > 0.4 * state_.margin.get() * Block::most_rows &&
                           !Blame::of(*state_.model, state_.scorer, block_, block_.rows - 1).is_one_sensor;
  state_.track_record.take(open.rows, open.sum);
  if (is_creeping || news.wants_fit || news.has_returner) state_.track_record.spoil();
  if (is_creeping || news.wants_fit) {
    const std::uint64_t soonest = std::clamp<std::uint64_t>(state_.fitted_rows / 16, 256, 4096);
    state_.next_fit = std::min(state_.next_fit, state_.fitted_rows + soonest);
  }
}

void Monitor::learn_modes(bool has_ended, const Plant& plant) {
  const MonitorModel& model = *state_.model;
  const std::uint64_t day = rows_per_day(plant);
  const Episodes::Episode& latest = state_.episodes.latest();
  if (latest.stretches.empty()) return;
  std::vector<std::uint64_t> ids;
  if (has_ended && latest.rows <= std::max<std::uint64_t>(1000, day / 48))
    ids = state_.episodes.changeovers(model, state_.recent.view());
  // Comparing costs as much as scoring a hundred stretches.
  const std::uint64_t stretches = latest.rows / Block::most_rows;
  if (ids.empty() && (has_ended || std::has_single_bit(stretches) || stretches % 256 == 0))
    ids = state_.episodes.recurring(model, day);
  // Where errors wander by themselves, a step that lasts cannot be told from the plant's moving on. And what
  // was learned may have been only a moment at rest.
  const bool has_moved_on =
      model.limits.wander > 0.1 || (!latest.is_sensor && latest.rows > 16 * state_.history.rows());
  if (ids.empty() && !has_ended && latest.rows >= day && has_moved_on) ids = {latest.id};
  if (!ids.empty()) adopt(ids, Alarm::State::became_normal, plant);
}

void Monitor::adopt(std::span<const std::uint64_t> ids, Alarm::State state, const Plant& plant) {
  for (const std::uint64_t id : ids) {
    state_.episodes.adopt(id, state_.history, tags_.size());
    record_.set_state(id, state);
  }
  state_.next_fit = 0;
  const Alarm* open = record_.open();
  if (open != nullptr && open->state == Alarm::State::active) return;
  state_.delay = {};
  state_.has_just_ended = false;
  fit(plant);
}

std::string Monitor::mark_normal(std::uint64_t id, const Plant& plant) {
  const std::vector<Alarm>& alarms = record_.alarms();
  if (std::ranges::none_of(alarms, [id](const Alarm& alarm) { return alarm.start.row == id; }))
    return fmt::format("there is no alarm {}. `mife alarms` lists them", id);
  if (!state_.episodes.has(id))
    return fmt::format("the rows of alarm {} are no longer kept. Send them with `mife send --normal`", id);
  if (rows_until_own() > state_.episodes.rows_of(id)) {
    return fmt::format(
        "the stream watches with a saved monitor, and needs {} more rows before one of its own can take its "
        "place",
        rows_until_own() - state_.episodes.rows_of(id));
  }
  if (state_.open.has_alarm) close_stretch(plant);
  adopt({&id, 1}, Alarm::State::marked_normal, plant);
  return {};
}

void Monitor::vouch(bool is_normal) {
  if (is_normal && !is_vouched_) give_up_alarm();
  is_vouched_ = is_normal;
}

void Monitor::settle(const Plant& plant) {
  if (!settings_.is_on || state_.delay.is_on()) return;
  close_stretch(plant);
  state_.is_vouched_for = true;
  if (rows_until_own() > 0) return;
  fit(plant);
}

// Before an operator may replace a given model.
std::uint64_t Monitor::rows_until_own() const {
  constexpr std::uint64_t enough = 4096;
  const std::uint64_t needed = is_given() ? std::min(state_.model->limits.rows, enough) : 0;
  return needed - std::min(needed, state_.history.rows());
}

void Monitor::plan_next_fit(const Plant& plant) {
  const std::uint64_t rows = state_.history.rows();
  const std::uint64_t longest =
      std::min(plant.interval ? rows_per_day(plant) : UINT64_MAX, most_rows_between_fits);
  state_.next_fit = rows + std::min(rows, longest);
}

void Monitor::fit_or_renew(const Plant& plant) {
  // Until the history is well past full, a new fit has more to go on.
  const bool is_mature = state_.fitted_rows >= 2 * History::capacity(tags_.size()) * Block::most_rows;
  if (state_.next_fit == 0 || !is_mature || !state_.track_record.renew()) return fit(plant);
  plan_next_fit(plant);
  auto renewed = std::make_shared<MonitorModel>(*state_.model);
  state_.fitted_rows = state_.history.rows();
  renewed->limits = limits_after(renewed->limits, state_.fitted_rows, state_.is_vouched_for);
  state_.model = std::move(renewed);
}

void Monitor::fit(const Plant& plant) {
  if (plant.dependence.rows() == 0 || tags_.empty()) return;
  plan_next_fit(plant);
  auto model = fit_monitor(state_.history, {plant.dependence, state_.presence.absent(tags_.size())},
                           hidden_tags(plant), state_.is_vouched_for, parallel_);
  if (!model) return;
  state_.model = std::make_shared<const MonitorModel>(std::move(*model));
  state_.fitted_rows = state_.history.rows();
  state_.track_record = {};
  start_scoring();
}

void Monitor::start_scoring() {
  const MonitorModel& model = *state_.model;
  state_.scorer = Scorer(model);
  state_.maker = {};
  const RowsView rows = state_.recent.view();
  if (rows.empty()) return;
  state_.maker.make_last(rows, Block::most_rows, model.spans, block_);
  errors_.find(block_, model, model.regressions);
  state_.scorer.start_after(errors_, model);
}

void Monitor::give_up_alarm() {
  if (const Alarm* open = record_.open(); open != nullptr && open->state == Alarm::State::active)
    record_.set_state(open->start.row, Alarm::State::given_up);
  state_.delay = {};
}

void Monitor::use(MonitorModel model) {
  if (state_.model && model == *state_.model) return;
  forget();
  if (!settings_.is_on) return;
  state_.next_fit = model.limits.rows;
  state_.model = std::make_shared<const MonitorModel>(std::move(model));
  start_scoring();
}

void Monitor::forget() {
  give_up_alarm();
  state_ = {};
}

MonitorStatus Monitor::status() const {
  MonitorStatus status{.is_on = settings_.is_on, .score = state_.score, .alarms = record_.raised()};
  if (state_.model) {
    status.watched_tags = state_.model->watched_tags();
    status.normal_rows = state_.model->limits.rows;
  }
  if (record_.alarms().empty()) return status;
  const Alarm& last = record_.alarms().back();
  Alarm& brief = status.last_alarm.emplace(
      Alarm{last.start, last.end, last.peak, last.peak_score, last.kind, last.state});
  for (const Alarm::Tag& tag : last.tags)
    brief.tags.push_back({tag.name, tag.share, tag.actual, tag.expected});
  return status;
}

std::size_t Monitor::bytes_needed(std::size_t tags) {
  // The history, the episodes, and the history again as blocks with their doubt.
  constexpr std::size_t bytes_per_stretch = 1300;
  constexpr std::size_t other_bytes = 7000;
  return tags * ((History::capacity(std::max<std::size_t>(tags, 1)) * bytes_per_stretch) + other_bytes);
}

void Monitor::State::store(Fields& field) {
  field(1, history)(2, episodes)(3, model)(4, maker)(5, scorer)(6, delay)(7, recent)(8, open)(9, next_row);
  field(10, fitted_rows)(11, next_fit)(12, is_vouched_for)(13, has_just_ended)(14, score)(15, margin)(
      16, presence)(17, track_record);
  Fields::require(
      open.rows < Block::most_rows && open.rows <= recent.size() &&
      (!model || (scorer.tracks().rows() == Track::count && scorer.tracks().columns() == model->tags())));
}

}  // namespace mife
