// What each port does with a connection.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "daemon/net/session.h"

namespace mife {

class FrameGate;
class Registry;
class Sender;
class Stream;

std::shared_ptr<Session> make_gateway_session(tcp::socket socket, Registry& registry,
                                              std::map<const Stream*, std::set<Sender*>>& connected);
std::shared_ptr<Session> make_consumer_session(tcp::socket socket, Registry& registry);
std::shared_ptr<Session> make_http_session(tcp::socket socket, Registry& registry, FrameGate& bodies);

}  // namespace mife
