// What is served under /api/v1/streams/NAME/. A handler may throw BadValue.
#pragma once

#include "daemon/net/http.h"
#include "daemon/stream/stream.h"

namespace mife {

struct StreamCall {
  Stream& stream;
  const HttpRequest& request;
  const Respond& respond;

  // The reply is made on a worker, between two events.
  Query query(std::function<HttpReply(const StreamState&)> reply_of) const;
  void answer(Stream::When when, std::function<HttpReply(const StreamState&)> reply_of) const {
    stream.ask(query(std::move(reply_of)), when);
  }
};

// In alarm_routes.cpp.
void get_alarms(const StreamCall& call);
void post_normal(const StreamCall& call);

// In data_routes.cpp.
void get_sample(const StreamCall& call);
void get_late_page(const StreamCall& call);

// In page_routes.cpp.
void get_trace(const StreamCall& call);
void get_structure(const StreamCall& call);

// In model_routes.cpp.
void get_models(const StreamCall& call);
void get_model(const StreamCall& call);
void post_model_command(const StreamCall& call);

}  // namespace mife
