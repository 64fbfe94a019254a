#include "daemon/store/file_format.h"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace mife {
namespace {

constexpr std::string_view record_magic = "\xD1rec";

struct RecordHeader {
  std::array<char, 4> magic;
  std::uint32_t payload_bytes;
  std::uint64_t position;
  std::uint32_t count;
  std::uint32_t after_sync;
  std::uint32_t payload_checksum;
  std::uint32_t header_checksum;
};
static_assert(sizeof(RecordHeader) == record_header_bytes);

template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::uint32_t checksum_of(const RecordHeader& header) {
  return checksum(bytes_of(header).substr(0, offsetof(RecordHeader, header_checksum)));
}

}  // namespace

std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far) {
  // ISA-L takes an int for the length, and leaves both inversions to the caller.
  constexpr std::size_t most = std::size_t{1} << 30U;
  for (; !bytes.empty(); bytes.remove_prefix(std::min(most, bytes.size()))) {
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    so_far = ~crc32_iscsi(data, static_cast<int>(std::min(most, bytes.size())), ~so_far);
  }
  return so_far;
}

std::string file_header(std::string_view kind, std::uint32_t version) {
  std::string header = fmt::format("mife{}{}", kind, bytes_of(version));
  return header.append(bytes_of(checksum(header)));
}

std::optional<std::uint32_t> read_file_header(std::string_view file, std::string_view kind,
                                              std::uint32_t newest, const std::string& name) {
  if (file.size() < file_header_bytes) return std::nullopt;
  std::uint32_t version = 0;
  std::memcpy(&version, &file[8], sizeof version);
  if (!file.starts_with(file_header(kind, version))) return std::nullopt;
  if (version <= newest) return version;
  throw NewerFormat(name, version, newest);
}

std::string record_header(const Record& record, bool after_sync) {
  RecordHeader header{.payload_bytes = static_cast<std::uint32_t>(record.bytes()),
                      .position = record.position,
                      .count = record.count,
                      .after_sync = after_sync ? 1U : 0U};
  std::ranges::copy(record_magic, header.magic.begin());
  for (const Piece& piece : record.payload)
    header.payload_checksum = checksum(piece.bytes, header.payload_checksum);
  header.header_checksum = checksum_of(header);
  return std::string(bytes_of(header));
}

std::vector<FoundRecord> find_records(std::string_view bytes, std::size_t offset,
                                      std::uint64_t least_position) {
  std::vector<FoundRecord> records;
  for (offset = bytes.find(record_magic, offset);
       offset != std::string_view::npos && bytes.size() - offset >= record_header_bytes;
       offset = bytes.find(record_magic, offset)) {
    RecordHeader header{};
    std::memcpy(&header, &bytes[offset], sizeof header);
    if (header.header_checksum != checksum_of(header)) {
      ++offset;
      continue;
    }
    // A sound header's payload is passed over even if it is damaged: readings could look like a record.
    const FoundRecord record{header.position, header.count, header.after_sync != 0, offset,
                             bytes.substr(offset + record_header_bytes, header.payload_bytes)};
    offset = record.end_offset();
    const bool is_whole =
        record.payload.size() == header.payload_bytes && checksum(record.payload) == header.payload_checksum;
    if (!is_whole || header.position < least_position || header.position > UINT64_MAX - header.count)
      continue;
    least_position = header.position + header.count;
    records.push_back(record);
  }
  return records;
}

}  // namespace mife
