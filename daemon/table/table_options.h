#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/assembly/assembly_settings.h"
#include "daemon/base/dates.h"

namespace mife {

struct TableOptions {
  enum class Form : std::uint8_t { wide, long_form };

  std::string path;
  std::optional<std::string> label;  // A column's name, or its number from 1.
  std::vector<std::string> tags;     // Names and patterns. Empty: all.
  std::vector<std::string> missing;  // Further words or numbers that stand for no value.
  bool holds_label = true;           // In the long form. Otherwise only a label that is a state is held.
  AssemblySettings assembly;         // For the long form.

  // Unset, these are found from the file.
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::optional<Form> form;
  std::optional<std::string> encoding;
};

}  // namespace mife
