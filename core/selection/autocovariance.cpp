#include "core/selection/autocovariance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mife {
namespace {

// More pairs of rows for a lag cost time, and change no verdict that matters.
constexpr std::size_t max_row_pairs = 16'384;

std::size_t lag_at(std::size_t place) {
  std::size_t lag = 0;
  for (; place > 0; --place) lag = std::max(lag + 1, lag * 3 / 2);
  return lag;
}

// Each row's indicators, less their shares in the row's class.
class IndicatorResiduals {
 public:
  IndicatorResiduals(const Variable& variable, const Variable& classes)
      : variable_(variable), classes_(classes), size_(variable.values), shares_(classes.values * size_) {
    const Contingency table = Contingency::of(classes.codes, classes.values, variable.codes, size_);
    const std::vector<double> class_rows = table.row_sums();
    for (std::size_t cell = 0; cell < shares_.size(); ++cell) {
      shares_[cell] =
          static_cast<double>(table.at(cell / size_, cell % size_)) / std::max(1.0, class_rows[cell / size_]);
    }
    for (const double rows : table.column_sums()) {
      scales_.push_back(rows > 0 ? std::sqrt(table.total() / rows) : 0);
      freedom_ += rows > 0 ? 1 : 0;
    }
  }

  double freedom() const { return freedom_; }

  // With x the values, c the classes and P the shares, the sum over pairs of rows is
  // N(x,x') - N(x,c') P - (N(x',c) P)^T + P^T N(c,c') P. Only its symmetric part is wanted.
  std::vector<double> covariance(std::size_t lag) const {
    const std::size_t classes = classes_.values;
    const std::size_t rows = variable_.codes.size();
    const std::size_t step = divide_up(rows, max_row_pairs);
    std::vector<std::uint32_t> both(size_ * size_);
    std::vector<std::uint32_t> mixed(size_ * classes);
    std::vector<std::uint32_t> of_classes(classes * classes);
    const std::uint8_t* x = variable_.codes.data();
    const std::uint8_t* c = classes_.codes.data();
    for (std::size_t row = 0; row + lag < rows; row += step) {
      ++both[(x[row] * size_) + x[row + lag]];
      ++mixed[(x[row] * classes) + c[row + lag]];
      ++mixed[(x[row + lag] * classes) + c[row]];
      ++of_classes[(c[row] * classes) + c[row + lag]];
    }
    std::vector<double> sums(both.begin(), both.end());
    for (std::size_t a = 0; a < size_; ++a) {
      for (std::size_t y = 0; y < classes; ++y) {
        double factor = -static_cast<double>(mixed[(a * classes) + y]);
        for (std::size_t z = 0; z < classes; ++z) factor += share(z, a) * of_classes[(z * classes) + y];
        for (std::size_t b = 0; b < size_; ++b) sums[(a * size_) + b] += factor * share(y, b);
      }
    }
    std::vector<double> matrix(sums.size());
    const auto pairs = static_cast<double>(divide_up(rows, step));
    for (std::size_t a = 0; a < size_; ++a) {
      for (std::size_t b = 0; b < size_; ++b)
        matrix[(a * size_) + b] =
            (sums[(a * size_) + b] + sums[(b * size_) + a]) * scales_[a] * scales_[b] / (2 * pairs);
    }
    return matrix;
  }

  double trace_of(const std::vector<double>& matrix) const {
    double trace = 0;
    for (std::size_t a = 0; a < size_; ++a) trace += matrix[(a * size_) + a];
    return trace;
  }

 private:
  double share(std::size_t y, std::size_t value) const { return shares_[(y * size_) + value]; }

  const Variable& variable_;
  const Variable& classes_;
  std::size_t size_;
  std::vector<double> shares_;  // [class][value]
  std::vector<double> scales_;
  double freedom_ = -1;
};

double trace_of_product(const std::vector<double>& one, const std::vector<double>& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

}  // namespace

Autocovariance::Autocovariance(const Variable& variable, std::size_t max_lags)
    : Autocovariance(variable, {std::vector<std::uint8_t>(variable.codes.size()), 1}, max_lags) {}

Autocovariance::Autocovariance(const Variable& variable, const Variable& classes, std::size_t max_lags) {
  constexpr std::size_t first_lags = 4;
  const IndicatorResiduals residuals(variable, classes);
  const std::size_t rows = variable.codes.size();
  std::vector<std::vector<double>> matrices;
  const auto has_lag = [&](std::size_t place) {
    while (matrices.size() <= place && lag_at(matrices.size()) <= rows / 2) {
      matrices.push_back(residuals.covariance(lag_at(matrices.size())));
      traces_.push_back(residuals.trace_of(matrices.back()));
    }
    return place < matrices.size();
  };
  std::size_t lags = 1;
  if (has_lag(first_lags) && traces_[0] > 1e-9) {
    // Slowness under much noise shows only in several lags together.
    const double error = std::sqrt(trace_of_product(matrices[0], matrices[0]) /
                                   static_cast<double>(std::min(rows, max_row_pairs)));
    const double first = std::accumulate(traces_.begin() + 1, traces_.end(), 0.0) / std::sqrt(first_lags);
    const bool is_slow = std::max(traces_[1], first) > 3 * error;
    while (is_slow && lags < max_lags && has_lag(lags + 1) && traces_[lags] + traces_[lags + 1] > 0) ++lags;
  }
  traces_.resize(lags);
  // A variable that its classes determine leaves nothing, which is as good as shuffled.
  if (traces_[0] <= 1e-9) {
    traces_ = products_ = {1};
    return;
  }
  const double scale = residuals.freedom() / traces_[0];
  for (std::size_t one = 0; one < lags; ++one) {
    traces_[one] *= scale;
    for (std::size_t other = 0; other < lags; ++other)
      products_.push_back(scale * scale * trace_of_product(matrices[one], matrices[other]));
  }
}

double Autocovariance::weight(std::size_t place) {
  return place == 0 ? 1 : static_cast<double>(lag_at(place + 1) - lag_at(place - 1));
}

}  // namespace mife
