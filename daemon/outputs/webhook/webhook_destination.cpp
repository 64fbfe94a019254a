#include "daemon/outputs/webhook/webhook_destination.h"

#include <fmt/core.h>

#include "daemon/outputs/http_forms.h"
#include "daemon/stream/logs/alarm_forms.h"

namespace mife {
namespace {

class WebhookDestination : public Destination {
 public:
  explicit WebhookDestination(const OutputSettings& output)
      : poster_(output.peer, output.tls, output.timeout),
        request_(request_for(output, "application/json", "Bearer")) {}

  // The epoch tells an alarm from one of an earlier stream with the same name.
  void encode(const std::string& stream, const VectorBatch& batch, TimeRun /*run_before*/,
              OutputMessages& messages) const override {
    for (const Alarm& alarm : batch.alarms) {
      messages.push_back(
          {alarm.published_row(), alarm_json(alarm, stream),
           fmt::format("\"{}/{}/{}/{}\"", stream, batch.epoch, alarm.start.row, name_of(alarm.state))});
    }
  }

  Receipt send(std::span<const OutputMessage> messages, const std::stop_token& stop) override {
    HttpPoster::Request request = request_;
    request.headers.emplace_back("Idempotency-Key", messages.front().key);
    request.body = messages.front().body;
    const HttpPoster::Answer answer = poster_.post(request, stop);
    if (answer.is_success()) return {.done = 1};
    Receipt receipt = failure_of(answer);
    receipt.is_rejection =
        answer.status == 400 || answer.status == 409 || answer.status == 413 || answer.status == 422;
    return receipt;
  }

  void hang_up() override { poster_.hang_up(); }

 private:
  HttpPoster poster_;
  HttpPoster::Request request_;
};

}  // namespace

std::unique_ptr<Destination> make_webhook_destination(const OutputSettings& output) {
  return std::make_unique<WebhookDestination>(output);
}

}  // namespace mife
