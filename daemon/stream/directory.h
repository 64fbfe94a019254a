#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/settings.h"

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

struct Place {
  enum class Kind : std::uint8_t { absent, moving, here, there };
  Kind kind = Kind::moving;
  std::uint64_t term = 0;
  ListenSettings addresses;  // If there.
};

// What a cluster knows of where its streams are served.
class Directory {
 public:
  virtual ~Directory() = default;
  virtual Place place_of(const std::string& stream) const = 0;
  // Asks for a stream that is absent to be given an owner. Throws ProtocolError if none could hold it.
  virtual void ask_for(const std::string& stream, const StreamDefinition& definition) = 0;
};

}  // namespace mife
