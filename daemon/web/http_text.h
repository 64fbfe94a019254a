// Replies and headers as text, with no I/O.
#pragma once

#include <optional>
#include <string>

#include "daemon/net/http.h"

namespace mife {

std::string text_of(const HttpReply& reply, bool keep_alive);

// Another daemon's answer. That daemon has counted its own refusals.
HttpReply reply_in(const std::string& text);

std::optional<Refusal> refusal_in(const HttpReply& reply);

// A web page can point its own name at 127.0.0.1, but cannot hide that name from the Host header.
bool names_this_machine(const std::string& host_header);

// Influx clients give it as "Token T", "Token USER:T", a Basic password, or the parameter p.
std::string token_in(const std::string& authorization, const HttpRequest& request);

}  // namespace mife
