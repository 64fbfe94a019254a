#include "config/model_options.h"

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

constexpr std::array options{
    ModelOption{"method", "How the axes are found: mi (default), mife, mipca or pca",
                [](ModelSettings& s, Text text) {
                  s.method = static_cast<Method>(parse_choice(text, method_names));
                }},
    ModelOption{"components", "The vectors' width: a number, auto (default) or intrinsic",
                [](ModelSettings& s, Text text) { s.components = parse_components(text); }},
    ModelOption{"retain", "The share of the variance that an automatic width holds (0.9)",
                [](ModelSettings& s, Text text) { s.retain = parse_positive(text, 1); }},
    ModelOption{"window", "Rows per update of the model (500)",
                [](ModelSettings& s, Text text) { s.window = parse_count(text, 2, max_window_rows); }},
    ModelOption{"bins", "Equal-frequency bins per tag (8)",
                [](ModelSettings& s, Text text) { s.bins = parse_count(text, min_bins, max_bins); }},
    ModelOption{"memory", "Rows after which a row's weight has fallen to 1/e (live: 100000)",
                [](ModelSettings& s, Text text) { s.memory = parse_count(text, 10, max_memory_rows); }},
    ModelOption{"settle", "Rows of real data after which a live stream holds its coordinates (as memory)",
                [](ModelSettings& s, Text text) { s.settle = parse_count(text, 0, max_settle_rows); }},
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
