#include "proto/framing.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

#include <algorithm>
#include <cstdint>

namespace mife {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr std::size_t max_varint_bytes = 10;
constexpr std::size_t least_buffer_bytes = 4096;

struct Header {
  std::size_t bytes;
  std::uint64_t body_bytes;
};

std::optional<Header> header_of(std::string_view bytes) {
  CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                         static_cast<int>(std::min(bytes.size(), max_varint_bytes)));
  std::uint64_t body_bytes = 0;
  if (input.ReadVarint64(&body_bytes))
    return Header{static_cast<std::size_t>(input.CurrentPosition()), body_bytes};
  if (bytes.size() >= max_varint_bytes)
    throw ProtocolError("malformed frame: its byte count is not a varint");
  return std::nullopt;
}

}  // namespace

std::string frame_of(const google::protobuf::MessageLite& message) {
  const std::size_t size = message.ByteSizeLong();
  std::string frame(CodedOutputStream::VarintSize64(size) + size, '\0');
  auto* start = reinterpret_cast<std::uint8_t*>(frame.data());
  message.SerializeWithCachedSizesToArray(CodedOutputStream::WriteVarint64ToArray(size, start));
  return frame;
}

void parse_message(std::string_view bytes, google::protobuf::MessageLite& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  throw ProtocolError(fmt::format("malformed frame: its {} bytes are not a valid {} with UTF-8 text",
                                  bytes.size(), message.GetTypeName()));
}

std::string_view body_of(std::string_view frame) {
  const auto header = header_of(frame);
  return frame.substr(header ? header->bytes : frame.size());
}

std::span<char> FrameReader::space() {
  const bool was_filled = end_ == buffer_.size();
  if (begin_ > 0) std::copy(buffer_.data() + begin_, buffer_.data() + end_, buffer_.data());
  end_ -= begin_;
  begin_ = 0;
  if (was_filled || buffer_.empty()) {
    const std::size_t useful = std::max({awaited_, read_ahead_bytes, buffer_.size()});
    buffer_.resize(std::clamp(4 * buffer_.size(), least_buffer_bytes, useful));
  }
  // No further than a little past this frame, so that a caller can decide before the next large one is read.
  return std::span(buffer_).subspan(
      end_, std::min(buffer_.size(), std::max(awaited_, end_) + read_ahead_bytes) - end_);
}

void FrameReader::shrink() {
  if (is_within_frame() || buffer_.size() <= read_ahead_bytes) return;
  std::string().swap(buffer_);
  begin_ = end_ = 0;
}

std::optional<std::string_view> FrameReader::next() {
  const std::string_view unread_bytes(buffer_.data() + begin_, end_ - begin_);
  const auto header = header_of(unread_bytes);
  if (!header) return std::nullopt;
  if (header->body_bytes > max_bytes_) {
    throw ProtocolError(Refusal::oversized,
                        fmt::format("oversized frame: {} bytes are more than the limit of {}",
                                    header->body_bytes, max_bytes_));
  }
  awaited_ = header->bytes + header->body_bytes;
  if (unread_bytes.size() < awaited_) return std::nullopt;
  begin_ += awaited_;
  awaited_ = 0;
  return unread_bytes.substr(header->bytes, header->body_bytes);
}

void FrameReader::finish() const {
  if (begin_ == end_) return;
  if (awaited_ == 0) throw ProtocolError("truncated frame: the connection ended inside a byte count");
  throw ProtocolError(
      fmt::format("truncated frame: the connection ended after {} of {} bytes", end_ - begin_, awaited_));
}

}  // namespace mife
