// The bytes of the stored files. No I/O here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/store/store.h"

namespace mife {

inline constexpr std::size_t file_header_bytes = 16;
inline constexpr std::size_t record_header_bytes = 32;

// Four letters, after "mife".
inline constexpr std::string_view log_kind = "slog";
inline constexpr std::string_view snapshot_kind = "snap";

// CRC-32C. `so_far` is that of the bytes before these.
std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far = 0);

std::string file_header(std::string_view kind, std::uint32_t version);

// The version, or nothing if the header is damaged. Throws NewerFormat.
std::optional<std::uint32_t> read_file_header(std::string_view file, std::string_view kind,
                                              std::uint32_t newest, const std::string& name);

// `after_sync`: all that lies before this record in its file was durable when it was written.
std::string record_header(const Record& record, bool after_sync);

struct FoundRecord {
  std::uint64_t position;
  std::uint32_t count;
  bool after_sync;
  std::size_t offset;  // Of its header.
  std::string_view payload;

  std::size_t end_offset() const { return offset + record_header_bytes + payload.size(); }
};

// The whole records in some bytes, with rising positions. Whatever lies between them is damaged or torn.
std::vector<FoundRecord> find_records(std::string_view bytes, std::size_t offset,
                                      std::uint64_t least_position);

}  // namespace mife
