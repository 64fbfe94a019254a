// What each port does with a connection.
#pragma once

#include <memory>

#include "daemon/net/session.h"

namespace mife {

struct Services;

std::shared_ptr<Session> make_gateway_session(tcp::socket socket, Services& services);
std::shared_ptr<Session> make_consumer_session(tcp::socket socket, Services& services);
std::shared_ptr<Session> make_http_session(tcp::socket socket, Services& services);

}  // namespace mife
