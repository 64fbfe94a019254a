#include "daemon/table/nameless_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace mife {
namespace {

void check(bool succeeded) {
  if (succeeded) return;
  const int cause = errno;
  throw std::system_error(
      cause, std::generic_category(),
      "cannot keep the rows in " + std::filesystem::temp_directory_path().string() + " (set TMPDIR)");
}

std::FILE* open_nameless() {
  std::string path = std::filesystem::temp_directory_path() / "mife-XXXXXX";
  const int descriptor = mkstemp(path.data());
  check(descriptor >= 0);
  unlink(path.c_str());
  return fdopen(descriptor, "w+b");
}

}  // namespace

NamelessFile::NamelessFile() : file_(open_nameless(), std::fclose) {}

void NamelessFile::append(std::span<const std::byte> bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
}

void NamelessFile::read(std::uint64_t offset, std::span<std::byte> bytes) {
  if (offset != next_read_) check(fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) == 0);
  check(bytes.empty() || std::fread(bytes.data(), bytes.size(), 1, file_.get()) == 1);
  next_read_ = offset + bytes.size();
}

}  // namespace mife
