#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/assembly/assembly_settings.h"
#include "core/methods/model_settings.h"
#include "core/projection/saved_model.h"

namespace mife {

// What a stream's rows hold, and how they are made and modelled.
struct StreamDefinition {
  enum class Input : std::uint8_t { undecided, rows, readings };

  std::vector<std::string> columns;   // In the order in which they came. It only ever grows.
  std::optional<std::string> label;   // One of the columns. It is not projected.
  std::vector<std::string> counters;  // Patterns of the columns that are taken by their rate.
  ModelSettings settings;
  AssemblySettings assembly;
  Input input = Input::undecided;
  std::shared_ptr<const SavedModel> model;  // The stream starts frozen on it.
  bool has_timed_rows = false;  // Its last whole rows had times of their own, so readings can follow them.

  void take(const RowBatch& rows) {
    input = Input::rows;
    has_timed_rows = rows.has_own_times && !rows.time_ns.empty();
  }

  std::size_t label_column() const {  // Past the last column if there is none.
    return label ? std::ranges::find(columns, *label) - columns.begin() : columns.size();
  }
  std::size_t tag_count() const { return columns.size() - (label ? 1 : 0); }
  std::vector<std::string> tags() const {
    std::vector<std::string> tags = columns;
    if (label) std::erase(tags, *label);
    return tags;
  }
  void store(Fields& field) {
    field(1, columns)(2, label)(3, counters)(4, settings)(5, assembly)(6, input)(7, model)(8, has_timed_rows);
  }
};

}  // namespace mife
