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

// Telegraf's version 1 output drops a batch on any 4xx. It gets 503 for what can be mended here while it
// waits.
bool drops_refused_batches(const std::string& user_agent, const HttpRequest& request);

// Influx clients give it as "Token T", "Token USER:T", a Basic password, or the parameter p.
std::string token_in(const std::string& authorization, const HttpRequest& request);

}  // namespace mife
