#include "daemon/cli/moment.h"

#include <gtest/gtest.h>

#include "config/values.h"
#include "daemon/base/dates.h"

namespace mife {
namespace {

std::string moment_at_noon(std::string_view text) {
  return iso_time(parse_moment(text, parse_moment("2024-03-20 12:00")));
}

TEST(Moment, IsADateInAnySpellingOrADurationBackFromNow) {
  for (const char* text : {"2024-03-20T10:00:00Z", "2024-03-20 11:00+01:00", "20.03.2024 10:00",
                           "20/03/2024 10:00", "3/20/2024 10:00 AM", "20-Mar-24 10:00", "2h", "120min"})
    EXPECT_EQ(moment_at_noon(text), "2024-03-20T10:00:00Z") << text;
  EXPECT_EQ(moment_at_noon("now"), "2024-03-20T12:00:00Z");
  EXPECT_EQ(moment_at_noon("03/03/2024"), "2024-03-03T00:00:00Z");
}

TEST(Moment, IsNeverGuessed) {
  for (const char* text : {"03/04/2024", "2024-02-30", "", "2", "-2h", "10:00", "yesterday", "99999d"})
    EXPECT_THROW(parse_moment(text), BadValue) << text;
}

}  // namespace
}  // namespace mife
