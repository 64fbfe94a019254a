#pragma once

#include "daemon/store/disk.h"
#include "daemon/store/store.h"

namespace mife {

// A snapshot as one file: the header, the bytes, and their checksum. It is written beside the last one
// and renamed over it.
class SnapshotFile : public Snapshot {
 public:
  SnapshotFile(Disk& disk, Path path, Path damaged_folder)
      : disk_(disk), path_(std::move(path)), damaged_folder_(std::move(damaged_folder)) {}

  void save(std::vector<Piece> pieces) override;
  Loaded load(const std::function<void(Archive&)>& read) override;

 private:
  Path draft() const { return path_.string() + ".new"; }
  void write_draft(std::vector<Piece>& pieces);

  Disk& disk_;
  Path path_;
  Path damaged_folder_;
};

}  // namespace mife
