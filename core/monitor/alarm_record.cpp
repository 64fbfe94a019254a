#include "core/monitor/alarm_record.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mife {
namespace {

Alarm::Tag traced(std::size_t tag, const Block& block, const AlarmRecord::Evidence& evidence) {
  const MonitorModel& model = evidence.model;
  const TagSpan& span = model.spans[tag];
  TagErrors errors;
  find_errors(block, tag, model.regressions[tag], model.spans, errors);
  const float gain = model.scales(Scale::static_gain, tag);
  const float baseline = gain > 0 ? evidence.scorer.tracks()(Track::static_anchor, tag) / gain : 0;
  Alarm::Tag result{evidence.names[tag]};
  for (std::size_t row = 0; row < block.rows; ++row) {
    const double actual = evidence.rows.at(evidence.rows.size() - block.rows + row, tag);
    result.actual_trace.push_back(std::isfinite(actual) ? actual : missing);
    result.expected_trace.push_back(span.centre +
                                    ((block.series(tag)[row] - errors.fixed[row] + baseline) / span.gain));
  }
  return result;
}

}  // namespace

Alarm::Moment AlarmRecord::Evidence::moment(std::size_t rows_back) const {
  if (rows_back >= time_ns.size()) return {row - rows_back};
  return {row - rows_back, time_ns[time_ns.size() - 1 - rows_back]};
}

const Alarm& AlarmRecord::raise(const Evidence& evidence, const Blame& blame, std::size_t rows_back,
                                double score) {
  if (alarms_.size() >= most_alarms) alarms_.erase(alarms_.begin());
  ++raised_;
  alarms_.push_back({.start = evidence.moment(rows_back),
                     .peak = evidence.moment(),
                     .peak_score = score,
                     .raised_row = evidence.row});
  shares_.assign(blame.shares.size(), 0);
  sensor_votes_ = 0;
  add(blame, score);
  explain(evidence);
  return alarms_.back();
}

void AlarmRecord::go_on(const Evidence& evidence, const std::optional<Blame>& blame, double score,
                        bool is_last) {
  Alarm& alarm = alarms_.back();
  if (score > alarm.peak_score) std::tie(alarm.peak, alarm.peak_score) = std::pair(evidence.moment(), score);
  if (!blame || !wants_blame()) return;
  if (score > 1) add(*blame, score);
  if (!is_last && evidence.row + 1 < alarm.start.row + rows_explained) return;
  explain(evidence);
  shares_.clear();
}

const Alarm& AlarmRecord::end(Alarm::Moment moment) {
  Alarm& alarm = alarms_.back();
  alarm.end = moment;
  if (alarm.state == Alarm::State::active) alarm.state = Alarm::State::passed;
  shares_.clear();
  return alarm;
}

void AlarmRecord::set_state(std::uint64_t id, Alarm::State state) {
  for (Alarm& alarm : alarms_) {
    if (alarm.start.row == id && alarm.state != Alarm::State::marked_normal) alarm.state = state;
  }
}

void AlarmRecord::add(const Blame& blame, double score) {
  for (std::size_t tag = 0; tag < std::min(shares_.size(), blame.shares.size()); ++tag)
    shares_[tag] += score * blame.shares[tag];
  sensor_votes_ += blame.is_one_sensor ? score : -score;
}

void AlarmRecord::explain(const Evidence& evidence) {
  constexpr std::size_t most_tags = 5;
  constexpr double least_share = 0.1;  // Of the first tag's.
  Alarm& alarm = alarms_.back();
  alarm.kind = sensor_votes_ > 0 ? Alarm::Kind::sensor : Alarm::Kind::process;
  const Block block = block_ending(
      evidence.rows, evidence.model.spans,
      std::min<std::size_t>(Block::most_rows, evidence.row + 1 - alarm.start.row + rows_explained));
  alarm.trace_first_row = evidence.row + 1 - block.rows;
  const auto times = evidence.time_ns.last(evidence.time_ns.empty() ? 0 : block.rows);
  alarm.trace_time_ns.assign(times.begin(), times.end());

  std::vector<std::size_t> order(shares_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [this](std::size_t tag) { return std::pair(-shares_[tag], tag); });
  const double total = std::reduce(shares_.begin(), shares_.end());
  // Rows that were lost may have put the start before the trace.
  const std::size_t start = std::max(alarm.start.row, alarm.trace_first_row) - alarm.trace_first_row;
  alarm.tags.clear();
  for (const std::size_t tag : std::span(order).first(std::min(most_tags, order.size()))) {
    if (shares_[tag] <= least_share * shares_[order[0]]) break;
    Alarm::Tag& added = alarm.tags.emplace_back(traced(tag, block, evidence));
    added.share = shares_[tag] / total;
    added.actual = added.expected = missing;
    for (std::size_t row = start; row < block.rows; ++row) {
      const double error = std::abs(added.actual_trace[row] - added.expected_trace[row]);
      if (std::isnan(error) || error <= std::abs(added.actual - added.expected)) continue;
      std::tie(added.actual, added.expected) = std::pair(added.actual_trace[row], added.expected_trace[row]);
    }
  }
}

}  // namespace mife
