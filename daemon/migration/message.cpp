#include "daemon/migration/message.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>

namespace mife::version_1 {

void Message::append(Parts& parts, Part part) {
  constexpr std::uint64_t short_bytes = 4096;
  if (part.make && part.size < short_bytes) part = {part.size, part.make()};
  if (part.make || part.size >= short_bytes || parts.empty() || parts.back().make)
    return parts.push_back(std::move(part));
  parts.back().size += part.size;
  parts.back().bytes += part.bytes;
}

void Message::append_varint(Parts& parts, std::uint64_t value) {
  std::array<std::uint8_t, 10> varint{};
  const std::string bytes(
      varint.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, varint.data()));
  append(parts, {bytes.size(), bytes});
}

Message::Parts& Message::begin_field(int number, unsigned wire_type) {
  append_varint(fields_[number], (static_cast<unsigned>(number) << 3U) | wire_type);
  return fields_[number];
}

void Message::integer(int number, std::uint64_t value) {
  append_varint(begin_field(number, 0), value);
}

void Message::fixed(int number, std::uint64_t bits) {
  append(begin_field(number, 1), {sizeof bits, {reinterpret_cast<const char*>(&bits), sizeof bits}});
}

void Message::bytes(int number, std::uint64_t size, Maker make) {
  append_varint(begin_field(number, 2), size);
  append(fields_[number], {size, {}, std::move(make)});
}

void Message::message(int number, Message inner) {
  std::uint64_t size = 0;
  for (const auto& [inner_number, parts] : inner.fields_) {
    for (const Part& part : parts) size += part.size;
  }
  Parts& field = begin_field(number, 2);
  append_varint(field, size);
  for (auto& [inner_number, parts] : inner.fields_) {
    for (Part& part : parts) append(field, std::move(part));
  }
}

StoredBytes Message::finish() && {
  const auto by_offset = std::make_shared<std::map<std::uint64_t, Part>>();
  std::uint64_t size = 0;
  for (auto& [number, parts] : fields_) {
    for (Part& part : parts) {
      const std::uint64_t part_size = part.size;
      if (part_size > 0) (*by_offset)[size] = std::move(part);
      size += part_size;
    }
  }
  return {size, [by_offset, made = std::pair<const Part*, std::string>()](std::uint64_t offset,
                                                                          std::span<char> out) mutable {
            while (!out.empty()) {
              const auto& [start, part] = *std::prev(by_offset->upper_bound(offset));
              if (part.make && made.first != &part) made = {&part, part.make()};
              const std::size_t copied =
                  (part.make ? made.second : part.bytes).copy(out.data(), out.size(), offset - start);
              offset += copied;
              out = out.subspan(copied);
            }
          }};
}

}  // namespace mife::version_1
