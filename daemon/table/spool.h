#pragma once

#include "daemon/table/nameless_file.h"
#include "daemon/table/table_chunk.h"

namespace mife {

// Keeps a table's chunks in a nameless temporary file, for work that needs a second pass. Memory then
// does not grow with the rows, nothing is parsed twice, and a pipe works as well as a file.
class Spool {
 public:
  void write(const TableChunk& chunk);
  void rewind();
  bool read(TableChunk& chunk);

 private:
  template <class Values>
  void put(const Values& values);
  template <class Values>
  void get(Values& values);

  NamelessFile file_;
  std::uint64_t read_offset_ = 0;
  std::size_t tags_ = 1;
  bool has_labels_ = false;
  std::size_t chunks_written_ = 0;
  std::size_t chunks_read_ = 0;
};

}  // namespace mife
