#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace mife {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "as in the stored formats");

// Bytes to be written, and what keeps them alive until then.
struct Piece {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

struct BadArchive : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Saves or loads state, so that one `persist` function per type states its stored form for both.
//
// Numbers are stored as they lie in memory, and a list as its 64-bit length and its items. Changing
// what any `persist` does changes a stored format: raise its version, and branch on `version()`.
class Archive {
 public:
  using Read = std::function<void(std::span<char>)>;

  Archive() = default;
  Archive(Read read, std::uint64_t bytes, std::uint32_t version)
      : read_(std::move(read)), bytes_left_(bytes), version_(version) {}
  Archive(std::string_view bytes, std::uint32_t version);

  bool is_loading() const { return read_ != nullptr; }
  std::uint32_t version() const { return version_; }

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

  // Saving copies nothing: the values must stay as they are for as long as `owner` is held here.
  template <class Values>
  void borrow(Values& values, std::shared_ptr<const void> owner) {
    constexpr std::size_t worth_a_piece = 4096;
    if (is_loading() || values.size() * sizeof values[0] < worth_a_piece) return transfer(values);
    length(values.size(), 0);
    add_piece(
        {{reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]}, std::move(owner)});
  }

  // An object that may be absent. Loading makes it with `make`.
  template <class Pointer, class Make>
  void maybe(Pointer& pointer, Make make) {
    bool present = pointer != nullptr;
    transfer(present);
    if (is_loading()) pointer = present ? make() : nullptr;
    // Saving changes nothing, and what loading fills in was made just now.
    if (present) transfer(const_cast<std::remove_cvref_t<decltype(*pointer)>&>(*pointer));
  }

  void raw(void* data, std::size_t bytes);

  // The length of a list: the one given if saving, else the stored one. Throws BadArchive if it cannot be
  // true.
  std::size_t length(std::size_t size, std::size_t least_item_bytes);

  // Ends saving.
  std::vector<Piece> take_pieces();

 private:
  template <class Value>
  void transfer(Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      std::uint8_t byte = value ? 1 : 0;
      raw(&byte, 1);
      if (is_loading()) value = byte != 0;
    } else if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value> ||
                         std::is_same_v<Value, std::chrono::nanoseconds>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.persist(*this); }) {
      value.persist(*this);
    } else if constexpr (requires { value.has_value(); }) {
      bool present = value.has_value();
      transfer(present);
      if (is_loading()) value = present ? Value(std::in_place) : Value();
      if (value) transfer(*value);
    } else if constexpr (std::is_arithmetic_v<typename Value::value_type>) {
      const std::size_t size = length(value.size(), sizeof value[0]);
      if (is_loading()) value.resize(size);
      raw(value.data(), size * sizeof value[0]);
    } else {
      const std::size_t size = length(value.size(), 1);
      if (is_loading()) value.clear();
      for (std::size_t index = 0; index < size; ++index)
        transfer(is_loading() ? value.emplace_back() : value[index]);
    }
  }

  void add_piece(Piece piece);

  Read read_;
  std::uint64_t bytes_left_ = 0;
  std::uint32_t version_ = UINT32_MAX;  // Saving always writes the newest form.
  std::string pending_;
  std::vector<Piece> pieces_;
};

}  // namespace mife
