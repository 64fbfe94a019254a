#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>
#include <utility>

#include "daemon/store/disk.h"

namespace mife {
namespace {

// Plant data is nobody else's business.
constexpr mode_t file_mode = 0600;
constexpr mode_t directory_mode = 0700;

template <class Result>
Result checked(Result result, const char* action, const Path& path) {
  if (result >= 0) return result;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          std::string("cannot ") + action + " " + path.string());
}

class RealFile : public File {
 public:
  RealFile(Path path, int flags)
      : path_(std::move(path)),
        descriptor_(checked(::open(path_.c_str(), flags | O_CLOEXEC, file_mode), "open", path_)) {}
  ~RealFile() override { ::close(descriptor_); }
  RealFile(const RealFile&) = delete;
  RealFile& operator=(const RealFile&) = delete;

  int descriptor() const { return descriptor_; }

  std::uint64_t size() override { return checked(lseek(descriptor_, 0, SEEK_END), "read", path_); }

  void read(std::uint64_t offset, std::span<char> bytes) override {
    while (!bytes.empty()) {
      const ssize_t done =
          checked(pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)), "read", path_);
      if (done == 0)
        throw std::system_error(EIO, std::generic_category(), path_.string() + " has been cut short");
      bytes = bytes.subspan(done);
      offset += done;
    }
  }

  void write(std::uint64_t offset, std::span<const std::string_view> pieces) override {
    std::vector<iovec> parts;
    for (const std::string_view piece : pieces)
      parts.push_back({const_cast<char*>(piece.data()), piece.size()});
    for (std::span left(parts); !left.empty();) {
      const int count = static_cast<int>(std::min<std::size_t>(left.size(), IOV_MAX));
      std::size_t done =
          checked(pwritev(descriptor_, left.data(), count, static_cast<off_t>(offset)), "write", path_);
      offset += done;
      for (; !left.empty() && done >= left[0].iov_len; left = left.subspan(1)) done -= left[0].iov_len;
      if (done > 0) left[0] = {static_cast<char*>(left[0].iov_base) + done, left[0].iov_len - done};
    }
    written_end_ = offset;
  }

  void truncate(std::uint64_t size) override {
    checked(ftruncate(descriptor_, static_cast<off_t>(size)), "truncate", path_);
  }
  void sync() override {
    // Bit by bit, so that a journal's sync does not queue behind gigabytes.
    constexpr off_t part = off_t{32} << 20U;
    for (auto at = static_cast<off_t>(uncached_end_); std::cmp_less(at + part, written_end_); at += part) {
      constexpr unsigned and_wait = SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
      checked(sync_file_range(descriptor_, at, part, and_wait), "sync", path_);
    }
    checked(fdatasync(descriptor_), "sync", path_);
    // Little of it is read again. Left in the cache, it would make every write fetch cold pages.
    constexpr std::uint64_t most_cached_bytes = std::uint64_t{4} << 20U;
    if (written_end_ < uncached_end_ + most_cached_bytes) return;
    posix_fadvise(descriptor_, 0, static_cast<off_t>(written_end_), POSIX_FADV_DONTNEED);
    uncached_end_ = written_end_;
  }

 private:
  Path path_;
  int descriptor_;
  std::uint64_t written_end_ = 0;
  std::uint64_t uncached_end_ = 0;
};

class RealDisk : public Disk {
 public:
  std::unique_ptr<File> open(const Path& path) override {
    return std::filesystem::exists(path) ? std::make_unique<RealFile>(path, O_RDWR) : nullptr;
  }

  // Not by truncating, which would also empty a link to it that was set aside.
  std::unique_ptr<File> create(const Path& path) override {
    remove(path);
    return std::make_unique<RealFile>(path, O_RDWR | O_CREAT | O_EXCL);
  }

  std::vector<DirectoryEntry> list(const Path& directory) override {
    std::vector<DirectoryEntry> entries;
    if (!std::filesystem::is_directory(directory)) return entries;
    for (const auto& entry : std::filesystem::directory_iterator(directory)) {
      struct stat status{};
      checked(stat(entry.path().c_str(), &status), "read", entry.path());
      entries.push_back({entry.path().filename(), static_cast<std::uint64_t>(status.st_size),
                         std::chrono::system_clock::from_time_t(status.st_mtime)});
    }
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
  }

  void make_directory(const Path& directory) override {
    Path made;
    for (const Path& part : std::filesystem::absolute(directory)) {
      made /= part;
      if (std::filesystem::is_directory(made)) continue;
      if (mkdir(made.c_str(), directory_mode) < 0 && errno != EEXIST) checked(-1, "create", made);
      sync_directory(made.parent_path());
    }
  }

  void rename(const Path& from, const Path& to) override {
    checked(::rename(from.c_str(), to.c_str()), "rename", from);
  }
  void link(const Path& from, const Path& to) override {
    checked(::link(from.c_str(), to.c_str()), "set aside", from);
  }
  void remove(const Path& path) override { std::filesystem::remove(path); }
  void sync_directory(const Path& directory) override {
    checked(fsync(RealFile(directory, O_RDONLY | O_DIRECTORY).descriptor()), "sync", directory);
  }

  // On the directory itself, which takes no space on a full disk.
  std::shared_ptr<void> lock(const Path& directory) override {
    auto directory_file = std::make_shared<RealFile>(directory, O_RDONLY | O_DIRECTORY);
    if (flock(directory_file->descriptor(), LOCK_EX | LOCK_NB) == 0) return directory_file;
    if (errno != EWOULDBLOCK) checked(-1, "lock", directory);
    throw std::runtime_error(directory.string() +
                             " is in use by another daemon. Stop that one, or set another state_dir");
  }

  WallTime now() override { return std::chrono::system_clock::now(); }
  RetentionClock::Uptime uptime() override { return std::chrono::steady_clock::now(); }
};

}  // namespace

Disk& real_disk() {
  static RealDisk disk;
  return disk;
}

}  // namespace mife
