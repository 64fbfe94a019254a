#include "daemon/store/snapshot_file.h"

#include <algorithm>

#include "daemon/store/file_format.h"
#include "daemon/store/set_aside.h"

namespace mife {
namespace {

constexpr std::size_t checksum_bytes = sizeof(std::uint32_t);
constexpr std::uint64_t block_bytes = std::uint64_t{1} << 20U;

// Reads in blocks, since an archive asks for a few bytes at a time.
class BlockReader {
 public:
  BlockReader(File& file, std::uint64_t begin, std::uint64_t end) : file_(file), offset_(begin), end_(end) {}

  std::string_view next(std::size_t most) {
    if (unread_.empty()) {
      block_.resize(std::min(block_bytes, end_ - offset_));
      file_.read(offset_, block_);
      offset_ += block_.size();
      unread_ = block_;
    }
    const std::string_view bytes = unread_.substr(0, most);
    unread_.remove_prefix(bytes.size());
    return bytes;
  }

 private:
  File& file_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::string block_;
  std::string_view unread_;
};

bool is_whole(File& file) {
  if (file.size() < file_header_bytes + checksum_bytes) return false;
  const std::uint64_t end = file.size() - checksum_bytes;
  std::uint32_t stored = 0;
  file.read(end, {reinterpret_cast<char*>(&stored), checksum_bytes});
  BlockReader reader(file, file_header_bytes, end);
  std::uint32_t sum = 0;
  for (auto bytes = reader.next(block_bytes); !bytes.empty(); bytes = reader.next(block_bytes))
    sum = checksum(bytes, sum);
  return sum == stored;
}

}  // namespace

void SnapshotFile::save(std::vector<Piece> pieces) {
  disk_.make_directory(path_.parent_path());
  try {
    write_draft(pieces);
  } catch (const std::system_error&) {
    disk_.remove(draft());  // On a full disk, the journal needs the room more.
    throw;
  }
  disk_.rename(draft(), path_);
  disk_.sync_directory(path_.parent_path());
}

void SnapshotFile::write_draft(std::vector<Piece>& pieces) {
  // Syncing as it goes keeps a journal's sync from queueing behind gigabytes.
  constexpr std::uint64_t bytes_per_sync = std::uint64_t{32} << 20U;
  const auto file = disk_.create(draft());
  std::uint64_t size = 0;
  const auto write = [&](std::string_view bytes) {
    file->write(size, {&bytes, 1});
    if ((size + bytes.size()) / bytes_per_sync != size / bytes_per_sync) file->sync();
    size += bytes.size();
  };
  write(file_header(snapshot_kind));
  std::uint32_t sum = 0;
  for (Piece& piece : pieces) {
    sum = checksum(piece.bytes, sum);
    write(piece.bytes);
    piece = {};
  }
  write({reinterpret_cast<const char*>(&sum), checksum_bytes});
  file->sync();
}

Snapshot::Loaded SnapshotFile::load(const std::function<void(Archive&)>& read) {
  disk_.remove(draft());
  const auto file = disk_.open(path_);
  if (!file) return {};
  std::string header(std::min<std::uint64_t>(file->size(), file_header_bytes), '\0');
  file->read(0, header);
  const auto version = read_file_header(header, snapshot_kind, path_);
  if (!version || !is_whole(*file)) return {.damaged = keep_aside(disk_, path_, damaged_folder_)};
  // After a mere kill, the rename may not be durable yet.
  disk_.sync_directory(path_.parent_path());

  const std::uint64_t end = file->size() - checksum_bytes;
  BlockReader reader(*file, file_header_bytes, end);
  const auto fill = [&reader](std::span<char> out) {
    while (!out.empty()) out = out.subspan(reader.next(out.size()).copy(out.data(), out.size()));
  };
  Archive archive(fill, end - file_header_bytes, *version);
  read(archive);
  return {.found = true};
}

}  // namespace mife
