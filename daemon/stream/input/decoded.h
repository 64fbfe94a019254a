#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/assembly/readings.h"

namespace mife {

// What a decoder found in one message. Decoders do no I/O, and one bad part costs nothing else.
class Decoded {
 public:
  // Until a stream takes them, the readings' columns are places in `names`.
  Readings readings;
  std::vector<std::string> names;
  std::map<std::string, std::uint64_t> unused;  // By reason.
  std::vector<std::string> faults;              // The first few, each with its place.

  // Where ",host=NAME" stands in each of `names`. It may be shorter than they are.
  struct HostKey {
    std::size_t start = 0;
    std::size_t size = 0;
  };
  std::vector<HostKey> host_keys;

  void add(std::string_view tag, std::int64_t time_ns, double value);
  bool has_name(const std::string& name) const { return places_.contains(name); }  // As it was added.
  void merge_equal_names();  // After some have been changed.

  // For what is in good order but holds no number, such as a text.
  void pass_over(const char* reason) { ++unused[reason]; }
  void fault(const char* reason, std::string description);

 private:
  absl::flat_hash_map<std::string, std::uint32_t> places_;
};

// A time that does not fit 64 bits of nanoseconds becomes the last that does, and so a wrong clock.
std::int64_t scaled_time(std::int64_t time, std::int64_t unit_ns);

}  // namespace mife
