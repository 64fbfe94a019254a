#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "daemon/store/disk.h"
#include "daemon/store/file_format.h"
#include "daemon/store/store.h"

namespace mife {

// A log as a folder of append-only files, each named after its first position. Only the last file is
// written to, and only its last append can be torn.
class SegmentLog : public Log {
 public:
  // Touches no file.
  SegmentLog(Disk& disk, Path folder, Path damaged_folder, std::size_t segment_bytes, std::uint32_t version);

  // Takes up what the folder holds.
  void open();

  std::uint64_t end() const override { return end_; }
  void append(std::span<const Record> records) override;
  std::vector<Record> read(std::uint64_t position) override;
  void trim(std::uint64_t position) override;
  void trim(Retention retention) override;
  std::vector<Damage> take_damage() override;

 private:
  struct Mark {
    std::uint64_t position;
    std::uint64_t offset;
  };

  struct Segment {
    std::uint64_t first = 0;
    std::uint64_t bytes = 0;
    WallTime modified;
    std::uint32_t version = 0;         // 0 if its header is damaged.
    std::vector<Mark> marks;           // Where reading can start. Empty until the segment is first read.
    std::vector<std::uint64_t> holes;  // The offsets of those that have been reported.

    void mark(std::uint64_t position, std::uint64_t offset);
  };

  Path path_of(const Segment& segment) const;
  std::shared_ptr<const std::string> read_bytes(const Segment& segment, std::uint64_t offset,
                                                std::uint64_t end);
  void mend_tail();
  void write_seal();
  void start_segment(std::uint64_t first);
  void read_segment(Segment& segment, std::uint64_t position, std::uint64_t limit,
                    std::vector<Record>& records);
  void set_aside(Segment& segment, std::uint64_t offset, Damage damage);

  Disk& disk_;
  Path folder_;
  Path damaged_folder_;
  std::size_t segment_bytes_;
  std::uint32_t version_;  // Of the segments that it writes.
  RetentionClock clock_;
  std::deque<Segment> segments_;
  std::uint64_t end_ = 0;
  std::unique_ptr<File> active_;  // The last segment, while it takes appends.
  WallTime active_since_;
  bool has_failed_tail_ = false;
  std::vector<Damage> damage_;
};

}  // namespace mife
