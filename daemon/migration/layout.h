// A layout reads one value of version 1, and adds it to a message under a number.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "core/support/fields.h"
#include "daemon/migration/message.h"

namespace mife::version_1 {

class Source {
 public:
  explicit Source(const StoredBytes& stored) : stored_(stored) {}

  // Moves on by some items, and returns what reads them.
  Message::Maker pass(std::uint64_t count, std::uint64_t item_bytes) {
    Fields::require(count <= (stored_.size - offset_) / item_bytes);
    const std::uint64_t size = count * item_bytes;
    return [&stored = stored_, size, start = std::exchange(offset_, offset_ + size)] {
      std::string bytes(size, '\0');
      stored.read(start, bytes);
      return bytes;
    };
  }

  std::uint64_t number(std::size_t bytes = 8) {
    std::uint64_t value = 0;
    pass(bytes, 1)().copy(reinterpret_cast<char*>(&value), bytes);
    return value;
  }
  bool flag() { return number(1) != 0; }
  bool is_at_end() const { return offset_ == stored_.size; }

 private:
  const StoredBytes& stored_;
  std::uint64_t offset_ = 0;
};

using Layout = std::function<void(Source& in, int number, Message& out)>;

inline Layout integer(std::size_t bytes) {
  return [bytes](Source& in, int number, Message& out) { out.integer(number, in.number(bytes)); };
}

inline void real(Source& in, int number, Message& out) {
  out.fixed(number, in.number());
}

inline Layout packed(std::size_t item_bytes) {
  return [item_bytes](Source& in, int number, Message& out) {
    const std::uint64_t count = in.number();
    out.bytes(number, count * item_bytes, in.pass(count, item_bytes));
  };
}

inline Layout list(Layout item) {
  return [each = std::move(item)](Source& in, int number, Message& out) {
    for (std::uint64_t left = in.number(); left > 0; --left) each(in, number, out);
  };
}

inline Layout maybe(Layout value) {
  return [present = std::move(value)](Source& in, int number, Message& out) {
    if (in.flag()) present(in, number, out);
  };
}

// A message that `fill` reads.
inline Layout nested(std::function<void(Source&, Message&)> fill) {
  return [read = std::move(fill)](Source& in, int number, Message& out) {
    Message inner;
    read(in, inner);
    out.message(number, std::move(inner));
  };
}

// Members that are numbered as they come.
inline void read_members(Source& in, Message& out, const std::vector<Layout>& members, int first = 1) {
  for (const Layout& member : members) member(in, first++, out);
}

inline Layout group(std::vector<Layout> members) {
  return nested([all = std::move(members)](Source& in, Message& out) { read_members(in, out, all); });
}

}  // namespace mife::version_1
