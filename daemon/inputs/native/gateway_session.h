#pragma once

#include "daemon/stream/stream_session.h"

namespace mife {

std::shared_ptr<Session> make_gateway_session(tcp::socket socket, PortState& port, Registry& registry);

}  // namespace mife
