// The file system, as little of it as the store needs, so that tests can cut its power.
// Every call throws std::system_error if it fails.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/store/retention_clock.h"

namespace mife {

using Path = std::filesystem::path;

class File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() = 0;
  virtual void read(std::uint64_t offset, std::span<char> bytes) = 0;
  virtual void write(std::uint64_t offset, std::span<const std::string_view> pieces) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
};

struct DirectoryEntry {
  std::string name;
  std::uint64_t bytes = 0;
  WallTime modified;
};

class Disk {
 public:
  virtual ~Disk() = default;

  // Null if there is no such file.
  virtual std::unique_ptr<File> open(const Path& path) = 0;
  // Replaces any file of that name.
  virtual std::unique_ptr<File> create(const Path& path) = 0;

  // Sorted by name. Empty if there is no such directory.
  virtual std::vector<DirectoryEntry> list(const Path& directory) = 0;

  // With its parents, and durably.
  virtual void make_directory(const Path& directory) = 0;

  // These, and `create`, are durable only once their directory is synced.
  virtual void rename(const Path& from, const Path& to) = 0;
  virtual void link(const Path& from, const Path& to) = 0;
  virtual void remove(const Path& path) = 0;
  virtual void sync_directory(const Path& directory) = 0;

  // Refuses every other process for as long as the result lives.
  virtual std::shared_ptr<void> lock(const Path& directory) = 0;

  virtual WallTime now() = 0;
  virtual RetentionClock::Uptime uptime() = 0;
};

Disk& real_disk();

}  // namespace mife
