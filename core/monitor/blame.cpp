#include "core/monitor/blame.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mife {

namespace {

// Whether the errors are about usual once the suspect's own, and what follows from it, are taken off.
bool explains_all(const MonitorModel& model, std::span<const float> errors, std::size_t suspect) {
  const float fault = errors[suspect] / std::max(model.scales(Scale::static_gain, suspect), 1e-12F);
  // Its effect may be this much of what the slopes say, or less where the errors are little trusted.
  constexpr float most_effect = 1.5;
  float all = 0;
  float left = 0;
  for (std::size_t tag = 0; tag < model.tags(); ++tag) {
    const Regression& regression = model.regressions[tag];
    const std::size_t place = std::ranges::find(regression.partners, suspect) - regression.partners.begin();
    const float slope = tag == suspect                       ? 1
                        : place < regression.partners.size() ? -regression.slope(place)
                                                             : 0;
    const float effect = most_effect * fault * slope * model.scales(Scale::static_gain, tag);
    const float rest = errors[tag] - std::clamp(errors[tag], std::min(effect, 0.0F), std::max(effect, 0.0F));
    all += errors[tag] * errors[tag];
    left += rest * rest;
  }
  const auto tags = static_cast<float>(model.watched_tags());
  return left < std::min(4 * tags, (0.2F * all) + (0.3F * tags));
}

}  // namespace

// A wrong sensor puts an error on itself, and on each tag that is expected from it. So each tag is asked how
// much of all the errors a fault of its own would explain.
Blame Blame::of(const MonitorModel& model, const Scorer& scorer, const Block& block, std::size_t row) {
  const std::span<const float> errors = scorer.tracks().row(Track::hard_8);
  std::vector<float> explained(model.tags());
  std::vector<float> squares(model.tags(), 1e-12);
  for (std::size_t tag = 0; tag < model.tags(); ++tag) {
    const float gain = model.scales(Scale::static_gain, tag);
    const Regression& regression = model.regressions[tag];
    explained[tag] += gain * errors[tag];
    squares[tag] += gain * gain;
    for (std::size_t place = 0; place < regression.partners.size(); ++place) {
      const float effect = -gain * regression.slope(place);
      explained[regression.partners[place]] += effect * errors[tag];
      squares[regression.partners[place]] += effect * effect;
    }
  }
  Blame blame{std::vector<float>(model.tags())};
  for (std::size_t tag = 0; tag < model.tags(); ++tag) {
    // Of two that disagree, the one far from its own centre is the likelier to be wrong.
    const float* const now = block.series(tag) + row;
    const float level = (*now + *(now - 1) + *(now - 2)) / 3;
    if (block.doubt_of(tag, row) >= 0)
      blame.shares[tag] = explained[tag] * explained[tag] / squares[tag] * (1 + (level * level));
  }
  blame.tag = std::ranges::max_element(blame.shares) - blame.shares.begin();
  const float total = std::reduce(blame.shares.begin(), blame.shares.end(), 1e-30F);
  for (float& share : blame.shares) share /= total;
  blame.is_one_sensor = explains_all(model, errors, blame.tag);
  return blame;
}

}  // namespace mife
