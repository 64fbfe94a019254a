#include "daemon/store/codec.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <bit>
#include <utility>

namespace mife {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8, "as in packed lists");

using google::protobuf::io::CodedOutputStream;
using VarintBytes = std::array<std::uint8_t, 10>;

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

std::uint64_t tag_of(int number, WireType type) {
  return (static_cast<std::uint64_t>(number) << 3U) | static_cast<std::uint64_t>(type);
}

// A message's length stands before it, so a first pass only measures.
class Encoder : public Fields {
 public:
  Encoder(const Members& members, const PieceSink& sink, const std::shared_ptr<const void>& owner)
      : sink_(sink), owner_(owner) {
    members(*this);
    is_measuring_ = false;
    last_number_ = 0;
    pending_.reserve(std::min(size_ - lent_size_, piece_bytes));
    members(*this);
    flush();
  }

  bool is_loading() const final { return false; }

  void bytes(int number, std::size_t size, const Place& place) final {
    constexpr std::size_t worth_lending = 4096;
    const bool is_lent = owner_ && size >= worth_lending;
    put_tag(number, WireType::delimited);
    put_varint(size);
    if (is_measuring_) {
      size_ += size;
      lent_size_ += is_lent ? size : 0;
    } else if (is_lent) {
      flush();
      sink_({{static_cast<const char*>(place(size)), size}, owner_});
    } else {
      put(place(size), size);
    }
  }

 private:
  static constexpr std::uint64_t piece_bytes = std::uint64_t{256} << 10U;

  bool is_next(int /*number*/) final { return false; }

  void integer(int number, std::uint64_t& value) final {
    put_tag(number, WireType::varint);
    put_varint(value);
  }

  void real(int number, double& value) final {
    put_tag(number, WireType::fixed64);
    put(&value, sizeof value);
  }

  void message(int number, const std::function<void()>& members) final {
    put_tag(number, WireType::delimited);
    const std::size_t index = is_measuring_ ? lengths_.size() : messages_written_++;
    is_measuring_ ? lengths_.push_back(size_) : put_varint(lengths_[index]);
    last_number_ = 0;
    members();
    last_number_ = number;
    if (is_measuring_) put_varint(lengths_[index] = size_ - lengths_[index]);
  }

  void put_tag(int number, WireType type) {
    if (number < std::exchange(last_number_, number))
      throw std::logic_error("stored fields must have rising numbers");
    put_varint(tag_of(number, type));
  }

  void put_varint(std::uint64_t value) {
    VarintBytes varint{};
    put(varint.data(), CodedOutputStream::WriteVarint64ToArray(value, varint.data()) - varint.data());
  }

  void put(const void* data, std::size_t size) {
    size_ += size;
    for (std::string_view rest(static_cast<const char*>(data), size); !is_measuring_ && !rest.empty();) {
      const std::string_view part = rest.substr(0, piece_bytes - pending_.size());
      rest.remove_prefix(part.size());
      if (pending_.append(part).size() < piece_bytes) continue;
      flush();
      pending_.reserve(piece_bytes);
    }
  }

  void flush() {
    if (pending_.empty()) return;
    const auto piece = std::make_shared<const std::string>(std::exchange(pending_, {}));
    sink_({*piece, piece});
  }

  const PieceSink& sink_;
  const std::shared_ptr<const void>& owner_;
  bool is_measuring_ = true;
  int last_number_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t lent_size_ = 0;
  std::vector<std::uint64_t> lengths_;  // Of the messages, in the order of their starts.
  std::size_t messages_written_ = 0;
  std::string pending_;
};

class Decoder : public Fields {
 public:
  explicit Decoder(const StoredBytes& stored) : stored_(stored), end_(stored.size) {}

  bool is_loading() const final { return true; }

  void bytes(int number, std::size_t /*size*/, const Place& place) final {
    if (!take_tag(number, WireType::delimited)) return;
    const std::uint64_t size = take_varint();
    const std::uint64_t start = pass(size);
    stored_.read(start, {static_cast<char*>(place(size)), size});
  }

  void read_whole(const std::function<void()>& members) {
    members();
    is_next(INT32_MAX);
  }

 private:
  // Passes over lower numbers, which a newer mife has added or this one has retired.
  bool is_next(int number) final {
    for (;; tag_ = 0) {
      if (tag_ == 0 && position_ == end_) return false;
      if (tag_ == 0) tag_ = take_varint();
      require(tag_ >> 3U > 0 && tag_ >> 3U < INT32_MAX);
      if (std::cmp_greater_equal(tag_ >> 3U, number)) return std::cmp_equal(tag_ >> 3U, number);
      const auto type = static_cast<WireType>(tag_ & 7U);
      const bool is_fixed = type == WireType::fixed64 || type == WireType::fixed32;
      const std::uint64_t value = !is_fixed ? take_varint() : type == WireType::fixed64 ? 8 : 4;
      if (type != WireType::varint) pass(value);
    }
  }

  void integer(int number, std::uint64_t& value) final {
    if (take_tag(number, WireType::varint)) value = take_varint();
  }

  void real(int number, double& value) final {
    if (take_tag(number, WireType::fixed64))
      stored_.read(pass(sizeof value), {reinterpret_cast<char*>(&value), sizeof value});
  }

  void message(int number, const std::function<void()>& members) final {
    if (!take_tag(number, WireType::delimited)) return;
    const std::uint64_t size = take_varint();
    require(size <= end_ - position_);
    const std::uint64_t outer_end = std::exchange(end_, position_ + size);
    read_whole(members);
    end_ = outer_end;
  }

  bool take_tag(int number, WireType type) {
    if (!is_next(number)) return false;
    if (std::exchange(tag_, 0) != tag_of(number, type)) throw BadState("a stored field has the wrong type");
    return true;
  }

  std::uint64_t take_varint() {
    VarintBytes varint{};
    const std::size_t size = std::min<std::uint64_t>(varint.size(), end_ - position_);
    stored_.read(position_, {reinterpret_cast<char*>(varint.data()), size});
    google::protobuf::io::CodedInputStream input(varint.data(), static_cast<int>(size));
    std::uint64_t value = 0;
    require(input.ReadVarint64(&value));
    position_ += input.CurrentPosition();
    return value;
  }

  // Returns where those bytes start.
  std::uint64_t pass(std::uint64_t size) {
    require(size <= end_ - position_);
    return std::exchange(position_, position_ + size);
  }

  const StoredBytes& stored_;
  std::uint64_t position_ = 0;
  std::uint64_t end_;      // Of the message being read.
  std::uint64_t tag_ = 0;  // Of the next field, if it has been read.
};

}  // namespace

void encode(const Members& members, const PieceSink& sink, const std::shared_ptr<const void>& owner) {
  const Encoder encoder(members, sink, owner);
}

std::vector<Piece> encode(const Members& members, const std::shared_ptr<const void>& owner) {
  std::vector<Piece> pieces;
  encode(members, [&pieces](Piece piece) { pieces.push_back(std::move(piece)); }, owner);
  return pieces;
}

void decode(const Members& members, const StoredBytes& stored) {
  Decoder decoder(stored);
  decoder.read_whole([&] { members(decoder); });
}

}  // namespace mife
