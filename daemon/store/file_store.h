#pragma once

#include "daemon/store/disk.h"
#include "daemon/store/store.h"

namespace mife {

// Streams as folders under a state directory, which this locks against other daemons.
class FileStore : public Store {
 public:
  static constexpr std::size_t usual_segment_bytes = std::size_t{16} << 20U;

  FileStore(Disk& disk, Path state_dir, std::size_t segment_bytes = usual_segment_bytes);

  std::vector<std::string> streams();
  StreamStore open(const std::string& stream, Retention vectors) override {
    return make(stream, vectors, true);
  }
  StreamStore create(const std::string& stream, Retention vectors) override {
    return make(stream, vectors, false);
  }
  std::string set_aside(const std::string& stream);  // Moves all of it out of the way, and says where to.

 private:
  Path folder_of(const std::string& stream) const;
  StreamStore make(const std::string& stream, Retention vectors, bool is_stored);

  Disk& disk_;
  Path state_dir_;
  std::size_t segment_bytes_;
  std::shared_ptr<void> lock_;
};

}  // namespace mife
