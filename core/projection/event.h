#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/projection/model_settings.h"
#include "core/rows/rows.h"

namespace mife {

// What a stream's rows hold, and how they are modelled.
struct StreamDefinition {
  std::vector<std::string> tags;
  std::optional<std::string> label;  // A row holds it after the tags. It is not projected.
  ModelSettings settings;

  std::vector<std::string> columns() const {
    std::vector<std::string> columns = tags;
    if (label) columns.push_back(*label);
    return columns;
  }
  void persist(Archive& archive) { archive(tags, label, settings); }
};

// Closes the open window, as at the end of a file.
struct Flush {
  void persist(Archive& /*archive*/) {}
};

// New settings that the model can take as it stands. See `misfit`.
struct Retune {
  ModelSettings settings;

  void persist(Archive& archive) { archive(settings); }
};

// Forgets the model, and begins a new epoch. Row numbers go on.
struct Restart {
  StreamDefinition definition;

  void persist(Archive& archive) { archive(definition); }
};

// A stream's vectors are a function of its events and their order, and of nothing else.
// The journal stores an event's place in this list, so new kinds go at the end.
using Event = std::variant<RowBatch, Flush, Retune, Restart>;

// The memory that an event holds while it waits.
inline std::size_t bytes_held(const Event& event) {
  constexpr std::size_t bookkeeping = 256;
  const auto* rows = std::get_if<RowBatch>(&event);
  const std::size_t cells = rows != nullptr ? rows->values.size() + rows->time_ns.size() : 0;
  return sizeof(Event) + bookkeeping + (cells * sizeof(double));
}

}  // namespace mife
