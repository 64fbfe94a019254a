#include "core/rows/tag_pattern.h"

#include <gtest/gtest.h>

#include <vector>

namespace mife {
namespace {

TEST(Renaming, TheFirstRuleThatMatchesCarriesItsStarsOver) {
  const std::vector<Renaming> rules{
      {"pump.Volts", "Voltage"}, {"pump.*", "*"}, {"*,id=*.value", "*/*"}, {"a[1]?*", "b"}};
  EXPECT_EQ(renamed(rules, "pump.Volts"), "Voltage");
  EXPECT_EQ(renamed(rules, "pump.Current"), "Current");
  EXPECT_EQ(renamed(rules, "opc,id=T.value.value"), "opc/T.value");
  EXPECT_EQ(renamed(rules, "a[1]?x"), "b");
  EXPECT_EQ(renamed(rules, "a1x"), "a1x");
  EXPECT_EQ(renamed(rules, "pump."), "pump.");
}

TEST(NearestName, IsAVariantOnlyIfItDiffersByAPrefixCaseOrMarks) {
  const std::vector<std::string> names{"pump.Pressure", "pump.Current", "pump.volume_flow", "TI102"};
  EXPECT_EQ(nearest_name("Current", names).index, 1);
  EXPECT_TRUE(nearest_name("Volume Flow", names).is_variant);
  EXPECT_EQ(nearest_name("TI101", names).index, 3);
  EXPECT_FALSE(nearest_name("TI101", names).is_variant);
}

}  // namespace
}  // namespace mife
