// What a stream needs of storage. Every call blocks, and throws if it fails; AsyncLog keeps the waiting
// off the network thread. One object takes one call at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/support/archive.h"

namespace mife {

// Of every stored file. docs/storage.md describes it.
inline constexpr std::uint32_t format_version = 1;

struct NewerFormat : std::runtime_error {
  NewerFormat(const std::string& name, std::uint32_t version)
      : std::runtime_error(name + " has format version " + std::to_string(version) +
                           ", and this mife reads up to version " + std::to_string(format_version) +
                           ". Use the newer mife that wrote it") {}
};

// It stands for the positions [position, position + count): one event, or some rows.
struct Record {
  std::uint64_t position = 0;
  std::uint32_t count = 1;
  std::vector<Piece> payload;  // One piece, when it has been read.
  std::uint32_t version = format_version;

  std::uint64_t end() const { return position + count; }
  std::size_t bytes() const {
    std::size_t bytes = 0;
    for (const Piece& piece : payload) bytes += piece.bytes.size();
    return bytes;
  }
};

struct Retention {
  std::size_t bytes = 0;
  std::chrono::nanoseconds age{};
};

// A stretch of a log that could not be read.
struct Damage {
  std::string place;  // Where its file has been set aside. Empty for a torn tail, which was cut off.
  std::uint64_t first = 0;
  std::uint64_t end = UINT64_MAX;  // Positions. The end of a tail is unknown.
  std::uint64_t bytes = 0;
};

class Log {
 public:
  virtual ~Log() = default;

  virtual std::uint64_t end() const = 0;

  // Durable on return. The first position must not be before `end()`. After a failure the log is as it
  // was, though a restart may still find some of the records.
  virtual void append(std::span<const Record> records) = 0;

  // About a megabyte of the records that end after `position`, or none if there are no more. Damaged ones are
  // absent.
  virtual std::vector<Record> read(std::uint64_t position) = 0;

  // These may delete less than they are allowed to.
  virtual void trim(std::uint64_t position) = 0;
  virtual void trim(Retention retention) = 0;

  // What has been found since the last call.
  virtual std::vector<Damage> take_damage() = 0;
};

class Snapshot {
 public:
  struct Loaded {
    bool found = false;
    std::string damaged;  // Where it has been set aside, if it was damaged.
  };

  virtual ~Snapshot() = default;

  // Replaces the last one, wholly or not at all. Each piece is let go once it is written.
  virtual void save(std::vector<Piece> pieces) = 0;

  // Calls `read` only on one that is whole.
  virtual Loaded load(const std::function<void(Archive&)>& read) = 0;
};

struct StreamStore {
  std::unique_ptr<Snapshot> definition;
  std::unique_ptr<Snapshot> checkpoint;
  std::unique_ptr<Log> journal;
  std::unique_ptr<Log> vectors;
  std::unique_ptr<Log> late;                   // Readings that are in no row, for export.
  std::chrono::nanoseconds read_time_per_event{};  // What a replay costs beside its work, if that is much.
  std::function<void(const Piece& frame)>
      broadcast;  // If the store has readers of its own. It does not block.
};

class Store {
 public:
  virtual ~Store() = default;

  virtual std::vector<std::string> streams() = 0;

  // Reads what is stored, and cuts off torn tails.
  virtual StreamStore open(const std::string& stream, Retention vectors) = 0;

  // For a stream that is not stored. This one call does not block.
  virtual StreamStore create(const std::string& stream, Retention vectors) = 0;

  // Moves all of a stream out of the way, and says where to.
  virtual std::string set_aside(const std::string& stream) = 0;
};

}  // namespace mife
