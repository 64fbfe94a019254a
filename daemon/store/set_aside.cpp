#include "daemon/store/set_aside.h"

#include <fmt/core.h>

#include "daemon/store/file_format.h"

namespace mife {

Path keep_aside(Disk& disk, const Path& file, const Path& folder) {
  // Named after its content, so that finding the same damage again adds nothing.
  const auto damaged = disk.open(file);
  constexpr std::uint64_t most_bytes = std::uint64_t{32} << 20U;
  std::string bytes(std::min(most_bytes, damaged->size()), '\0');
  damaged->read(0, bytes);
  Path link = folder / fmt::format("{}-{}-{:08x}", file.parent_path().filename().string(),
                                   file.filename().string(), checksum(bytes));
  disk.make_directory(folder);
  if (!disk.open(link)) disk.link(file, link);
  disk.sync_directory(folder);
  return link;
}

}  // namespace mife
