#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/stream/input/catalogue.h"
#include "daemon/stream/input/decoded.h"

namespace mife {

// Telegraf adds host= to every line, and a container has a new host name each time that it is made. So a
// series has one tag, which passes from each host to the next. It is named without the host, unless the
// stream knows or chooses it only with one. A host that sends while another has the tag gets a tag of its
// own.
class HostNames {
 public:
  // Changes a message's names to those of the stream's tags.
  void apply(Decoded& decoded, const Catalogue& catalogue);

 private:
  struct Times {
    std::int64_t first_ns = INT64_MAX;
    std::int64_t last_ns = INT64_MIN;
    std::uint64_t step_ns = UINT64_MAX;  // The shortest between two readings.

    void add(std::int64_t time_ns);
    void add(const Times& later);
    bool ends_before(const Times& other) const;
  };

  // Senders are known by the names that they send, with the host.
  struct Series {
    std::string tag;
    std::string sender;               // Who has the tag.
    Times times;                      // Of that sender.
    std::vector<std::string> former;  // Those who had it before, in order.
    std::vector<std::string> apart;   // Those with tags of their own.
    std::uint64_t message = 0;        // The last that had a reading for the tag.

    bool admits(const std::string& name, const Times& sent);
  };

  class Columns;
  Series* series_of(const std::string& name, Decoded::HostKey host, Columns& columns);

  absl::flat_hash_map<std::string, Series> series_;  // By the name without a host.
  std::string plain_name_;
  std::uint64_t messages_ = 0;
};

}  // namespace mife
