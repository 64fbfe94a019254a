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
#include <string_view>
#include <vector>

namespace mife {

// Each kind of stored thing has its own. docs/storage.md describes them.
inline constexpr std::uint32_t definition_version = 2;
inline constexpr std::uint32_t checkpoint_version = 2;
inline constexpr std::uint32_t journal_version = 2;
inline constexpr std::uint32_t vector_log_version = 1;
inline constexpr std::uint32_t late_log_version = 2;
inline constexpr std::uint32_t outputs_version = 1;

struct NewerFormat : std::runtime_error {
  NewerFormat(const std::string& name, std::uint32_t version, std::uint32_t newest)
      : std::runtime_error(name + " has format version " + std::to_string(version) +
                           ", and this mife reads up to version " + std::to_string(newest) +
                           ". Use the newer mife that wrote it") {}
};

// The store cannot be reached just now. Trying again may help.
struct StoreUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Bytes to be written, and what keeps them alive until then.
struct Piece {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};
using PieceSink = std::function<void(Piece)>;

// Bytes that may be too many to read at once.
struct StoredBytes {
  std::uint64_t size = 0;
  std::function<void(std::uint64_t offset, std::span<char> bytes)> read;

  static StoredBytes of(std::string_view all) {
    return {all.size(), [all](std::uint64_t offset, std::span<char> bytes) {
              all.copy(bytes.data(), bytes.size(), offset);
            }};
  }
};

// It stands for the positions [position, position + count): one event, or some rows.
struct Record {
  std::uint64_t position = 0;
  std::uint32_t count = 1;
  std::vector<Piece> payload;  // One piece, when it has been read.
  std::uint32_t version = 0;   // When it has been read, unless damage hides it.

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
    bool is_outdated = false;  // It is of an older version.
    std::string damaged;       // Where it has been set aside, if it was damaged.
  };

  virtual ~Snapshot() = default;

  // The two replace the last one, wholly or not at all. The first is as brief as the store allows.
  virtual void draft(const std::function<void(const PieceSink&)>& write) = 0;
  virtual void commit() = 0;
  virtual void discard() = 0;  // In place of `commit`.

  // Calls `read` only on one that is whole.
  using Reader = std::function<void(const StoredBytes&, std::uint32_t version)>;
  virtual Loaded load(const Reader& read) = 0;
};

struct StreamStore {
  std::unique_ptr<Snapshot> definition;
  std::unique_ptr<Snapshot> checkpoint;
  std::unique_ptr<Log> journal;
  std::unique_ptr<Log> vectors;
  std::unique_ptr<Log> late;                       // Readings that are in no row, for export.
  std::unique_ptr<Snapshot> outputs;               // Their positions.
  std::chrono::nanoseconds read_time_per_event{};  // What a replay costs beside its work, if that is much.
};

class Store {
 public:
  virtual ~Store() = default;

  // Reads what is stored, and cuts off torn tails.
  virtual StreamStore open(const std::string& stream, Retention vectors) = 0;

  // For a stream that is not stored. This one call does not block.
  virtual StreamStore create(const std::string& stream, Retention vectors) = 0;
};

}  // namespace mife
