// Bytes from a gateway, through the framing and the decoder.
#include <cstdint>

#include "daemon/ingest/rows_decoder.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mife;
  google::protobuf::SetLogHandler(nullptr);
  std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::size_t piece = size > 0 ? 1 + data[size - 1] : 1;
  FrameReader reader;
  RowsDecoder decoder({"a", "b"}, {"b", "a"}, RowsDecoder::OtherTags::refuse);
  try {
    while (!input.empty()) {
      const std::span<char> space = reader.space();
      const std::size_t bytes = input.copy(space.data(), std::min(piece, space.size()));
      reader.commit(bytes);
      input.remove_prefix(bytes);
      while (const auto message = reader.next()) {
        v1::IngestRequest request;
        parse_message(*message, request);
        if (request.has_hello())
          decoder = RowsDecoder(tags_of(request.hello()), {"a"}, RowsDecoder::OtherTags::leave_out);
        if (request.has_rows()) decoder.decode(request.rows(), 0);
      }
      reader.shrink();
    }
    reader.finish();
  } catch (const ProtocolError&) {
    return 0;
  }
  return 0;
}
