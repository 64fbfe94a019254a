#pragma once

#include "core/rows/rows.h"

namespace mife {

// Stores rows exactly, in half the room where their values are floats or stay as they were.
struct PackedRows {
  RowBatch& rows;

  void store(Fields& field) const;
};

}  // namespace mife
