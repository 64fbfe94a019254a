#pragma once

#include <map>
#include <set>

#include "daemon/net/refusals.h"
#include "daemon/base/frame_gate.h"
#include "daemon/stream/registry.h"

namespace mife {

class Fleet;
class Sender;

// The senders that are connected to each stream.
using ConnectedSenders = std::map<const Stream*, std::set<Sender*>>;

// What the sessions share. Network thread only.
struct Services {
  const Settings& settings;
  Registry& registry;
  Fleet* fleet = nullptr;  // In a cluster.
  ConnectedSenders senders;
  FrameGate http_bodies;
  FrameGate greetings;
  Refusals ingest_refusals{"ingest"};
  Refusals publish_refusals{"publish"};
  Refusals http_refusals{"http"};
  std::vector<std::string> reload_problems;  // Of the last reload.
};

}  // namespace mife
