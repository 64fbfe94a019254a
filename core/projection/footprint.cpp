#include "core/projection/footprint.h"

#include <fmt/core.h>

#include "core/methods/projection_method.h"
#include "core/monitor/monitor.h"

namespace mife {

std::size_t model_bytes(std::size_t tags, const ModelSettings& settings) {
  // The sample with its scores and bin numbers, and the anchor.
  constexpr std::size_t sample_bytes_per_tag = history_sample_rows * 18;
  // The kept versions, each with scales of its own at worst, and the latest rows.
  constexpr std::size_t history_bytes_per_tag = 20'000;
  // The open window and the probe's copy of it, with room to grow.
  constexpr std::size_t bytes_per_window_cell = 24;
  return ProjectionMethod::make(settings)->bytes_needed(tags) +
         (settings.alarms.is_on ? Monitor::bytes_needed(tags) : 0) +
         (round_up(tags, group_size) *
          (sample_bytes_per_tag + history_bytes_per_tag + (settings.window * bytes_per_window_cell)));
}

std::optional<std::string> memory_refusal(std::size_t tags, const ModelSettings& settings,
                                          MemoryBudget budget) {
  if (tags > max_tags) {
    return fmt::format("{} tags are more than the limit of {}. Split them over several streams", tags,
                       max_tags);
  }
  const std::size_t free_bytes = budget.free_bytes();
  const std::size_t needed = model_bytes(tags, settings);
  if (needed <= free_bytes) return std::nullopt;
  return fmt::format(
      "{} tags need {}, and {} of the memory budget of {} is free. Split the tags over several streams, "
      "shorten the window, or raise memory_budget",
      tags, describe_bytes(needed), describe_bytes(free_bytes), describe_bytes(budget.total_bytes));
}

std::optional<std::string> width_refusal(std::size_t tags, const ModelSettings& settings) {
  if (settings.components.count <= tags) return std::nullopt;
  return fmt::format("{} components need at least as many tags, and there are {}. Lower components",
                     settings.components.count, tags);
}

std::string describe_bytes(std::size_t bytes) {
  constexpr double kibi = 1024;
  double amount = static_cast<double>(bytes);
  if (amount < kibi) return fmt::format("{} B", bytes);
  for (const char* unit : {"KiB", "MiB"}) {
    amount /= kibi;
    if (amount < kibi) return fmt::format("{:.1f} {}", amount, unit);
  }
  return fmt::format("{:.1f} GiB", amount / kibi);
}

}  // namespace mife
