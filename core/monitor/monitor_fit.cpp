#include "core/monitor/monitor_fit.h"

#include <algorithm>
#include <cmath>

#include "core/monitor/calibration.h"
#include "core/monitor/error_kernel.h"
#include "core/monitor/error_scales.h"

namespace mife {
namespace {

float mean_static_error(const Block& block, std::size_t tag, const Regression& regression,
                        std::span<const TagSpan> spans) {
  TagErrors errors;
  find_errors(block, tag, regression, spans, errors);
  float sum = 0;
  for (std::size_t row = 0; row < block.rows; ++row)
    sum += block.doubt_of(tag, row) < 0 ? 0 : std::abs(errors.fixed[row]);
  return sum / static_cast<float>(block.rows);
}

// The parts of the sample whose unseen errors are `many` times the usual part's, such as those of a stop.
std::vector<FoldedHistory::Part*> unforeseen_parts(FoldedHistory& history, const FoldRegressions& regressions,
                                                   float many) {
  constexpr float most = 20;  // So that one tag of many cannot decide.
  std::vector<FoldedHistory::Part*> parts;
  for (FoldedHistory::Part& part : history.parts) {
    if (part.is_sampled) parts.push_back(&part);
  }
  std::vector<float> squares(parts.size());
  std::vector<float> sizes(parts.size());
  float tags = 0;
  for (std::size_t tag = 0; tag < history.spans.size(); ++tag) {
    if (!history.spans[tag].is_watched()) continue;
    std::ranges::transform(parts, sizes.begin(), [&](const FoldedHistory::Part* part) {
      return mean_static_error(part->block, tag, regressions[part->fold][tag], history.spans);
    });
    const float usual = quantile_of(sizes, 0.5) + least_error;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const float ratio = std::min(sizes[index] / usual, most);
      squares[index] += ratio * ratio;
    }
    ++tags;
  }
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (squares[index] <= many * many * tags) parts[index] = nullptr;
  }
  std::erase(parts, nullptr);
  return parts;
}

}  // namespace

std::optional<MonitorModel> fit_monitor(History& history, const Partnering& partnering,
                                        std::span<const std::size_t> hidden, bool is_vouched,
                                        const Parallel& parallel) {
  constexpr std::size_t least_rows = 60;
  FoldedHistory folded = FoldedHistory::of(history, partnering.is_absent.size(), hidden, parallel);
  std::size_t rows = 0;
  for (const FoldedHistory::Part& part : folded.parts) rows += part.is_sampled ? part.block.rows : 0;
  if (rows < least_rows || std::ranges::none_of(folded.spans, &TagSpan::is_watched)) return std::nullopt;

  FoldRegressions regressions = fit_regressions(folded, partnering, parallel);
  const auto unforeseen = unforeseen_parts(folded, regressions, 5);
  if (!std::ranges::all_of(unforeseen,
                           [&](const auto* part) { return history.entries()[part->entry].is_spread; })) {
    for (const auto* part : unforeseen) history.spread(part->entry);
    folded.assign_folds(history);
    regressions = fit_regressions(folded, partnering, parallel);
  }
  // A stop within one stretch is unseen even so.
  if (!unforeseen.empty()) {
    const auto rare = unforeseen_parts(folded, regressions, 16);
    for (auto* part : rare) part->is_sampled = rare.back()->entry > rare.front()->entry + 1;
  }

  Calibrated fitted = calibrate(folded, std::move(regressions), history.rows(), is_vouched, parallel);
  for (std::size_t index = 0; index < fitted.surprises.size(); ++index)
    history.set_surprise(index, fitted.surprises[index]);
  return fitted.model.is_sound() ? std::optional(std::move(fitted.model)) : std::nullopt;
}

}  // namespace mife
