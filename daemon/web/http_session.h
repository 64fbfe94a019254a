#pragma once

#include "daemon/stream/stream_session.h"
#include "daemon/web/routes.h"

namespace mife {

std::shared_ptr<Session> make_http_session(tcp::socket socket, PortState& port, Registry& registry,
                                           StatusSource status);

}  // namespace mife
