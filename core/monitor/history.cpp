#include "core/monitor/history.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/random.h"

namespace mife {
namespace {

constexpr double never_sampled = -1e9;

}  // namespace

std::size_t History::capacity(std::size_t tags) {
  return std::clamp<std::size_t>(16'384 / tags, 32, 96);
}

std::vector<bool> History::sample(std::size_t tags) const {
  std::vector<std::size_t> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t count = std::min(order.size(), capacity(tags) * 3 / 4);
  std::ranges::nth_element(order, order.begin() + static_cast<std::ptrdiff_t>(count), {},
                           [this](std::size_t index) { return std::pair(-entries_[index].key, index); });
  order.resize(count);
  std::vector<bool> is_sampled(entries_.size());
  for (const std::size_t index : order) is_sampled[index] = entries_[index].key > never_sampled;
  return is_sampled;
}

std::size_t History::least_needed(std::size_t tags) const {
  const std::vector<bool> is_sampled = sample(tags);
  std::size_t least = 0;
  for (std::size_t index = 1; index < entries_.size(); ++index) {
    if (is_sampled[least] || (!is_sampled[index] && entries_[index].surprise < entries_[least].surprise))
      least = index;
  }
  return least;
}

void History::offer(const std::function<Stretch()>& make, std::size_t rows, double surprise, std::size_t tags,
                    double memory) {
  rows_ += rows;
  age_ += static_cast<double>(rows) / memory;
  // The highest of log-weights plus Gumbel noise are a sample by those weights.
  const double noise = -std::log(1e-18 - std::log(1 - Random(rows_).uniform()));
  entries_.push_back({{}, age_ + noise, surprise});
  const std::size_t leaving = entries_.size() > capacity(tags) ? least_needed(tags) : entries_.size();
  if (leaving != entries_.size() - 1) entries_.back().stretch = make();
  if (leaving < entries_.size()) entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(leaving));
  while (entries_.size() > capacity(tags))
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(least_needed(tags)));
}

void History::adopt(Stretch stretch, bool is_rare, std::size_t tags) {
  constexpr double unseen = 1e9;
  rows_ += stretch.size();
  double key = age_;
  for (const Entry& entry : entries_) key = std::max(key, entry.key);
  const auto place = std::ranges::upper_bound(entries_, stretch.first_row(), {},
                                              [](const Entry& entry) { return entry.stretch.first_row(); });
  entries_.insert(place, {std::move(stretch), is_rare ? never_sampled : key, unseen, true});
  if (entries_.size() > capacity(tags))
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(least_needed(tags)));
}

std::optional<Stretch> History::take_back(std::uint64_t row) {
  if (entries_.empty() || entries_.back().stretch.first_row() + entries_.back().stretch.size() <= row)
    return std::nullopt;
  Stretch newest = std::move(entries_.back().stretch);
  entries_.pop_back();
  return newest;
}

}  // namespace mife
