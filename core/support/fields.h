#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <variant>

namespace mife {

struct BadState : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Saves or loads a type's members by number, so that one function states its stored form for both:
//
//     void store(Fields& field) { field(1, period)(2, wait); }
//
// Numbers must rise, and are never given to another member. A member that was not stored keeps its default,
// or is empty if it is optional or a list of objects. So a new one is no new format. The encoding comes from
// outside the library; proto/mife/state.proto lists the fields.
class Fields {
 public:
  // Gets a size in bytes, and gives their place: the source if saving, else the destination.
  using Place = std::function<void*(std::size_t)>;

  virtual ~Fields() = default;
  virtual bool is_loading() const = 0;

  template <class Value>
  Fields& operator()(int number, Value&& value) {
    transfer(number, value);
    return *this;
  }

  // Saving calls `place` only when the bytes are due, so it may compute them.
  virtual void bytes(int number, std::size_t size, const Place& place) = 0;

  static void require(bool is_sound) {
    if (!is_sound) throw BadState("the stored data is malformed");
  }

 protected:
  virtual bool is_next(int number) = 0;  // Never while saving.
  virtual void integer(int number, std::uint64_t& value) = 0;
  virtual void real(int number, double& value) = 0;
  virtual void message(int number, const std::function<void()>& members) = 0;

 private:
  template <class Value>
  void transfer(int number, Value& value) {
    if constexpr (std::is_same_v<Value, double>) {
      real(number, value);
    } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      auto wide = static_cast<std::uint64_t>(value);
      integer(number, wide);
      if (is_loading()) value = static_cast<Value>(wide);
    } else if constexpr (std::is_same_v<Value, std::chrono::nanoseconds>) {
      std::int64_t count = value.count();
      transfer(number, count);
      if (is_loading()) value = Value(count);
    } else if constexpr (requires { value.store(*this); }) {
      message(number, [&] { value.store(*this); });
    } else if constexpr (std::is_empty_v<Value>) {
      message(number, [] {});
    } else if constexpr (requires { value.has_value(); }) {
      if (is_loading()) value = is_next(number) ? Value(std::in_place) : Value();
      if (value) transfer(number, *value);
    } else if constexpr (requires { value.use_count(); }) {
      // Saving changes nothing, and what loading fills in was made just now.
      using Object = std::remove_const_t<typename Value::element_type>;
      if (is_loading()) value = is_next(number) ? std::make_shared<Object>() : nullptr;
      if (value) transfer(number, const_cast<Object&>(*value));
    } else if constexpr (requires { typename Value::mapped_type; }) {
      transfer_map(number, value);
    } else if constexpr (std::is_arithmetic_v<typename Value::value_type>) {
      bytes(number, std::span(value).size_bytes(), [&](std::size_t size) {
        if constexpr (requires { value.resize(0); }) {
          if (is_loading()) value.resize(size / sizeof value[0]);
        }
        require(size == std::span(value).size_bytes());
        return value.data();
      });
    } else {
      if (is_loading()) value.clear();
      for (auto& item : value) transfer(number, item);
      while (is_next(number)) transfer(number, value.emplace_back());
    }
  }

  template <class Map>
  void transfer_map(int number, Map& map) {
    if (is_loading()) map.clear();
    for (auto& entry : map)
      message(number, [&] { (*this)(1, const_cast<typename Map::key_type&>(entry.first))(2, entry.second); });
    while (is_next(number)) {
      std::pair<typename Map::key_type, typename Map::mapped_type> entry;
      message(number, [&] { (*this)(1, entry.first)(2, entry.second); });
      map.insert(std::move(entry));
    }
  }

  // The kinds have the numbers from `first` on, so new ones go at the end.
  template <class... Kinds>
  void transfer(int first, std::variant<Kinds...>& value) {
    int number = first;
    const bool is_stored = ((is_next(number++) && (value.template emplace<Kinds>(), true)) || ...);
    if (is_loading() && !is_stored) throw BadState("stored data is of a kind that this mife does not know");
    std::visit([&](auto& kind) { transfer(first + static_cast<int>(value.index()), kind); }, value);
  }
};

}  // namespace mife
