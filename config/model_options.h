#pragma once

#include <span>
#include <string_view>

#include "core/methods/model_settings.h"

namespace mife {

// One setting of a model: a key in the settings file, and a flag of the file commands.
struct ModelOption {
  std::string_view key;
  std::string_view help;
  void (*set)(ModelSettings& settings, std::string_view text);  // Throws BadValue.
};

std::span<const ModelOption> model_options();

}  // namespace mife
