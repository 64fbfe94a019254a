#include "daemon/table/table_reader.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "daemon/table/csv_writer.h"

namespace mife {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;

struct Table : TableChunk {
  std::vector<std::string> tags;
  std::vector<std::string> reports;
  std::uint64_t faults = 0;

  explicit Table(const std::string& text, TableOptions options = {}) {
    options.path = fmt::format("{}/mife-table-{}.csv", testing::TempDir(), getpid());
    std::ofstream(options.path, std::ios::binary) << text;
    const std::unique_ptr<const char, int (*)(const char*)> remover(options.path.c_str(), std::remove);
    TableReader reader(options, [this](const std::string& report) { reports.push_back(report); });
    reader.read(*this, 1'000'000, RowSource::Wait::until_full);
    tags = reader.tags();
    faults = reader.facts().faults;
  }
};

TEST(TableReader, ReadsTheSameTableHoweverItWasSaved) {
  for (const char* text : {
           "a,b c\n1.5,-2\n1234.5,4e-1\n",
           "\uFEFFa,b c\r\n1.5,-2\r\n1234.5,0.4",
           "a,b c\r1.5,-2\r1234.5,.4\r",
           "a;b c\n1,5;-2\n1.234,5;0,4\n;\n;\n",
           "a\tb c\n+1.5\t-2\n1 234.5\t0.4\n",
           "\"a\", \"b c\"\n\"1.5\", \"-2\"\n\"1,234.5\", \"0.4\"\n",
           "   a  \"b c\"\n   1.5   -2\n\n1234.5  0.4  \n",
           "Unit 3 export\n\na,b c\ndegC,-\n1.5,-2\n1234.5,0.4\n",
           "Unit 3 export,,\na,b c,\n1.5,-2,\na,b c,\n1234.5,0.4,\n",
           ",a,b c\n0,1.5,-2\n1,1234.5,0.4\n",
           "# a,b c\n1.5,\u22122\n1234.5,0.4\n",
       }) {
    const Table table(text);
    EXPECT_THAT(table.tags, ElementsAre("a", "b c")) << text;
    EXPECT_THAT(table.rows.values, ElementsAre(1.5, -2, 1234.5, 0.4)) << text;
    EXPECT_EQ(table.faults, 0) << text;
  }
}

TEST(TableReader, NamesTheTagsOfATableWithoutAHeaderAndKeepsItsFirstRow) {
  const Table table("1 2 ok\n3 4 fault\n", {.label = "3"});
  EXPECT_THAT(table.tags, ElementsAre("x1", "x2"));
  EXPECT_THAT(table.rows.values, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(table.labels, ElementsAre("ok", "fault"));
  EXPECT_THAT(Table("7\n8\n").rows.values, ElementsAre(7, 8));
}

TEST(TableReader, TakesEmptyCellsAndStatusWordsAsMissing) {
  const Table table("a,b\n,NaN\n?,I/O Timeout\n1,2\n");
  EXPECT_THAT(table.rows.values, ElementsAre(IsNan(), IsNan(), IsNan(), IsNan(), 1, 2));
  EXPECT_EQ(table.faults, 0);
}

TEST(TableReader, ReadsTimesAndLabelsApartFromTheTags) {
  const Table dated(
      "When,a,State\n2026-01-01 00:00:01.5,1,\"a, \"\"b\"\"\nc\"\n2026-01-01T02:00:02+02:00,2,d\n",
      {.label = "state"});
  EXPECT_THAT(dated.rows.time_ns, ElementsAre(1'767'225'601'500'000'000, 1'767'225'602'000'000'000));
  EXPECT_THAT(dated.labels, ElementsAre("a, \"b\"\nc", "d"));
  EXPECT_THAT(Table("time,a\n1767225601,1\n1767225601000000001,2\n").rows.time_ns,
              ElementsAre(1'767'225'601'000'000'000, 1'767'225'601'000'000'001));
}

TEST(TableReader, ReportsABadCellOrLineWithItsPlaceAndKeepsAllElse) {
  const Table table("a,b\n1,2\n\n3,4x\n5\n6,7\n8,9\n10,11\n");
  EXPECT_THAT(table.rows.values, ElementsAre(1, 2, 3, IsNan(), 6, 7, 8, 9, 10, 11));
  EXPECT_THAT(table.reports,
              ElementsAre(EndsWith(R"(:4: "4x" in column "b" is not a number, and counts as missing)"),
                          EndsWith(":5: the line has 1 cells, not 2, and is skipped")));
}

TEST(TableReader, AStrayQuoteCostsOnlyItsOwnCell) {
  for (const int rows : {3, 300}) {
    std::string text = "a,b\n1,2\n3,\"4\n";
    for (int row = 0; row < rows; ++row) text += "5,6\n";
    const Table table(text + "7,x\n");
    EXPECT_EQ(table.rows.size(), rows + 3);
    EXPECT_THAT(table.reports, ElementsAre(HasSubstr(":3: "), HasSubstr(fmt::format(":{}: ", rows + 4))));
  }
}

TEST(TableReader, ReadsEverySpellingOfADate) {
  constexpr std::int64_t time_ns = 1'773'511'620'000'000'000;  // 14 March 2026, 18:07 UTC.
  for (const char* date :
       {"2026-03-14T18:07:00Z", "2026/3/14 18:07", "2026-03-14 19:07:00.000+01:00", "14.03.2026 18:07:00",
        "14/03/26 18.07.00", "3/14/2026 6:07:00 PM", "14-Mar-26 18:07:00", "March 14, 2026 6:07 pm",
        "14 March 2026 18:07", "14/03/2026;18.07.00", "1773511620000", "46095,754861111111"}) {
    const bool has_clock_column = std::string_view(date).find(';') != std::string_view::npos;
    EXPECT_THAT(Table(fmt::format("Date;{}a\n{};1,5\n", has_clock_column ? "Time;" : "", date)).rows.time_ns,
                ElementsAre(time_ns))
        << date;
  }
}

TEST(TableReader, TellsDayFromMonthByWhatComesLater) {
  constexpr std::int64_t day_ns = 86'400'000'000'000;
  for (const char* next_day : {"02/04/2026", "01/05/2026"}) {
    std::string text = "t,a\n";
    for (int minute = 0; minute < 300; ++minute)
      text += fmt::format("01/04/2026 {}:{:02},1\n", minute / 60, minute % 60);
    const Table table(text + next_day + " 0:00,1\n");
    EXPECT_EQ(table.rows.time_ns.back() - table.rows.time_ns.front(), day_ns);
  }
}

TEST(TableReader, ReadsLinesThatCrossItsBlocks) {
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    std::string text;
    for (int row = 0; row < 100'000; ++row) text += fmt::format("{},0.5{}", row, line_end);
    const Table table(text + "x,1");
    EXPECT_EQ(table.rows.view().at(99'999, 0), 99'999);
    EXPECT_THAT(table.reports, ElementsAre(HasSubstr(":100001: ")));
  }
}

TEST(TableReader, NamesTheCauseWhereThereIsNoTableOrTwoWaysToReadIt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"a,b\n", "no rows of numbers"},
      {std::string("a\0,\0b\0", 6), "not UTF-8"},
      {"when,a\n01/02/2024,1\n01/03/2024,2\n", "--dates day-first"},
      {"a;b\n1,234;5\n2,345;6\n", "--decimal"},
      {"a,b\n1,5,2,5\n3,5,4,5\n", "the header has 2 names, but the rows have 4 cells"},
      {std::string(LineReader::max_line_bytes + 1, '1'), "longer than the limit"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { return Table(bad.first); }, ThrowsMessage<TableError>(HasSubstr(bad.second)));
  }
  EXPECT_THAT(Table("a;b\n1,234;5\n", {.decimal_mark = ','}).rows.values, ElementsAre(1.234, 5));
}

TEST(CsvWriter, KeepsTextTextAndTimesExact) {
  CsvWriter csv;
  for (const char* text : {"=1+1", "-3", "@x,\"y\""}) csv.text(text);
  csv.number(-0.0F);
  csv.time(-1);
  csv.end_line();
  EXPECT_EQ(csv.take(), "'=1+1,-3,\"'@x,\"\"y\"\"\",0,1969-12-31T23:59:59.999999999Z\n");
}

}  // namespace
}  // namespace mife
