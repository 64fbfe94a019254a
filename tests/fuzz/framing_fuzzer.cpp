// Bytes from a gateway, through the framing and the decoder.
#include <cstdint>

#include "daemon/inputs/native/rows_decoder.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mife;
  google::protobuf::SetLogHandler(nullptr);
  std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::size_t piece = size > 0 ? 1 + data[size - 1] : 1;
  FrameReader reader;
  const std::vector<std::uint32_t> columns{2, no_column, 0};
  try {
    while (!input.empty()) {
      const std::span<char> space = reader.space();
      const std::size_t bytes = input.copy(space.data(), std::min(piece, space.size()));
      reader.commit(bytes);
      input.remove_prefix(bytes);
      while (const auto message = reader.next()) {
        v1::IngestRequest request;
        parse_message(*message, request);
        if (request.has_hello()) tags_of(request.hello());
        if (request.has_rows()) decode_rows(request.rows(), columns, 0);
        if (request.has_readings()) decode_readings(request.readings(), columns);
      }
      reader.shrink();
    }
    reader.finish();
  } catch (const ProtocolError&) {
    return 0;
  }
  return 0;
}
