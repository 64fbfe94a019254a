#include "daemon/stream/input/host_names.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <span>
#include <utility>

namespace mife {
namespace {

constexpr std::string_view host_mark = ",host=";

std::uint64_t time_between(std::int64_t earlier_ns, std::int64_t later_ns) {
  return static_cast<std::uint64_t>(later_ns) - static_cast<std::uint64_t>(earlier_ns);
}

}  // namespace

// The stream's columns, indexed only if a message has a new series or host.
class HostNames::Columns {
 public:
  explicit Columns(const Catalogue& catalogue) : catalogue_(catalogue) {}

  bool is_chosen(const std::string& name) const { return catalogue_.is_chosen(name); }
  bool has(const std::string& name) {
    index();
    return all_.contains(name);
  }

  // The oldest that differs from this name in its host alone, or else nothing.
  std::string with_any_host(std::string_view name, Decoded::HostKey host) {
    index();
    const std::string_view before = name.substr(0, host.start + host_mark.size());
    const std::string_view after = name.substr(host.start + host.size);
    const auto found = std::ranges::find_if(with_host_, [&](std::string_view column) {
      return column.size() > before.size() + after.size() && column.starts_with(before) &&
             column.ends_with(after) && column.find(',', before.size()) >= column.size() - after.size();
    });
    return found != with_host_.end() ? std::string(*found) : "";
  }

 private:
  void index() {
    if (!all_.empty()) return;
    for (const std::string& column : catalogue_.definition().columns) {
      all_.insert(column);
      if (column.find(host_mark) != std::string::npos) with_host_.emplace_back(column);
    }
  }

  const Catalogue& catalogue_;
  absl::flat_hash_set<absl::string_view> all_;
  std::vector<std::string_view> with_host_;
};

void HostNames::Times::add(std::int64_t time_ns) {
  add({time_ns, time_ns});
}

void HostNames::Times::add(const Times& later) {
  if (first_ns <= last_ns && later.first_ns > last_ns)
    step_ns = std::min(step_ns, time_between(last_ns, later.first_ns));
  step_ns = std::min(step_ns, later.step_ns);
  first_ns = std::min(first_ns, later.first_ns);
  last_ns = later.last_ns;  // Not the greatest, which a wrong clock would spoil for good.
}

// One who sends well before the next scan is due runs beside the other.
bool HostNames::Times::ends_before(const Times& other) const {
  return other.first_ns > last_ns &&
         (step_ns == UINT64_MAX || time_between(last_ns, other.first_ns) >= step_ns / 2);
}

bool HostNames::Series::admits(const std::string& name, const Times& sent) {
  constexpr std::size_t max_apart = 100;  // Any that are forgotten are found again among the columns.
  constexpr std::size_t max_former = 8;
  if (name == sender) {
    times.add(sent);
    return true;
  }
  if (std::ranges::count(apart, name) > 0) return false;
  const auto returned = std::ranges::find(former, name);
  const bool has_precedence = returned != former.end() || name == tag;
  if (has_precedence && !sender.empty() && sent.ends_before(times)) return true;  // Its last batch came late.
  if (!has_precedence && !times.ends_before(sent)) {
    if (apart.size() < max_apart) apart.push_back(name);
    return false;
  }
  const std::ptrdiff_t place = returned != former.end() ? returned - former.begin() : 0;
  if (!sender.empty()) former.push_back(sender);
  if (has_precedence) {
    // It is still there, so those that seemed to follow it run beside it.
    for (std::string& other : std::span(former).subspan(place)) {
      if (other != name && other != tag && apart.size() < max_apart) apart.push_back(std::move(other));
    }
    former.resize(place);
  }
  if (former.size() > max_former) former.erase(former.begin());
  sender = name;
  times = sent;
  return true;
}

// Null if the name is to stay as it is.
HostNames::Series* HostNames::series_of(const std::string& name, Decoded::HostKey host, Columns& columns) {
  constexpr std::size_t max_series = 200'000;
  plain_name_.assign(name, 0, host.start).append(name, host.start + host.size);
  auto found = series_.find(plain_name_);
  if (found == series_.end()) {
    if (host.size == 0 || series_.size() >= max_series) return nullptr;
    const std::string known = columns.has(plain_name_) ? "" : columns.with_any_host(name, host);
    found = series_.emplace(plain_name_, Series{.tag = known.empty() ? plain_name_ : known}).first;
  }
  Series& series = found->second;
  if (name == series.sender || name == series.tag) return &series;
  if (host.size == 0 || std::ranges::count(series.apart, name) > 0 || columns.has(name)) return nullptr;
  if (!columns.is_chosen(series.tag) && columns.is_chosen(name)) series = {.tag = name};
  return &series;
}

void HostNames::apply(Decoded& decoded, const Catalogue& catalogue) {
  if (decoded.host_keys.empty() && series_.empty()) return;
  decoded.host_keys.resize(decoded.names.size());
  const Readings& readings = decoded.readings;
  std::vector<Times> sent(decoded.names.size());
  for (std::size_t i = 0; i < readings.size(); ++i) sent[readings.column[i]].add(readings.time_ns[i]);

  Columns columns(catalogue);
  bool has_twins = false;
  ++messages_;
  for (std::size_t place = 0; place < sent.size(); ++place) {
    std::string& name = decoded.names[place];
    const Decoded::HostKey host = decoded.host_keys[place];
    Series* series = series_of(name, host, columns);
    if (series == nullptr) continue;
    // A line without a host has no other name to take.
    if (host.size > 0 && name != series->sender && decoded.has_name(series->tag) &&
        series->tag == plain_name_)
      continue;
    if (!series->admits(name, sent[place])) continue;
    has_twins = std::exchange(series->message, messages_) == messages_ || has_twins;
    name = series->tag;
  }
  decoded.host_keys.clear();
  if (has_twins) decoded.merge_equal_names();
}

}  // namespace mife
