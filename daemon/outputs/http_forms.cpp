#include "daemon/outputs/http_forms.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <fmt/core.h>

namespace mife {
namespace {

std::string_view advice_on(unsigned status) {
  if (status / 100 == 3) return ", a redirect, which is not followed: set the URL that it leads to";
  if (status == 401 || status == 403) return ", so check the credentials and their rights";
  if (status == 404) return ", not found";
  if (status == 413) return ", too large";
  if (status == 429) return ", too many requests";
  return "";
}

}  // namespace

HttpPoster::Request request_for(const OutputSettings& output, std::string_view content_type,
                                std::string_view token_scheme) {
  HttpPoster::Request request{output.target};
  request.headers.emplace_back("Content-Type", content_type);
  if (!output.token.empty())
    request.headers.emplace_back("Authorization", fmt::format("{} {}", token_scheme, output.token));
  if (!output.username.empty())
    request.headers.emplace_back("Authorization",
                                 "Basic " + absl::Base64Escape(output.username + ":" + output.password));
  return request;
}

Receipt failure_of(const HttpPoster::Answer& answer) {
  if (answer.status == 0) return {.problem = answer.text};
  return {.problem = fmt::format("HTTP {}{}", answer.status, advice_on(answer.status)),
          .retry_after = parse_retry_after(answer.retry_after, now_ns())};
}

std::chrono::nanoseconds parse_retry_after(const std::string& header, std::int64_t now_ns) {
  if (std::uint32_t seconds = 0; absl::SimpleAtoi(header, &seconds)) return std::chrono::seconds(seconds);
  absl::Time date;
  if (!absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", header, &date, nullptr)) return {};
  return absl::ToChronoNanoseconds(std::max(absl::ZeroDuration(), date - absl::FromUnixNanos(now_ns)));
}

}  // namespace mife
