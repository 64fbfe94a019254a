// What the outputs over HTTP share.
#pragma once

#include "config/output_settings.h"
#include "daemon/net/http_poster.h"
#include "daemon/outputs/destination.h"

namespace mife {

// With the output's target and credentials, and no body yet. A token follows `token_scheme`.
HttpPoster::Request request_for(const OutputSettings& output, std::string_view content_type,
                                std::string_view token_scheme);

// For an answer that is no success. It does not quote the body, which may echo a secret URL.
Receipt failure_of(const HttpPoster::Answer& answer);

// The header gives seconds or a date. 0 if it is neither.
std::chrono::nanoseconds parse_retry_after(const std::string& header, std::int64_t now_ns);

}  // namespace mife
