#include "config/monitor_message.h"

#include <algorithm>

#include "config/model_file.h"
#include "mife/v1/model.pb.h"

namespace mife {
namespace {

using FloatList = google::protobuf::RepeatedField<float>;

constexpr std::uint32_t monitor_version = 1;

void require_of_monitor(bool is_sound) {
  if (!is_sound) throw BadModelFile("the numbers of its monitor break the format's rules");
}

void append(std::span<const float> values, FloatList* list) {
  list->Add(values.begin(), values.end());
}

void append(const Matrix& matrix, FloatList* list) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) append(matrix.row(row), list);
}

void fill(std::span<float> values, const FloatList& list) {
  require_of_monitor(std::ssize(values) == list.size());
  std::ranges::copy(list, values.begin());
}

Matrix matrix_of(const FloatList& list, std::size_t rows, std::size_t columns) {
  require_of_monitor(static_cast<std::size_t>(list.size()) == rows * columns);
  return Matrix(MatrixView{list.data(), rows, columns, columns});
}

}  // namespace

void encode(const MonitorModel& monitor, v1::Monitor& message) {
  message.set_format_version(monitor_version);
  for (std::size_t index = 0; index < monitor.tags(); ++index) {
    const TagSpan& span = monitor.spans[index];
    const Regression& regression = monitor.regressions[index];
    v1::Monitor::Tag& tag = *message.add_tags();
    tag.set_centre(span.centre);
    tag.set_gain(span.gain);
    append(span.bends, tag.mutable_bends());
    tag.set_step(span.step);
    tag.mutable_partners()->Add(regression.partners.begin(), regression.partners.end());
    append(regression.static_weights, tag.mutable_static_weights());
    append(regression.dynamic_weights, tag.mutable_dynamic_weights());
  }
  append(monitor.scales, message.mutable_scales());
  const MonitorLimits& limits = monitor.limits;
  append(limits.usual, message.mutable_usual());
  append(limits.reach, message.mutable_reach());
  message.set_fast_limit(limits.fast);
  message.set_slow_limit(limits.slow);
  message.set_sensor_limit(limits.sensor);
  message.set_wander(limits.wander);
  message.set_rows(limits.rows);
  for (const KnownUpset& upset : monitor.upsets) {
    v1::Monitor::Upset& added = *message.add_upsets();
    added.set_score(upset.score);
    append(upset.pattern, added.mutable_pattern());
  }
}

std::optional<MonitorModel> monitor_of(const v1::Monitor& message, std::size_t most_tags) {
  if (message.format_version() > monitor_version) return std::nullopt;
  const std::size_t tags = message.tags_size();
  require_of_monitor(tags > 0 && tags <= most_tags);
  MonitorModel monitor{.scales = matrix_of(message.scales(), Scale::count, tags),
                       .limits = {.fast = message.fast_limit(),
                                  .slow = message.slow_limit(),
                                  .sensor = message.sensor_limit(),
                                  .wander = message.wander(),
                                  .rows = message.rows()}};
  fill(monitor.limits.usual, message.usual());
  fill(monitor.limits.reach, message.reach());
  for (const v1::Monitor::Tag& tag : message.tags()) {
    fill(monitor.spans.emplace_back(TagSpan{tag.centre(), tag.gain(), {}, tag.step()}).bends, tag.bends());
    Regression& regression = monitor.regressions.emplace_back();
    regression.partners.assign(tag.partners().begin(), tag.partners().end());
    fill(regression.static_weights, tag.static_weights());
    fill(regression.dynamic_weights, tag.dynamic_weights());
  }
  for (const v1::Monitor::Upset& upset : message.upsets())
    monitor.upsets.push_back({upset.score(), matrix_of(upset.pattern(), KnownUpset::views.size(), tags)});
  require_of_monitor(monitor.is_sound());
  return monitor;
}

}  // namespace mife
