#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "proto/client/connection.h"

namespace mife {

namespace v1 {
class IngestRequest;
}

// Pushes rows to one stream. Every call can throw Refused or ConnectionLost.
class Gateway {
 public:
  Gateway(const Address& address, const std::string& stream, const std::string& source,
          const std::vector<std::string>& tags);

  // Row after row, in one frame. With no times, the rows get their arrival time.
  void send_rows(std::span<const double> values, std::span<const std::int64_t> time_ns = {});
  void flush();
  void wait_for_acknowledgements();

 private:
  void send(v1::IngestRequest& request);
  bool take_reply(std::chrono::milliseconds patience);

  Connection connection_;
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
};

}  // namespace mife
