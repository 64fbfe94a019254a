#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "core/methods/model_settings.h"

namespace mife {

// The most memory that a model of this many tags takes while it learns.
std::size_t model_bytes(std::size_t tags, const ModelSettings& settings);

// What all streams share.
struct MemoryBudget {
  std::size_t total_bytes = 0;
  std::size_t model_bytes = 0;
  std::size_t buffered_bytes = 0;

  std::size_t free_bytes() const { return total_bytes - std::min(total_bytes, model_bytes); }  // For models.
  bool is_exceeded() const { return model_bytes + buffered_bytes > total_bytes; }
};

// Why these tags cannot be modelled, with the figures and the remedy. Nothing if they can.
std::optional<std::string> memory_refusal(std::size_t tags, const ModelSettings& settings,
                                          MemoryBudget budget);
std::optional<std::string> width_refusal(std::size_t tags, const ModelSettings& settings);

std::string describe_bytes(std::size_t bytes);

}  // namespace mife
