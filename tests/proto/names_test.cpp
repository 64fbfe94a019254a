#include "proto/names.h"

#include <gtest/gtest.h>

namespace mife {
namespace {

TEST(InQuotes, KeepsAnyTextOnOneLineOfUtf8) {
  EXPECT_EQ(in_quotes("a\"b\nc °C"), R"("a\"b\nc °C")");
  EXPECT_EQ(in_quotes("\xCA"), "\"\uFFFD\"");
  const std::string start(79, 'x');
  EXPECT_EQ(in_quotes(start + "°C"), '"' + start + "\uFFFD\"...");
}

}  // namespace
}  // namespace mife
