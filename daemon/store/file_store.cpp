#include "daemon/store/file_store.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/store/segment_log.h"
#include "daemon/store/snapshot_file.h"
#include "proto/names.h"

namespace mife {

FileStore::FileStore(Disk& disk, Path state_dir, std::size_t segment_bytes)
    : disk_(disk), state_dir_(std::move(state_dir)), segment_bytes_(segment_bytes) {
  disk_.make_directory(state_dir_ / "streams");
  lock_ = disk_.lock(state_dir_);
}

std::vector<std::string> FileStore::streams() {
  std::vector<std::string> names;
  for (const DirectoryEntry& entry : disk_.list(state_dir_ / "streams")) {
    if (is_stream_name(entry.name)) names.push_back(entry.name);
  }
  return names;
}

std::string FileStore::set_aside(const std::string& stream) {
  const Path folder = state_dir_ / "damaged";
  disk_.make_directory(folder);
  const Path place = folder / fmt::format("{}-{}", stream, disk_.now().time_since_epoch().count());
  disk_.rename(folder_of(stream), place);
  disk_.sync_directory(folder);
  disk_.sync_directory(state_dir_ / "streams");
  return place;
}

Path FileStore::folder_of(const std::string& stream) const {
  check_stream_name(stream);
  return state_dir_ / "streams" / stream;
}

StreamStore FileStore::make(const std::string& stream, Retention vectors, bool is_stored) {
  constexpr std::size_t segments_per_retention = 8;
  const Path folder = folder_of(stream);
  const Path damaged = folder / "damaged";
  const auto log = [&](const char* name, std::size_t segment_bytes, std::uint32_t version) {
    auto segments = std::make_unique<SegmentLog>(disk_, folder / name, damaged, segment_bytes, version);
    if (is_stored) segments->open();
    return segments;
  };
  const std::size_t kept_segment_bytes = std::min(segment_bytes_, vectors.bytes / segments_per_retention);
  return {
      .definition = std::make_unique<SnapshotFile>(disk_, folder / "definition", damaged, definition_version),
      .checkpoint = std::make_unique<SnapshotFile>(disk_, folder / "checkpoint", damaged, checkpoint_version),
      .journal = log("journal", segment_bytes_, journal_version),
      .vectors = log("vectors", kept_segment_bytes, vector_log_version),
      .late = log("late", kept_segment_bytes, late_log_version),
      .outputs = std::make_unique<SnapshotFile>(disk_, folder / "outputs", damaged, outputs_version)};
}

}  // namespace mife
