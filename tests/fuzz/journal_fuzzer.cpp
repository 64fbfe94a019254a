// A journal that is damaged in any way, through opening, reading, decoding and appending.
#include <cstdint>
#include <cstdlib>

#include "daemon/store/segment_log.h"
#include "daemon/stream/input/journal_entry.h"
#include "tests/support/simulated_disk.h"

namespace mife {
namespace {

// Checksums would turn away nearly every input. So the input is cut into payloads, which are stored
// properly, and then says which bytes to spoil.
void store_and_spoil(SimulatedDisk& disk, std::string_view input) {
  const auto next = [&input](std::size_t bytes) {
    const std::string_view taken = input.substr(0, bytes);
    input.remove_prefix(taken.size());
    return taken;
  };
  const auto number = [&]() -> std::size_t {
    return input.empty() ? 0 : static_cast<std::uint8_t>(next(1)[0]);
  };
  SegmentLog log(disk, "log", "damaged", 400, journal_version);
  for (std::size_t appends = number() % 8; appends > 0; --appends) {
    std::vector<Record> records(1 + (number() % 3));
    for (std::size_t index = 0; index < records.size(); ++index)
      records[index] = {log.end() + index, 1, {{next(number())}}};
    log.append(records);
  }
  const std::vector<DirectoryEntry> files = disk.list("log");
  while (!input.empty() && !files.empty()) {
    std::string& bytes = disk.bytes_of(Path("log") / files[number() % files.size()].name);
    const std::size_t at = std::min(bytes.size(), (number() * 4) + (number() % 4));
    const std::size_t removed = number();
    bytes.replace(at, removed, next(number()));
  }
}

void read_back(SimulatedDisk& disk) {
  SegmentLog log(disk, "log", "damaged", 400, journal_version);
  log.open();
  log.append(std::vector<Record>{{log.end()}});
  std::uint64_t position = 0;
  for (auto records = log.read(0); !records.empty(); records = log.read(position)) {
    for (const Record& record : records) {
      if (record.end() <= position) std::abort();
      position = record.end();
      try {
        entry_of(record);
      } catch (const BadState&) {
        continue;
      }
    }
  }
  if (position != log.end()) std::abort();
}

}  // namespace
}  // namespace mife

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mife::SimulatedDisk disk;
  mife::store_and_spoil(disk, {reinterpret_cast<const char*>(data), size});
  try {
    mife::read_back(disk);
  } catch (const mife::NewerFormat&) {
    return 0;
  }
  return 0;
}
