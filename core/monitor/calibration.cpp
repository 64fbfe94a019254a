#include "core/monitor/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/monitor/error_scales.h"
#include "core/monitor/scorer.h"

namespace mife {
namespace {

constexpr std::size_t fold_count = FoldedHistory::folds;
constexpr float open_level_gain = 1e-3;  // So small that no level is cut off.

// How far each tag's level, or its step, has gone in each fold.
class Envelope {
 public:
  explicit Envelope(std::size_t tags) : peaks_(fold_count, tags), squares_(fold_count, tags) {}

  void add(std::size_t fold, std::span<const float> sizes) {
    float* const peaks = &peaks_(fold, 0);
    float* const squares = &squares_(fold, 0);
    for (std::size_t tag = 0; tag < sizes.size(); ++tag) {
      peaks[tag] = std::max(peaks[tag], sizes[tag]);
      squares[tag] += sizes[tag] * sizes[tag];
    }
  }

  float limit(std::size_t tag, std::size_t but_fold, float rows, float per_peak, float per_rms) const {
    float peak = 0;
    float squares = 0;
    for (std::size_t fold = 0; fold < fold_count; ++fold) {
      peak = std::max(peak, fold == but_fold ? 0 : peaks_(fold, tag));
      squares += fold == but_fold ? 0 : squares_(fold, tag);
    }
    if (but_fold < fold_count) rows *= 1 - (1.0F / fold_count);
    return std::max(per_peak * peak, per_rms * std::sqrt(squares / rows));
  }

 private:
  Matrix peaks_;
  Matrix squares_;
};

// How far over their 99th percentiles the limits lie.
struct Allowance {
  double fast;
  double slow;

  Allowance(const MonitorLimits& limits, bool is_vouched) {
    // If the tail falls off exponentially, a score passes this about once in as many rows as there were.
    const auto rows = static_cast<double>(limits.rows);
    const double tail = 0.8 * std::log(std::clamp(rows, 100.0, 1e6)) / std::log(100);
    const double youth = is_vouched ? 0 : limits.wander * std::sqrt(1000 / rows);
    fast = tail * (1.1 + youth);
    slow = tail * (1.15 + (4 * youth));
  }
};

class Calibration {
 public:
  Calibration(const FoldedHistory& history, FoldRegressions regressions, const Parallel& parallel)
      : history_(history),
        parallel_(parallel),
        regressions_(std::move(regressions)),
        model_{history.spans, std::move(regressions_.back()), error_scales(history, regressions_, parallel)},
        levels_(model_.tags()),
        steps_(model_.tags()),
        trusted_rows_(model_.tags(), 1) {}

  Calibrated run(std::uint64_t rows, bool is_vouched) {
    model_.limits.rows = rows;
    scale_views();
    set_limits(is_vouched);
    set_sensor_gains(fold_count);
    std::vector<double> surprises = find_surprises();
    remember_upsets(surprises);
    return {std::move(model_), std::move(surprises)};
  }

 private:
  using Part = FoldedHistory::Part;

  // Calls `visit` with each row of the sample.
  void replay_sample(const auto& begin_part, const auto& visit) {
    Scorer scorer(model_);
    const Part* last = nullptr;
    for (const Part& part : history_.parts) {
      if (!part.is_sampled) continue;
      begin_part(part);
      errors_.find(part.block, model_, regressions_[part.fold], parallel_);
      if (!part.follows || last != &part - 1 || last->fold != part.fold)
        scorer.jump_to(errors_, model_.scales);
      last = &part;
      for (std::size_t row = 0; row < part.block.rows; ++row)
        visit(part, row, scorer.measure(errors_, row, model_.scales, Scorer::Baselines::fixed),
              scorer.tracks());
    }
  }

  void scale_views() {
    // No view is taken for quieter than that of white noise, which a short history often would be by chance.
    constexpr ViewFigures least_sizes{0.1, 0.1, 0.258, 0.258, 0.155, 0.126, 0.076};
    const std::size_t tags = model_.tags();
    std::ranges::fill(model_.scales.row(Scale::level_gain), open_level_gain);
    std::vector<float> level(tags);
    std::vector<float> step(tags);
    Matrix squares(view_count, tags);
    replay_sample([](const Part&) {},
                  [&](const Part& part, std::size_t row, const auto&, const Matrix& tracks) {
                    for (std::size_t i = 0; i < view_count * squares.stride(); ++i)
                      (&squares(0, 0))[i] += tracks.view().data[i] * tracks.view().data[i];
                    for (std::size_t tag = 0; tag < tags; ++tag) {
                      level[tag] = std::abs(tracks(Track::level_2, tag)) / open_level_gain;
                      step[tag] = std::abs(tracks(Track::level_2, tag) - tracks(Track::level_32, tag)) /
                                  open_level_gain;
                      trusted_rows_[tag] += errors_.trust(row, tag);
                    }
                    levels_.add(part.fold, level);
                    steps_.add(part.fold, step);
                  });
    for (std::size_t view = 0; view < view_count; ++view) {
      for (std::size_t tag = 0; tag < tags; ++tag)
        model_.scales(Scale::view_gain + view, tag) =
            1 / std::max(std::sqrt(squares(view, tag) / trusted_rows_[tag]), least_sizes[view]);
    }
  }

  void set_sensor_gains(std::size_t but_fold) {
    for (std::size_t tag = 0; tag < model_.tags(); ++tag) {
      const float least = 3 * least_error * model_.scales(Scale::static_gain, tag);
      if (least == 0) continue;
      const float level = levels_.limit(tag, but_fold, trusted_rows_[tag], 2, 8) + least;
      const float step = steps_.limit(tag, but_fold, trusted_rows_[tag], 1.1, 5) + least;
      model_.scales(Scale::level_gain, tag) = 1 / level;
      model_.scales(Scale::step_gain, tag) = level / step;
    }
  }

  void set_limits(bool is_vouched) {
    constexpr double high = 0.99;
    std::vector<ViewFigures> sizes;
    std::vector<float> sensor;
    std::size_t fold = fold_count;
    const auto hide_fold = [&](const Part& part) {
      if (std::exchange(fold, part.fold) != part.fold) set_sensor_gains(fold);
    };
    replay_sample(hide_fold, [&](const Part&, std::size_t, const Scorer::Sizes& measured, const Matrix&) {
      sizes.push_back(measured.views);
      sensor.push_back(measured.sensor);
    });
    const auto each = [&](const auto& figure_of) {
      std::vector<float> figures(sizes.size());
      std::ranges::transform(sizes, figures.begin(), figure_of);
      return figures;
    };
    MonitorLimits& limits = model_.limits;
    for (std::size_t view = 0; view < view_count; ++view) {
      // The tags' scales were fitted to these rows, and new rows come out larger. Many tags average the
      // noise away, and leave that.
      const float smoothed_rows = view < dynamic_8 ? 1 : view < dynamic_32 ? 8 : 32;
      const float least_reach =
          std::max(0.02F, (16 + (3 * smoothed_rows)) / static_cast<float>(sizes.size()));
      const std::vector<float> figures = each([view](const ViewFigures& row) { return row[view]; });
      limits.usual[view] = quantile_of(figures, 0.5);
      limits.reach[view] = std::max(quantile_of(figures, high) - limits.usual[view], least_reach);
    }
    const auto persistence = model_.scales.row(Scale::static_persistence);
    limits.wander = std::reduce(persistence.begin(), persistence.end()) /
                    static_cast<double>(std::max<std::size_t>(model_.watched_tags(), 1));
    const auto high_of = [&](const auto& score_of) {
      return std::max(1.0F,
                      quantile_of(each([&](const ViewFigures& row) { return score_of(row, limits); }), high));
    };
    const Allowance allowance(limits, is_vouched);
    limits.fast = high_of(Scorer::fast_of) * allowance.fast;
    limits.slow = high_of(Scorer::slow_of) * allowance.slow;
    // Among thousands of tags, some one is always far out.
    limits.sensor = std::max({1.0F, quantile_of(sensor, high), 2 * quantile_of(sensor, 0.5)});
  }

  std::vector<double> find_surprises() {
    std::vector<double> surprises(history_.parts.back().entry + 1);
    for (const Part& part : history_.parts) {
      Scorer scorer(model_);
      errors_.find(part.block, model_, regressions_[part.fold], parallel_);
      scorer.jump_to(errors_, model_.scales);
      for (std::size_t row = 0; row < part.block.rows; ++row)
        surprises[part.entry] = std::max<double>(
            surprises[part.entry], scorer.score(errors_, row, model_, Scorer::Baselines::fixed));
    }
    return surprises;
  }

  // The next such upset will lie between one that the regressions have seen and one that they have not.
  void remember_upsets(const std::vector<double>& surprises) {
    constexpr float least_score = 1.2;
    const std::size_t most = std::clamp<std::size_t>(65'536 / model_.tags(), 4, MonitorModel::most_upsets);
    for (const bool is_seen : {true, false}) {
      Scorer scorer;
      const Part* last = nullptr;
      for (const Part& part : history_.parts) {
        if (surprises[part.entry] <= least_score || (!is_seen && part.is_sampled)) continue;
        errors_.find(part.block, model_, is_seen ? model_.regressions : regressions_[part.fold]);
        if (!part.follows || last != &part - 1) {
          scorer = Scorer(model_);
          scorer.jump_to(errors_, model_.scales);
        }
        last = &part;
        for (std::size_t row = 0; row < part.block.rows && model_.upsets.size() < most; ++row) {
          if (scorer.score(errors_, row, model_, Scorer::Baselines::fixed) > least_score)
            model_.upsets.push_back(scorer.upset(model_));
        }
      }
    }
  }

  const FoldedHistory& history_;
  const Parallel& parallel_;
  FoldRegressions regressions_;
  MonitorModel model_;
  BlockErrors errors_;
  Envelope levels_;
  Envelope steps_;
  std::vector<float> trusted_rows_;
};

}  // namespace

MonitorLimits limits_after(const MonitorLimits& limits, std::uint64_t rows, bool is_vouched) {
  MonitorLimits later = limits;
  later.rows = rows;
  later.fast *= Allowance(later, is_vouched).fast / Allowance(limits, is_vouched).fast;
  later.slow *= Allowance(later, is_vouched).slow / Allowance(limits, is_vouched).slow;
  return later;
}

Calibrated calibrate(const FoldedHistory& history, FoldRegressions regressions, std::uint64_t rows,
                     bool is_vouched, const Parallel& parallel) {
  return Calibration(history, std::move(regressions), parallel).run(rows, is_vouched);
}

}  // namespace mife
