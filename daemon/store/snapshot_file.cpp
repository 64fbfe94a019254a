#include "daemon/store/snapshot_file.h"

#include <algorithm>

#include "daemon/store/file_format.h"
#include "daemon/store/set_aside.h"

namespace mife {
namespace {

constexpr std::size_t checksum_bytes = sizeof(std::uint32_t);
constexpr std::uint64_t block_bytes = std::uint64_t{64} << 10U;

// Reads in blocks, since a decoder asks for a few bytes at a time.
StoredBytes content_of(File& file) {
  const std::uint64_t size = file.size() - file_header_bytes - checksum_bytes;
  return {size, [&file, size, block = std::string(), start = std::uint64_t()](std::uint64_t offset,
                                                                              std::span<char> bytes) mutable {
            if (bytes.size() >= block_bytes) return file.read(file_header_bytes + offset, bytes);
            if (offset < start || offset + bytes.size() > start + block.size()) {
              block.resize(std::min(block_bytes, size - offset));
              file.read(file_header_bytes + (start = offset), block);
            }
            block.copy(bytes.data(), bytes.size(), offset - start);
          }};
}

bool is_whole(File& file) {
  if (file.size() < file_header_bytes + checksum_bytes) return false;
  const StoredBytes content = content_of(file);
  std::uint32_t stored = 0;
  file.read(file_header_bytes + content.size, {reinterpret_cast<char*>(&stored), checksum_bytes});
  std::uint32_t sum = 0;
  std::string block;
  for (std::uint64_t offset = 0; offset < content.size; offset += block.size()) {
    block.resize(std::min(16 * block_bytes, content.size - offset));
    content.read(offset, block);
    sum = checksum(block, sum);
  }
  return sum == stored;
}

}  // namespace

void SnapshotFile::draft(const std::function<void(const PieceSink&)>& write) {
  disk_.make_directory(path_.parent_path());
  work_on_draft([&] {
    draft_ = disk_.create(draft_path());
    std::uint64_t size = 0;
    const auto append = [&](std::string_view bytes) {
      draft_->write(size, {&bytes, 1});
      size += bytes.size();
    };
    append(file_header(snapshot_kind, version_));
    std::uint32_t sum = 0;
    write([&](const Piece& piece) {
      sum = checksum(piece.bytes, sum);
      append(piece.bytes);
    });
    append({reinterpret_cast<const char*>(&sum), checksum_bytes});
  });
}

void SnapshotFile::commit() {
  work_on_draft([this] { draft_->sync(); });
  draft_.reset();
  disk_.rename(draft_path(), path_);
  disk_.sync_directory(path_.parent_path());
}

void SnapshotFile::discard() {
  draft_.reset();
  disk_.remove(draft_path());
}

void SnapshotFile::work_on_draft(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception&) {
    discard();  // On a full disk, the journal needs the room more.
    throw;
  }
}

Snapshot::Loaded SnapshotFile::load(const Reader& read) {
  disk_.remove(draft_path());
  const auto file = disk_.open(path_);
  if (!file) return {};
  std::string header(std::min<std::uint64_t>(file->size(), file_header_bytes), '\0');
  file->read(0, header);
  const auto version = read_file_header(header, snapshot_kind, version_, path_);
  if (!version || !is_whole(*file)) return {.damaged = keep_aside(disk_, path_, damaged_folder_)};
  // After a mere kill, the rename may not be durable yet.
  disk_.sync_directory(path_.parent_path());
  read(content_of(*file), *version);
  return {.found = true, .is_outdated = *version < version_};
}

}  // namespace mife
