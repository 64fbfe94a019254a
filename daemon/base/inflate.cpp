#include "daemon/base/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace mife {

std::string inflated(std::string_view packed) {
  constexpr int either_header = MAX_WBITS + 32;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, either_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, inflateEnd);
  std::string text;
  for (std::size_t size = 0;;) {
    if (size > max_inflated_bytes) throw std::length_error("unpacked, it is larger than the limit of 32 MiB");
    if (size == text.size())
      text.resize(std::min(max_inflated_bytes + 1, std::max(2 * size, 4096 + (4 * packed.size()))));
    stream.next_out = reinterpret_cast<Bytef*>(&text[size]);
    stream.avail_out = text.size() - size;
    const int outcome = inflate(&stream, Z_NO_FLUSH);
    size = text.size() - stream.avail_out;
    if (outcome == Z_STREAM_END && stream.avail_in == 0 && size <= max_inflated_bytes) {
      text.resize(size);
      return text;
    }
    if (outcome == Z_STREAM_END) {
      inflateReset(&stream);  // gzip allows one member after another.
    } else if (outcome != Z_OK) {
      throw BadCompression(std::string("it cannot be unpacked: ") +
                           (stream.msg != nullptr ? stream.msg : "it ends early"));
    }
  }
}

}  // namespace mife
