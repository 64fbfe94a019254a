#pragma once

#include "daemon/store/disk.h"
#include "daemon/store/store.h"

namespace mife {

// A snapshot as one file: the header, the bytes, and their checksum. It is written beside the last one
// and renamed over it.
class SnapshotFile : public Snapshot {
 public:
  SnapshotFile(Disk& disk, Path path, Path damaged_folder, std::uint32_t version)
      : disk_(disk), path_(std::move(path)), damaged_folder_(std::move(damaged_folder)), version_(version) {}

  void draft(const std::function<void(const PieceSink&)>& write) override;
  void commit() override;
  void discard() override;
  Loaded load(const Reader& read) override;

 private:
  Path draft_path() const { return path_.string() + ".new"; }
  void work_on_draft(const std::function<void()>& work);

  Disk& disk_;
  Path path_;
  Path damaged_folder_;
  std::uint32_t version_;
  std::unique_ptr<File> draft_;
};

}  // namespace mife
