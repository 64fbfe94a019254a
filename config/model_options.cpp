#include "config/model_options.h"

#include <fmt/core.h>

#include <array>
#include <string>

#include "config/values.h"
#include "core/mi/tag_bins.h"

namespace mife {
namespace {

using Text = std::string_view;

constexpr std::uint64_t max_window_rows = 1'000'000;
constexpr std::uint64_t max_settle_rows = 1'000'000'000'000;

Components parse_components(Text text) {
  if (text == "auto") return {};
  if (text == "intrinsic") return {Components::Rule::intrinsic};
  try {
    return Components::fixed(parse_count(text, 1, max_tags));
  } catch (const BadValue& rule) {
    throw BadValue(std::string("auto, intrinsic, or ") + rule.what());
  }
}

// Gives the rows, for a time the most that it may come to, and for `auto` nothing.
std::optional<std::uint64_t> parse_rows(Text text, std::uint64_t least, std::uint64_t most,
                                        std::chrono::nanoseconds& time) {
  time = {};
  if (text == "auto") return std::nullopt;
  try {
    if (text.find_first_of("smhd") != Text::npos) time = parse_duration(text, std::chrono::milliseconds(1));
    return time.count() > 0 ? most : parse_count(text, least, most);
  } catch (const BadValue&) {
    throw BadValue(
        fmt::format("auto, a whole number from {} to {}, or a time such as 30min, 12h or 7d", least, most));
  }
}

void set_window(ModelSettings& settings, Text text) {
  constexpr std::size_t most_timed_rows = 5000;  // Memory is set aside for these before the pace is known.
  const auto rows = parse_rows(text, 2, max_window_rows, settings.window_time);
  settings.window =
      settings.window_time.count() > 0 ? most_timed_rows : rows.value_or(ModelSettings().window);
  settings.is_window_set = rows.has_value();
}

constexpr std::array options{
    ModelOption{"method", "How the axes are found: mi (default), mife, mipca or pca",
                [](ModelSettings& s, Text text) {
                  s.method = static_cast<Method>(parse_choice(text, method_names));
                }},
    ModelOption{"components", "The vectors' width: a number, auto (default) or intrinsic",
                [](ModelSettings& s, Text text) { s.components = parse_components(text); }},
    ModelOption{"retain", "The share of the variance that an automatic width holds (0.9)",
                [](ModelSettings& s, Text text) { s.retain = parse_positive(text, 1); }},
    ModelOption{"window", "Rows or time per update of the model (1h, but 60 to 500 rows)", set_window},
    ModelOption{"bins", "Equal-frequency bins per tag (8)",
                [](ModelSettings& s, Text text) { s.bins = parse_count(text, min_bins, max_bins); }},
    ModelOption{
        "memory", "Rows or time in which a row's weight falls to 1/e (live: 30d, but 2048 to 100000 rows)",
        [](ModelSettings& s, Text text) { s.memory = parse_rows(text, 10, max_memory_rows, s.memory_time); }},
    ModelOption{
        "settle",
        "Rows or time of real data after which a live stream holds its coordinates (memory if set, else 7d, "
        "but 1000 to 100000 rows)",
        [](ModelSettings& s, Text text) { s.settle = parse_rows(text, 0, max_settle_rows, s.settle_time); }},
    ModelOption{"max_drift", "How far a settled stream's vectors may move, as relative RMS (0.2)",
                [](ModelSettings& s, Text text) { s.max_drift = parse_positive(text, 100); }},
    ModelOption{"totalisers", "Tags that only ever rise: leave_out (default) or keep",
                [](ModelSettings& s, Text text) {
                  s.keeps_totalisers = parse_choice(text, {"leave_out", "keep"}) == 1;
                }},
    ModelOption{"on_drift", "What a settled stream does past that: hold (default) or new_epoch",
                [](ModelSettings& s, Text text) {
                  s.on_drift = static_cast<OnDrift>(parse_choice(text, {"hold", "new_epoch"}));
                }},
};

}  // namespace

std::span<const ModelOption> model_options() {
  return options;
}

}  // namespace mife
