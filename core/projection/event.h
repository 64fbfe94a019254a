#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "core/assembly/readings.h"
#include "core/projection/stream_definition.h"
#include "core/rows/rows.h"

namespace mife {

// New settings that the model can take as it stands.
struct Retune {
  ModelSettings settings;
  AssemblySettings assembly;
  std::shared_ptr<const SavedModel> model;  // If it is another than before, the stream is frozen on it.

  void store(Fields& field) { field(1, settings)(2, assembly)(3, model); }
};

// Forgets the model, and begins a new epoch. Row numbers go on.
struct Restart {
  StreamDefinition definition;

  void store(Fields& field) { field(1, definition); }
};

// More columns, which join the model at the window's edge.
struct NewTags {
  std::size_t first_column = 0;
  std::vector<std::string> names;

  void store(Fields& field) { field(1, first_column)(2, names); }
};

// An operator's choice of the model that is published.
struct ModelCommand {
  enum class Kind : std::uint8_t { freeze, thaw, use, accept, reset };

  Kind kind = Kind::freeze;
  std::uint64_t version = 0;                // For `use`,
  std::shared_ptr<const SavedModel> saved;  // unless this is given.

  void store(Fields& field) { field(1, kind)(2, version)(3, saved); }
};

// An operator's word that an alarm was normal running.
struct MarkNormal {
  std::uint64_t alarm = 0;

  void store(Fields& field) { field(1, alarm); }
};

// A stream's vectors are a function of its events and their order, and of nothing else.
// The journal stores an event's place in this list, so new kinds go at the end.
using Event = std::variant<RowBatch, Flush, Retune, Restart, NewTags, Readings, SourceGone, Tick,
                           ModelCommand, MarkNormal>;

// The memory that an event holds while it waits.
inline std::size_t bytes_in_memory(const Event& event) {
  constexpr std::size_t bookkeeping = 256;
  std::size_t bytes = sizeof(Event) + bookkeeping;
  if (const auto* rows = std::get_if<RowBatch>(&event))
    bytes += (rows->values.size() + rows->time_ns.size()) * sizeof(double);
  if (const auto* readings = std::get_if<Readings>(&event))
    bytes += readings->size() * (sizeof(std::uint32_t) + (2 * sizeof(double)));
  return bytes;
}

}  // namespace mife
