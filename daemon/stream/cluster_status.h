#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mife {

struct ClusterStatus {
  struct Node {
    std::string name;
    std::string http;
    std::uint64_t cost = 0;
    std::uint64_t budget = 0;
    bool is_self = false;
  };

  struct Ownership {
    std::string stream;
    std::string owner;
    std::string heir;
    std::string problem;  // Why this daemon, which owns it, cannot take it up.
  };

  std::string self;
  std::vector<Node> nodes;
  std::vector<Ownership> streams;
  std::string problem;  // With NATS.
  std::uint64_t streams_taken = 0;
};

}  // namespace mife
