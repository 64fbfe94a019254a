// Every message travels as a varint byte count followed by its bytes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "proto/refusal.h"

namespace google::protobuf {
class MessageLite;
}

namespace mife {

inline constexpr std::size_t max_frame_bytes = std::size_t{16} << 20U;

std::string frame_of(const google::protobuf::MessageLite& message);

// Throws ProtocolError.
void parse_message(std::string_view bytes, google::protobuf::MessageLite& message);

// The bytes of the message in one whole frame.
std::string_view body_of(std::string_view frame);

// Cuts a byte stream into messages. Memory follows the bytes that came, not the size that was claimed.
class FrameReader {
 public:
  static constexpr std::size_t read_ahead_bytes = std::size_t{64} << 10U;

  explicit FrameReader(std::size_t max_bytes = max_frame_bytes) : max_bytes_(max_bytes) {}

  void set_max_bytes(std::size_t max_bytes) { max_bytes_ = max_bytes; }

  // Where to put more bytes. It ends the life of the messages handed out so far.
  std::span<char> space();
  void commit(std::size_t bytes) { end_ += bytes; }

  // The next whole message. Throws ProtocolError on a count that is malformed or over the limit.
  std::optional<std::string_view> next();

  bool is_within_frame() const { return begin_ != end_; }
  std::string_view unread() const { return std::string_view(buffer_).substr(begin_, end_ - begin_); }
  std::size_t awaited_bytes() const { return awaited_; }

  // Gives back the memory of a large frame, unless another has begun.
  void shrink();

  // Call when the stream has ended. Throws ProtocolError if that was inside a frame.
  void finish() const;

 private:
  std::size_t max_bytes_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t awaited_ = 0;  // The size of the frame at begin_, once its count is known.
};

}  // namespace mife
