#pragma once

#include <map>

#include "daemon/store/store.h"

namespace mife::version_1 {

// A Protobuf message whose fields are added in any order. Long ones are made only when they are read, so that
// a model is never in memory twice.
class Message {
 public:
  using Maker = std::function<std::string()>;

  void integer(int number, std::uint64_t value);
  void fixed(int number, std::uint64_t bits);
  void bytes(int number, std::uint64_t size, Maker make);
  void message(int number, Message inner);

  StoredBytes finish() &&;

 private:
  struct Part {
    std::uint64_t size = 0;
    std::string bytes;
    Maker make;  // In place of the bytes.
  };
  using Parts = std::vector<Part>;

  static void append(Parts& parts, Part part);
  static void append_varint(Parts& parts, std::uint64_t value);
  Parts& begin_field(int number, unsigned wire_type);

  std::map<int, Parts> fields_;
};

}  // namespace mife::version_1
