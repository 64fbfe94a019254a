// Any file through the table reader, wide or long.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "daemon/table/long_table.h"

namespace {

void read_all(mife::RowSource& source) {
  for (mife::TableChunk chunk; source.read(chunk, 7, mife::RowSource::Wait::until_full);) {
    const std::size_t rows = chunk.rows.size();
    const bool is_whole = chunk.rows.values.size() == rows * source.tags().size();
    if (!is_whole || (!chunk.rows.time_ns.empty() && chunk.rows.time_ns.size() != rows)) std::abort();
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("table", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  const mife::TableOptions options{.path = "/proc/self/fd/" + std::to_string(file)};
  const auto ignore = [](const std::string&) {};
  try {
    mife::TableReader reader(options, ignore);
    if (reader.is_long_form()) {
      mife::LongTable table(reader, options, ignore);
      read_all(table);
    } else {
      read_all(reader);
    }
  } catch (const mife::TableError&) {
    return 0;
  }
  return 0;
}
