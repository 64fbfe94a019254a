#pragma once

#include <variant>

#include "core/projection/anchor.h"
#include "core/projection/model_gain.h"

namespace mife {

// Where a stream's model stands. docs/models.md draws the stages and what leads from one to another.
// Stages and enumerators are stored by their places, so new ones go at the end.
struct ModelLife {
  // The rows that count towards `settle`. Undecided ones count once the verdict on them is `dependent`.
  struct Progress {
    std::uint64_t undecided_rows = 0;
    std::uint64_t dependent_rows = 0;

    void store(Fields& field) { field(1, undecided_rows)(2, dependent_rows); }
  };

  // No model yet: rows wait for the first window.
  struct WarmingUp {};

  // No real data yet. What is learned now may be forgotten.
  struct Provisional {
    enum class Rest : std::uint8_t { unseen, learned, ongoing };
    Rest rest = Rest::unseen;
    Progress progress;

    void store(Fields& field) { field(1, rest)(2, progress); }
  };

  // Each model is aligned to the one before. Only a running plant is learned.
  struct Following {
    enum class Plant : std::uint8_t { running, stale, at_rest };
    Plant plant = Plant::running;
    Progress progress;

    void store(Fields& field) { field(1, plant)(2, progress); }
  };

  // Settled on a model from outside the epoch. That has no rows, so it stays until the stream's own fit it.
  struct Imported {};

  // Each model is aligned to the anchor, and published only if it stays close.
  struct Anchored {
    Anchor anchor;

    void store(Fields& field) { field(1, anchor); }
  };

  enum class DriftLevel : std::uint8_t { close, withheld, past_limit };

  std::variant<WarmingUp, Provisional, Following, Imported, Anchored> stage;
  bool is_frozen = false;  // The published model and the stage stay, and learning goes on beside them.
  double drift = 0;        // Measured while settled or frozen.
  DriftLevel drift_level = DriftLevel::close;
  ModelGain gain;  // Measured while the drift is past its limit.

  template <class... Stages>
  bool is() const {
    return (std::holds_alternative<Stages>(stage) || ...);
  }
  bool is_settled() const { return is<Imported, Anchored>(); }
  bool is_withholding() const {
    const auto* following = std::get_if<Following>(&stage);
    return !is_frozen && (following != nullptr ? following->plant != Following::Plant::running
                                               : drift_level != DriftLevel::close);
  }

  void store(Fields& field) { field(1, is_frozen)(2, drift)(3, drift_level)(4, gain)(10, stage); }
};

}  // namespace mife
