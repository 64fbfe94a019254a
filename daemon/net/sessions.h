// What each port does with a connection.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "daemon/net/session.h"
#include "daemon/stream/run_table.h"

namespace mife {

class Registry;

// The connection that each run of a source has to a stream.
using ConnectedRuns = std::map<std::pair<std::string, Run>, std::weak_ptr<Session>>;

std::shared_ptr<Session> make_gateway_session(tcp::socket socket, Registry& registry, ConnectedRuns& runs);
std::shared_ptr<Session> make_consumer_session(tcp::socket socket, Registry& registry);
std::shared_ptr<Session> make_http_session(tcp::socket socket, Registry& registry);

}  // namespace mife
