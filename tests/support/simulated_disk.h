#pragma once

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>
#include <system_error>

#include "core/support/random.h"
#include "daemon/store/disk.h"

namespace mife {

// A disk in memory that keeps apart what is synced and what is not, and fails when told to.
class SimulatedDisk : public Disk {
 public:
  struct Content {
    std::string cached;
    std::string durable;
    // After a failed sync Linux takes its pages for written: only writing them again stores them.
    std::size_t forgotten_end = 0;
  };

  explicit SimulatedDisk(std::uint64_t seed = 0) : random_(seed) {}

  // Steps are the calls that change the disk. From step `first` on, `count` of them fail.
  void fail_steps(std::uint64_t first, std::uint64_t count) {
    fail_from_ = first;
    fail_count_ = count;
  }
  std::uint64_t steps() const { return steps_; }
  bool has_failed() const { return steps_ > fail_from_ && fail_count_ > 0; }

  // Each name and each sector that was not synced may or may not have made it.
  void cut_power() {
    std::set<Path> paths;
    for (const auto* names : {&names_, &durable_names_}) {
      for (const auto& [path, content] : *names) paths.insert(path);
    }
    for (const Path& path : paths) {
      if (random_.uniform() < 0.5) keep_name(path);
    }
    names_ = durable_names_;
    for (const auto& [path, content] : names_) tear(*content);
    fail_count_ = 0;
  }

  std::string& bytes_of(const Path& path) { return names_.at(path)->cached; }
  void pass(std::chrono::nanoseconds time) {
    now_ += time;
    uptime_ += time;
  }
  void step_clock(std::chrono::nanoseconds step) { now_ += step; }

  std::unique_ptr<File> open(const Path& path) override {
    return names_.contains(path) ? std::make_unique<Handle>(*this, path) : nullptr;
  }
  std::unique_ptr<File> create(const Path& path) override {
    step();
    names_[path] = std::make_shared<Content>();
    return open(path);
  }
  std::vector<DirectoryEntry> list(const Path& directory) override {
    std::map<std::string, DirectoryEntry> entries;
    for (const auto& [path, content] : names_) {
      if (!path.native().starts_with(directory.native() + "/")) continue;
      const std::string name = *path.lexically_relative(directory).begin();
      entries[name] = {name, content->cached.size(), modified_[path]};
    }
    std::vector<DirectoryEntry> sorted;
    sorted.reserve(entries.size());
    for (const auto& [name, entry] : entries) sorted.push_back(entry);
    return sorted;
  }
  void make_directory(const Path& /*directory*/) override {}
  void rename(const Path& from, const Path& to) override {
    step();
    names_[to] = names_.extract(from).mapped();
  }
  void link(const Path& from, const Path& to) override {
    step();
    names_[to] = names_.at(from);
  }
  void remove(const Path& path) override {
    step();
    names_.erase(path);
  }
  void sync_directory(const Path& directory) override {
    step();
    std::erase_if(durable_names_, [&](const auto& name) { return name.first.parent_path() == directory; });
    for (const auto& [path, content] : names_) {
      if (path.parent_path() == directory) keep_name(path);
    }
  }
  std::shared_ptr<void> lock(const Path& /*directory*/) override { return nullptr; }
  WallTime now() override { return now_; }
  RetentionClock::Uptime uptime() override { return uptime_; }

 private:
  class Handle : public File {
   public:
    Handle(SimulatedDisk& disk, Path path)
        : disk_(disk), path_(std::move(path)), content_(disk.names_.at(path_)) {}

    std::uint64_t size() override { return content_->cached.size(); }
    void read(std::uint64_t offset, std::span<char> bytes) override {
      if (!bytes.empty()) content_->cached.copy(bytes.data(), bytes.size(), offset);
    }
    void write(std::uint64_t offset, std::span<const std::string_view> pieces) override {
      std::string bytes;
      for (const std::string_view piece : pieces) bytes += piece;
      if (disk_.next_step_fails()) bytes.resize(disk_.up_to(bytes.size()));
      content_->cached.resize(std::max(size(), offset));
      content_->cached.replace(offset, bytes.size(), bytes);
      disk_.modified_[path_] = disk_.now_;
      disk_.step();
    }
    void truncate(std::uint64_t size) override {
      disk_.step();
      content_->cached.resize(size);
      content_->forgotten_end = std::min(content_->forgotten_end, size);
    }
    void sync() override {
      if (disk_.next_step_fails()) content_->forgotten_end = size();
      disk_.step();
      const std::size_t kept = std::min(content_->durable.size(), content_->forgotten_end);
      content_->durable = content_->cached;
      std::fill_n(content_->durable.data() + kept, content_->forgotten_end - kept, '\0');
    }

   private:
    SimulatedDisk& disk_;
    Path path_;
    std::shared_ptr<Content> content_;
  };

  bool next_step_fails() const { return steps_ >= fail_from_ && steps_ - fail_from_ < fail_count_; }
  void step() {
    const bool fails = next_step_fails();
    ++steps_;
    if (fails) throw std::system_error(ENOSPC, std::generic_category(), "cannot write");
  }
  std::size_t up_to(std::size_t most) {
    return static_cast<std::size_t>(random_.uniform() * static_cast<double>(most + 1));
  }

  void keep_name(const Path& path) {
    if (names_.contains(path)) {
      durable_names_[path] = names_[path];
    } else {
      durable_names_.erase(path);
    }
  }

  void tear(Content& content) {
    constexpr std::size_t sector = 128;
    const auto [least, most] = std::minmax({content.durable.size(), content.cached.size()});
    std::string torn = content.durable;
    torn.resize(random_.uniform() < 0.5 ? most : least + up_to(most - least));
    for (std::size_t at = 0; at < std::min(torn.size(), content.cached.size()); at += sector) {
      if (random_.uniform() < 0.7) content.cached.copy(&torn[at], std::min(sector, torn.size() - at), at);
    }
    content = {torn, torn};
  }

  Random random_;
  std::map<Path, std::shared_ptr<Content>> names_;
  std::map<Path, std::shared_ptr<Content>> durable_names_;
  std::map<Path, WallTime> modified_;
  WallTime now_;
  RetentionClock::Uptime uptime_;
  std::uint64_t steps_ = 0;
  std::uint64_t fail_from_ = 0;
  std::uint64_t fail_count_ = 0;
};

}  // namespace mife
