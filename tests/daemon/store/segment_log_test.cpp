#include "daemon/store/segment_log.h"

#include <gmock/gmock.h>

#include "daemon/store/snapshot_file.h"
#include "tests/support/simulated_disk.h"

namespace mife {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

const Path first_segment = "log/00000000000000000000.log";

std::string payload_at(std::uint64_t position, std::size_t bytes) {
  return std::string(bytes, static_cast<char>('a' + (position % 26)));
}

class Segments : public testing::Test {
 protected:
  void reopen() {
    log_ = std::make_unique<SegmentLog>(disk_, "log", "damaged", segment_bytes_, journal_version);
    log_->open();
  }
  void SetUp() override { reopen(); }

  void append(std::size_t appends, std::size_t records_each = 1) {
    for (std::size_t turn = 0; turn < appends; ++turn) {
      std::vector<Record> records;
      for (std::uint64_t position = log_->end(); records.size() < records_each; ++position) {
        const auto payload = std::make_shared<std::string>(payload_at(position, payload_bytes_));
        records.push_back({position, 1, {{*payload, payload}}});
      }
      log_->append(records);
    }
  }

  std::vector<std::uint64_t> positions(std::uint64_t from = 0) {
    std::vector<std::uint64_t> found;
    for (auto records = log_->read(from); !records.empty(); records = log_->read(records.back().end())) {
      for (const Record& record : records) {
        EXPECT_TRUE(record.payload[0].bytes == payload_at(record.position, payload_bytes_));
        found.push_back(record.position);
      }
    }
    return found;
  }

  SimulatedDisk disk_;
  std::size_t segment_bytes_ = 300;
  std::size_t payload_bytes_ = 68;  // Makes a record 100 bytes, and a segment three records.
  std::unique_ptr<SegmentLog> log_;
};

TEST_F(Segments, ReadFromAnyPositionOfLongSegments) {
  segment_bytes_ = 5'000'000;
  payload_bytes_ = 300'000;
  reopen();
  append(10, 4);
  for (int pass = 0; pass < 2; ++pass, reopen()) {
    for (std::uint64_t from = 0; from <= 40; from += 5) EXPECT_THAT(positions(from), SizeIs(40 - from));
  }
}

TEST_F(Segments, ATailTornAtAnyByteIsCutOffAndIsNoDamage) {
  append(2);
  const std::string whole = disk_.bytes_of(first_segment);
  for (std::size_t size = 0; size < 216; ++size) {
    disk_.bytes_of(first_segment) = whole.substr(0, size);
    reopen();
    EXPECT_EQ(log_->end(), size < 116 ? 0 : 1);
    append(1);
    EXPECT_THAT(positions(), SizeIs(log_->end()));
    for (const Damage& cut : log_->take_damage()) EXPECT_EQ(cut.place, "");
    disk_.remove("log/00000000000000000001.log");
  }
}

TEST_F(Segments, AFlippedByteCostsOnlyItsRecordAndIsSetAside) {
  for (const std::size_t records : {3, 8}) {
    append(records - log_->end());
    for (std::size_t at = 0; at < 316; ++at) {
      disk_.bytes_of(first_segment)[at] ^= 0x10;
      const std::string damaged = disk_.bytes_of(first_segment);
      reopen();
      EXPECT_THAT(positions(), SizeIs(at < file_header_bytes ? records : records - 1)) << "byte " << at;
      const std::vector<Damage> aside = log_->take_damage();
      ASSERT_THAT(aside, SizeIs(1)) << "byte " << at;
      EXPECT_EQ(disk_.bytes_of(aside[0].place), damaged);
      disk_.bytes_of(first_segment)[at] ^= 0x10;
    }
  }
}

TEST_F(Segments, RecordsAfterAHoleInTheLastAppendAreNotTakenUpButAreKept) {
  append(1);
  append(1, 3);
  disk_.bytes_of(first_segment)[250] ^= 1;
  disk_.bytes_of(first_segment).resize(416);  // Without its seal, as after a power cut.
  reopen();
  EXPECT_THAT(positions(), ElementsAre(0, 1));
  EXPECT_THAT(log_->take_damage(), SizeIs(1));
  append(1);
  reopen();
  EXPECT_THAT(positions(), ElementsAre(0, 1, 2));
  EXPECT_THAT(log_->take_damage(), IsEmpty());
}

TEST_F(Segments, TrimmingDeletesWholeSegmentsAndKeepsTheEnd) {
  append(8);
  log_->trim(5);
  EXPECT_THAT(positions(), ElementsAre(3, 4, 5, 6, 7));
  log_->trim(8);
  reopen();
  EXPECT_THAT(positions(), IsEmpty());
  EXPECT_EQ(log_->end(), 8);
}

TEST_F(Segments, RetentionGoesBySizeAndByAge) {
  append(9);
  log_->trim(Retention{600, 1h});
  EXPECT_THAT(positions(), ElementsAre(3, 4, 5, 6, 7, 8));
  disk_.pass(40min);
  append(1);
  disk_.pass(40min);
  log_->trim(Retention{5000, 1h});
  EXPECT_THAT(positions(), ElementsAre(9));
  disk_.pass(40min);
  log_->trim(Retention{5000, 1h});
  EXPECT_THAT(positions(), IsEmpty());
  EXPECT_EQ(log_->end(), 10);
}

TEST_F(Segments, AForwardStepOfTheClockAgesNothing) {
  for (const auto step : {55min, std::chrono::minutes(24h)}) {
    const std::uint64_t first = log_->end();
    append(3);
    log_->trim(Retention{5000, 1h});
    disk_.pass(20min);
    disk_.step_clock(step);
    log_->trim(Retention{5000, 1h});
    disk_.pass(20min);
    append(1);
    log_->trim(Retention{5000, 1h});
    EXPECT_THAT(positions(first), SizeIs(4));
    disk_.pass(25min);
    log_->trim(Retention{5000, 1h});
    EXPECT_THAT(positions(), ElementsAre(first + 3));
  }
}

TEST_F(Segments, AClockThatIsFarAheadAtStartUpAgesNothingAcrossRestarts) {
  append(3);
  disk_.step_clock(1000h);
  for (const auto up : {30min, 20min}) {
    reopen();
    append(1);
    log_->trim(Retention{5000, 1h});
    disk_.pass(up);
    log_->trim(Retention{5000, 1h});
    EXPECT_EQ(positions().front(), 0);
  }
  disk_.pass(15min);
  log_->trim(Retention{5000, 1h});
  EXPECT_THAT(positions(), ElementsAre(4));
}

TEST_F(Segments, AnIdleLogExpiresAfterALongDowntimeHoweverOftenItIsRestarted) {
  append(3);
  disk_.pass(5h);
  for (int start = 0; start < 3; ++start) {
    reopen();
    log_->trim(Retention{5000, 1h});
    EXPECT_THAT(positions(), SizeIs(start < 2 ? 3 : 0));
    disk_.pass(40min);
  }
}

TEST_F(Segments, ANewerVersionIsRefusedInALogAndInASnapshot) {
  append(1);
  disk_.bytes_of(first_segment).replace(0, file_header_bytes, file_header(log_kind, journal_version + 1));
  EXPECT_THROW(reopen(), NewerFormat);
  SnapshotFile snapshot(disk_, "snapshot", "damaged", checkpoint_version);
  snapshot.draft([](const PieceSink&) {});
  snapshot.commit();
  disk_.bytes_of("snapshot")
      .replace(0, file_header_bytes, file_header(snapshot_kind, checkpoint_version + 1));
  EXPECT_THROW(snapshot.load([](auto&&...) {}), NewerFormat);
}

TEST(Checksum, IsTheStandardCrc32c) {
  EXPECT_EQ(checksum("123456789"), 0xE3069283);
  EXPECT_EQ(checksum("6789", checksum("12345")), 0xE3069283);
}

}  // namespace
}  // namespace mife
