#include "daemon/store/codec.h"

#include <gtest/gtest.h>

#include <map>
#include <optional>

#include "core/linalg/matrix.h"
#include "core/support/random.h"

namespace mife {
namespace {

struct Tree {
  std::int64_t count = 7;
  double share = 0.5;
  std::string name;
  std::vector<float> values;
  std::optional<std::uint64_t> limit;
  std::map<std::string, std::int64_t> table;
  std::vector<Matrix> leaves;
  std::variant<std::monostate, std::string> kind;

  void store(Fields& field) {
    field(1, count)(2, share)(3, name)(4, values)(5, limit)(6, table)(300, leaves)(400, kind);
  }
  bool operator==(const Tree&) const = default;
};

Tree draw_tree(Random& random) {
  const auto below = [&](double most) {
    return static_cast<std::size_t>(std::pow(most, random.uniform())) - 1;
  };
  Tree tree{static_cast<std::int64_t>((random.uniform() - 0.5) * 1e18), random.uniform(),
            std::string(below(300), 'n')};
  tree.values.resize(below(200'000), 1.5F);
  if (random.uniform() < 0.5) tree.limit = below(1e18);
  for (std::size_t left = below(5); left > 0; --left) tree.table[std::string(below(9), 'k')] = -1;
  for (std::size_t left = below(5); left > 0; --left) tree.leaves.push_back(Matrix::identity(below(40)));
  if (random.uniform() < 0.5) tree.kind = "text";
  return tree;
}

std::string stored_form(const Members& members, const std::shared_ptr<const void>& owner = {}) {
  std::string bytes;
  for (const Piece& piece : encode(members, owner)) bytes += piece.bytes;
  return bytes;
}

TEST(Codec, WritesTheBytesOfProtobufsOwnExamples) {
  std::uint64_t number = 150;
  std::string text = "testing";
  EXPECT_EQ(stored_form([&](Fields& field) { field(1, number)(2, text); }), "\x08\x96\x01\x12\x07testing");
}

TEST(Codec, GivesBackWhatItWroteWhetherItCopiesOrLends) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto written = std::make_shared<Tree>(draw_tree(random));
    const Members members = [&](Fields& field) { field(1, *written); };
    const std::string bytes = stored_form(members);
    ASSERT_TRUE(bytes == stored_form(members, written));
    Tree read = draw_tree(random);
    decode([&](Fields& field) { field(1, read); }, StoredBytes::of(bytes));
    ASSERT_TRUE(read == *written) << trial;
  }
}

TEST(Codec, ANewMemberKeepsItsDefaultAndARetiredOneIsPassedOver) {
  Random random(2);
  Tree tree = draw_tree(random);
  const std::string bytes = stored_form([&](Fields& field) { tree.store(field); });
  std::string name;
  std::uint64_t added = 42;
  decode([&](Fields& field) { field(3, name)(7, added); }, StoredBytes::of(bytes));
  EXPECT_EQ(name, tree.name);
  EXPECT_EQ(added, 42);
}

TEST(Codec, RefusesAMessageThatIsCutShortAnywhere) {
  Tree tree{.name = "name", .values = {1, 2}, .leaves = {Matrix::identity(2)}};
  const Members members = [&](Fields& field) { field(1, tree); };
  const std::string bytes = stored_form(members);
  for (std::size_t size = 1; size < bytes.size(); ++size)
    EXPECT_THROW(decode(members, StoredBytes::of(std::string_view(bytes).substr(0, size))), BadState) << size;
}

}  // namespace
}  // namespace mife
