#include "daemon/outputs/influx/influx_destination.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <charconv>

#include "daemon/base/json.h"
#include "daemon/outputs/http_forms.h"
#include "daemon/outputs/influx/influx_lines.h"

namespace mife {
namespace {

// InfluxDB 1 gives it as "error", and InfluxDB 2 as "message". A proxy's page has none.
std::string complaint_in(const std::string& body) {
  const Json json = Json::parse(body, nullptr, false);
  for (const char* key : {"error", "message"}) {
    if (json.is_object() && json.contains(key) && json[key].is_string()) return json[key];
  }
  return "";
}

// The number after "dropped=" or "dropped ", or 0.
std::size_t dropped_in(std::string_view complaint) {
  constexpr std::string_view word = "dropped";
  std::size_t dropped = 0;
  if (const std::size_t at = complaint.rfind(word);
      at != std::string::npos && at + word.size() < complaint.size())
    std::from_chars(complaint.begin() + at + word.size() + 1, complaint.end(), dropped);
  return dropped;
}

class InfluxDestination : public Destination {
 public:
  explicit InfluxDestination(const OutputSettings& output)
      : output_(output),
        poster_(output.peer, output.tls, output.timeout),
        request_(request_for(output, "text/plain; charset=utf-8", "Token")) {}

  void encode(const std::string& stream, const VectorBatch& batch, TimeRun run_before,
              OutputMessages& messages) const override {
    add_influx_lines(output_, stream, batch, run_before, messages);
  }

  Receipt send(std::span<const OutputMessage> messages, const std::stop_token& stop) override {
    std::string& body = request_.body = messages.front().body;
    std::size_t lines = 1;
    while (lines < std::min(messages.size(), most_lines) &&
           body.size() + messages[lines].body.size() <= next_bytes_)
      body += messages[lines++].body;
    const HttpPoster::Answer answer = poster_.post(request_, stop);
    Receipt receipt = answer.is_success() ? Receipt{.done = lines} : take_refusal(answer, lines);
    // Slowly, so that few requests pass a server's limit.
    if (receipt.done > 0) next_bytes_ = std::min(next_bytes_ + (body.size() / 8), most_bytes);
    return receipt;
  }

  void hang_up() override { poster_.hang_up(); }

 private:
  static constexpr std::size_t most_lines = 5000;
  static constexpr std::size_t most_bytes = std::size_t{1} << 20U;

  // Only lines that can never be written are dropped. All else, such as a field of the wrong type, can be
  // mended at the server, and waits for that.
  Receipt take_refusal(const HttpPoster::Answer& answer, std::size_t lines) {
    constexpr std::size_t shown_bytes = 240;
    constexpr std::size_t small_bytes = std::size_t{16} << 10U;
    const std::size_t half = request_.body.size() / 2;
    Receipt receipt = failure_of(answer);
    const std::string complaint = answer.status != 0 ? complaint_in(answer.text) : "";
    if (!complaint.empty()) receipt.problem += ": " + text_of(Json(complaint.substr(0, shown_bytes)));
    const auto says = [&](const char* words) {
      return (answer.status == 400 || answer.status == 422) && absl::StrContains(complaint, words);
    };
    const bool is_too_old =
        says("beyond retention") || says("outside retention") || says("outside of the retention");
    const bool is_unwritable = is_too_old || says("unable to parse");
    if (is_unwritable && (lines == 1 || (is_too_old && dropped_in(complaint) == lines)))
      return {.done = lines, .dropped = lines, .drop_reason = receipt.problem};
    // Halving finds the size that the server takes, or the lines at fault, since one complaint hides another.
    if (is_unwritable || (answer.status == 413 && lines > 1)) {
      next_bytes_ = half;
      return {};
    }
    // The request may have been too large for a slow line.
    if (answer.status == 0 && answer.was_connected)
      next_bytes_ = std::min(next_bytes_, std::max(half, small_bytes));
    receipt.is_rejection = answer.status == 413;
    return receipt;
  }

  OutputSettings output_;
  HttpPoster poster_;
  HttpPoster::Request request_;
  std::size_t next_bytes_ = most_bytes;
};

}  // namespace

std::unique_ptr<Destination> make_influx_destination(const OutputSettings& output) {
  return std::make_unique<InfluxDestination>(output);
}

}  // namespace mife
