#include "core/rows/packed_rows.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "core/support/random.h"
#include "daemon/store/codec.h"

namespace mife {
namespace {

std::string packed(RowBatch& rows) {
  std::string bytes;
  for (const Piece& piece : encode([&](Fields& field) { PackedRows{rows}.store(field); }))
    bytes += piece.bytes;
  return bytes;
}

TEST(PackedRows, GiveEveryValueBack) {
  constexpr std::array kinds{0.0, -0.0, 1.5, 0.1, 1e300, 1e-320, -HUGE_VAL, missing, 16'777'217.0};
  Random random(1);
  for (std::size_t trial = 0; trial < 200; ++trial) {
    RowBatch rows{.tags = 1 + (trial % 7)};
    for (std::size_t cell = 0; cell < rows.tags * (trial % 5); ++cell)
      rows.values.push_back(kinds.at(static_cast<std::size_t>(random.uniform() * kinds.size())));
    const std::string bytes = packed(rows);
    RowBatch loaded;
    decode([&](Fields& field) { PackedRows{loaded}.store(field); }, StoredBytes::of(bytes));
    ASSERT_EQ(loaded.tags, rows.tags);
    ASSERT_TRUE(std::ranges::equal(loaded.values, rows.values, [](double one, double other) {
      return one == other || (std::isnan(one) && std::isnan(other));
    }));
  }
}

TEST(PackedRows, TakeHalfTheRoomForFloatsAndConstantsAndNeverMoreThanAll) {
  RowBatch narrow{.tags = 500};
  RowBatch wide{.tags = 500};
  Random random(2);
  for (std::size_t cell = 0; cell < 50'000; ++cell) {
    wide.values.push_back(random.uniform());
    narrow.values.push_back(cell % 2 == 0 ? static_cast<float>(random.uniform()) : 0.1);
  }
  EXPECT_LT(packed(narrow).size(), 4.1 * 50'000);
  EXPECT_LT(packed(wide).size(), 8.1 * 50'000);
}

}  // namespace
}  // namespace mife
