#include "daemon/table/spool.h"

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

Spool::Spool() : file_(open_nameless(), std::fclose) {}

template <class Values>
void Spool::put(const Values& values) {
  const std::size_t size = values.size();
  check(std::fwrite(&size, sizeof size, 1, file_.get()) == 1);
  check(size == 0 || std::fwrite(values.data(), sizeof values[0], size, file_.get()) == size);
}

template <class Values>
void Spool::get(Values& values) {
  std::size_t size = 0;
  check(std::fread(&size, sizeof size, 1, file_.get()) == 1);
  values.resize(size);
  check(size == 0 || std::fread(values.data(), sizeof values[0], size, file_.get()) == size);
}

void Spool::write(const TableChunk& chunk) {
  tags_ = chunk.rows.tags;
  has_labels_ = !chunk.labels.empty();
  put(chunk.rows.values);
  put(chunk.rows.time_ns);
  for (const std::string& label : chunk.labels) put(label);
  ++chunks_written_;
}

void Spool::rewind() {
  check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  chunks_read_ = 0;
}

bool Spool::read(TableChunk& chunk) {
  if (chunks_read_ == chunks_written_) return false;
  ++chunks_read_;
  chunk.rows.tags = tags_;
  get(chunk.rows.values);
  get(chunk.rows.time_ns);
  chunk.labels.resize(has_labels_ ? chunk.rows.size() : 0);
  for (std::string& label : chunk.labels) get(label);
  return true;
}

}  // namespace mife
