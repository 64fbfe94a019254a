#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/monitor/alarm_settings.h"
#include "core/support/fields.h"

namespace mife {

inline constexpr std::size_t max_tags = 10'000;
inline constexpr std::size_t history_sample_rows = 2048;
inline constexpr std::size_t max_automatic_components = 64;

// Past this, a float can no longer tell a window's decay from 1.
inline constexpr std::uint64_t max_memory_rows = 100'000'000;

// Stored by their numbers, so new values go at the end.
enum class Method : std::uint8_t { mi, mife, mipca, pca };
inline constexpr std::array<std::string_view, 4> method_names{"mi", "mife", "mipca", "pca"};

inline std::string_view name_of(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

enum class OnDrift : std::uint8_t { hold, new_epoch };

struct Components {
  enum class Rule : std::uint8_t { automatic, fixed, intrinsic };

  Rule rule = Rule::automatic;
  std::size_t count = 0;  // For `fixed`.

  static constexpr Components fixed(std::size_t count) { return {Rule::fixed, count}; }
  bool operator==(const Components&) const = default;

  void store(Fields& field) { field(1, rule)(2, count); }
};

struct ModelSettings {
  Method method = Method::mi;
  std::size_t window = 500;
  Components components;
  double retain = 0.9;
  std::size_t bins = 8;
  std::optional<std::uint64_t> memory;  // Unset: the default, which differs for whole files.
  std::optional<std::uint64_t> settle;  // Unset: `memory`, if that is set.
  double max_drift = 0.2;
  OnDrift on_drift = OnDrift::hold;
  bool keeps_totalisers = false;

  // In plant time, where these are not 0. The numbers of rows above are then the most.
  std::chrono::nanoseconds window_time{};
  std::chrono::nanoseconds memory_time{};
  std::chrono::nanoseconds settle_time{};
  bool is_window_set = false;
  // False if stored in version 1. That journal must give the vectors that it gave: from normal scores, with
  // defaults in rows, and with a width that stays.
  bool is_current = true;
  AlarmSettings alarms;

  // With all three as numbers of rows, for rows that are this far apart.
  ModelSettings at_interval(std::chrono::nanoseconds interval) const;

  std::uint64_t memory_rows() const { return memory.value_or(100'000); }
  double decay(std::size_t rows) const {
    return std::exp(-static_cast<double>(rows) / static_cast<double>(memory_rows()));
  }

  // A sample larger than the memory would hold rows that are to be forgotten.
  std::size_t sample_rows() const {
    return std::min<std::size_t>(history_sample_rows, std::max<std::size_t>(memory_rows(), window));
  }

  bool operator==(const ModelSettings&) const = default;

  void store(Fields& field) {
    field(1, method)(2, window)(3, components)(4, retain)(5, bins)(6, memory)(7, settle);
    is_current = is_current && !field.is_loading();
    field(8, max_drift)(9, on_drift)(10, keeps_totalisers)(11, window_time)(12, memory_time)(13, settle_time);
    field(14, is_window_set)(15, is_current)(16, alarms);
  }
};

}  // namespace mife
