#include "core/selection/slowness.h"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

#include "core/selection/autocovariance.h"

namespace mife {
namespace {

constexpr double false_discovery_rate = 0.05;
constexpr double negligible_inflation = 1.1;

// What chance gives G.
struct NullDistribution {
  double scale;
  double freedom;
  double inflation;  // Of the mean, over that of shuffled rows.

  static NullDistribution of(const Autocovariance& tag, const Autocovariance& label) {
    const std::size_t lags = std::min(tag.lags(), label.lags());
    double mean = 0;
    double squares = 0;
    for (std::size_t k = 0; k < lags; ++k) {
      mean += Autocovariance::weight(k) * tag.trace(k) * label.trace(k);
      for (std::size_t l = 0; l < lags; ++l) {
        squares +=
            Autocovariance::weight(k) * Autocovariance::weight(l) * tag.product(k, l) * label.product(k, l);
      }
    }
    return {squares / mean, mean * mean / squares, mean / (tag.trace(0) * label.trace(0))};
  }

  // The chance of so large a G, or 0 where the G-test needs no correction.
  double p_value(double g, std::size_t delays_tried) const {
    if (!(inflation > negligible_inflation)) return 0;
    const double tries = 1 + (static_cast<double>(delays_tried - 1) / inflation);  // Near delays are alike.
    return tries * boost::math::gamma_q(freedom / 2, g / scale / 2);
  }
};

// Gaps are slow as well, so missing is a value of its own.
Variable with_gaps_as_a_value(Variable tag) {
  std::ranges::replace(tag.codes, no_bin, static_cast<std::uint8_t>(tag.values));
  ++tag.values;
  return tag;
}

double p_value_of(const Variable& tag, const Variable& label, const Autocovariance& of_label,
                  std::size_t delays_tried, double small_enough) {
  const Contingency table = Contingency::of(label.codes, label.values, tag.codes, tag.values);
  const double g = 2 * table.total() * std::numbers::ln2 * table.bits();
  const double p =
      NullDistribution::of(Autocovariance(tag, of_label.lags()), of_label).p_value(g, delays_tried);
  if (p < small_enough) return p;

  // A tag that follows a slow label is slow for that very reason, so its slowness within the classes is
  // the fairer measure. But a random walk seems quick within the few stretches that the classes cut from it.
  constexpr double least_fresh_rows_per_class = 25;
  const auto within = NullDistribution::of(Autocovariance(tag, label, of_label.lags()), of_label);
  const double p_within = within.p_value(g, delays_tried);
  const bool is_sound =
      table.total() / within.scale >= least_fresh_rows_per_class * static_cast<double>(label.values);
  return is_sound || within.inflation <= negligible_inflation ? std::min(p, p_within) : p;
}

// The largest p-value that counts, by Benjamini and Hochberg's rule.
double largest_discovery(std::vector<double> p_values) {
  std::ranges::sort(p_values);
  const double step = false_discovery_rate / static_cast<double>(p_values.size());
  for (std::size_t rank = p_values.size(); rank > 0; --rank) {
    if (p_values[rank - 1] <= step * static_cast<double>(rank)) return p_values[rank - 1];
  }
  return 0;
}

bool is_sorted_by_class(const Variable& label, RowOrder order) {
  if (order.is_time_series) return false;
  std::size_t runs = 1;
  for (std::size_t row = 1; row < label.codes.size(); ++row)
    runs += label.codes[row] != label.codes[row - 1] ? 1 : 0;
  return runs <= label.values;
}

}  // namespace

std::vector<bool> find_spurious_tags(const CodedTable& table, RowOrder order) {
  std::vector<bool> is_spurious(table.tags());
  const Autocovariance of_label(table.label(), SIZE_MAX);
  if (of_label.lags() == 1) return is_spurious;

  constexpr double untested = INFINITY;
  const std::vector<Contingency> against_label = table.tables_against(table.label());
  std::vector<double> p_values(table.tags(), untested);
  table.parallel().for_each(table.tags(), [&](std::size_t tag) {
    if (!against_label[tag].shows_dependence(table.tags())) return;
    p_values[tag] = p_value_of(with_gaps_as_a_value(table.column(tag)), table.label(), of_label,
                               order.delays_tried, false_discovery_rate / static_cast<double>(table.tags()));
  });
  const double limit = largest_discovery(p_values);
  for (std::size_t tag = 0; tag < table.tags(); ++tag)
    is_spurious[tag] = p_values[tag] != untested && p_values[tag] > limit;

  // Two classes in turn may be a before and an after, so their order counts if it explains most links. More
  // are seldom a time series, so theirs counts only if it explains all but the one that chance may leave.
  const auto tested = std::ranges::count_if(p_values, [](double p) { return p != untested; });
  const auto passed = tested - std::count(is_spurious.begin(), is_spurious.end(), true);
  if (is_sorted_by_class(table.label(), order) && passed > (table.label().values == 2 ? tested / 2 : 1))
    is_spurious.assign(table.tags(), false);
  return is_spurious;
}

bool is_slow_tag(const CodedTable& table, std::size_t tag, RowOrder order) {
  if (is_sorted_by_class(table.label(), order)) return false;
  const Autocovariance of_tag(with_gaps_as_a_value(table.column(tag)), SIZE_MAX);
  double over_all_lags = 0;
  for (std::size_t k = 0; k < of_tag.lags(); ++k)
    over_all_lags += Autocovariance::weight(k) * of_tag.trace(k);
  return over_all_lags >= 2 * of_tag.trace(0);
}

}  // namespace mife
