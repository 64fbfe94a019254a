#include "daemon/cluster/nats.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <nats/nats.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "daemon/base/throttled_log.h"

namespace mife {
namespace {

constexpr std::int64_t patience_ms = 3000;

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

void check(natsStatus status) {
  if (status == NATS_OK) return;
  if (status == NATS_NO_RESPONDERS || status == NATS_TIMEOUT)
    throw NatsError("NATS does not answer: it has no JetStream, no quorum or no leader yet");
  const char* detail = nats_GetLastError(nullptr);
  std::string_view text = detail != nullptr ? detail : natsStatus_GetText(status);
  if (const std::size_t place = text.find("): "); text.starts_with('(') && place != std::string_view::npos)
    text.remove_prefix(place + 3);  // Its source file and line.
  throw NatsError(fmt::format("NATS: {}", text.empty() ? natsStatus_GetText(status) : text));
}

void set_credentials(natsOptions* options, const ClusterSettings& settings) {
  if (!settings.username.empty())
    check(natsOptions_SetUserInfo(options, settings.username.c_str(), settings.password.c_str()));
  if (!settings.token.empty()) check(natsOptions_SetToken(options, settings.token.c_str()));
  if (!settings.credentials.empty())
    check(natsOptions_SetUserCredentialsFromFiles(options, settings.credentials.c_str(), nullptr));
  if (!settings.tls) return;
  const TlsFiles& files = *settings.tls;
  check(natsOptions_SetSecure(options, true));
  if (!files.ca.empty()) check(natsOptions_LoadCATrustedCertificates(options, files.ca.c_str()));
  if (!files.certificate.empty())
    check(natsOptions_LoadCertificatesChain(options, files.certificate.c_str(), files.key.c_str()));
}

Owned<natsOptions> options_for(const ClusterSettings& settings) {
  natsOptions* options = nullptr;
  check(natsOptions_Create(&options));
  Owned<natsOptions> owned(options, natsOptions_Destroy);
  std::vector<std::string> urls(settings.servers.size());
  std::vector<const char*> texts(urls.size());
  for (std::size_t i = 0; i < urls.size(); ++i)
    texts[i] = (urls[i] = "nats://" + settings.servers[i].text()).c_str();
  check(natsOptions_SetServers(options, texts.data(), static_cast<int>(texts.size())));
  natsOptions_SetName(options, "mife");
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, 250);
  // A server that hangs is left after three silent seconds.
  natsOptions_SetPingInterval(options, 1000);
  natsOptions_SetMaxPingsOut(options, 3);
  natsOptions_SetWriteDeadline(options, patience_ms);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetErrorHandler(
      options,
      [](natsConnection*, natsSubscription*, natsStatus status, void*) {
        warn_throttled(fmt::format("NATS: {}", natsStatus_GetText(status)));
      },
      nullptr);
  set_credentials(options, settings);
  return owned;
}

nlohmann::json checked(std::string_view answer, std::initializer_list<int> harmless_errors = {}) {
  auto json = nlohmann::json::parse(answer, nullptr, false);
  if (!json.is_object()) check(NATS_NO_RESPONDERS);
  if (json.contains("error") && std::ranges::count(harmless_errors, json["error"].value("err_code", 0)) == 0)
    throw NatsError("NATS: " + json["error"].value("description", "unknown error"));
  return json;
}

}  // namespace

struct Nats::Connection {
  Owned<natsConnection> core{nullptr, natsConnection_Destroy};
  Owned<jsCtx> jet{nullptr, jsCtx_Destroy};
};

void Nats::connect() {
  if (connection_ && !natsConnection_IsClosed(connection_->core.get())) return;
  const auto made = std::make_shared<Connection>();
  natsConnection* core = nullptr;
  check(natsConnection_Connect(&core, options_for(settings_).get()));
  made->core.reset(core);
  jsOptions options{.Wait = patience_ms};
  jsCtx* jet = nullptr;
  check(natsConnection_JetStream(&jet, core, &options));
  made->jet.reset(jet);
  const std::scoped_lock lock(mutex_);
  connection_ = made;
}

std::shared_ptr<Nats::Connection> Nats::connected() {
  const std::scoped_lock lock(mutex_);
  if (!connection_ || natsConnection_Status(connection_->core.get()) != NATS_CONN_STATUS_CONNECTED)
    throw NatsError("NATS cannot be reached");
  return connection_;
}

std::size_t Nats::max_message_bytes() {
  constexpr std::int64_t most = 1 << 20U;
  constexpr std::int64_t headers = 256;
  return std::min(most, natsConnection_GetMaxPayload(connected()->core.get())) - headers;
}

void Nats::require_bucket(const std::string& bucket, bool may_create, std::chrono::milliseconds lifetime) {
  const auto connection = connected();
  kvStore* store = nullptr;
  natsStatus status = js_KeyValue(&store, connection->jet.get(), bucket.c_str());
  if (status == NATS_NOT_FOUND && !may_create) throw NatsLacks("NATS has no bucket " + bucket + " yet");
  kvConfig config{.Bucket = bucket.c_str(),
                  .History = 1,
                  .TTL = std::chrono::nanoseconds(lifetime).count(),
                  .Replicas = static_cast<int>(settings_.replicas)};
  if (status == NATS_NOT_FOUND) status = js_CreateKeyValue(&store, connection->jet.get(), &config);
  kvStore_Destroy(store);
  check(status);
}

void Nats::require_stream(const std::string& stream, const std::string& subject, bool may_create) {
  const auto connection = connected();
  jsStreamInfo* info = nullptr;
  natsStatus status = js_GetStreamInfo(&info, connection->jet.get(), stream.c_str(), nullptr, nullptr);
  if (status == NATS_NOT_FOUND) {
    if (!may_create) throw NatsLacks("NATS has no stream " + stream);
    const char* subjects = subject.c_str();
    jsStreamConfig config{};
    jsStreamConfig_Init(&config);
    config.Name = stream.c_str();
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.Replicas = static_cast<std::int64_t>(settings_.replicas);
    status = js_AddStream(&info, connection->jet.get(), &config, nullptr, nullptr);
  }
  jsStreamInfo_Destroy(info);
  check(status);
}

// Not by the subject's last sequence: a cluster of NATS 2.9.10 lets two writers pass that check.
std::optional<std::uint64_t> Nats::append(const std::string& subject, std::string_view bytes,
                                          std::optional<std::uint64_t> expected) {
  jsPubOptions options{.ExpectLastSeq = expected.value_or(0), .ExpectNoMessage = expected == 0};
  jsPubAck* ack = nullptr;
  auto code = static_cast<jsErrCode>(0);
  const natsStatus status = js_Publish(&ack, connected()->jet.get(), subject.c_str(), bytes.data(),
                                       static_cast<int>(bytes.size()), &options, &code);
  const Owned<jsPubAck> owned(ack, jsPubAck_Destroy);
  if (code == JSStreamWrongLastSequenceErr) return std::nullopt;
  check(status);
  return ack->Sequence;
}

std::optional<Nats::Message> Nats::last(const std::string& stream, const std::string& subject) {
  natsMsg* message = nullptr;
  auto code = static_cast<jsErrCode>(0);
  const natsStatus status =
      js_GetLastMsg(&message, connected()->jet.get(), stream.c_str(), subject.c_str(), nullptr, &code);
  const Owned<natsMsg> owned(message, natsMsg_Destroy);
  if (code == JSNoMessageFoundErr) return std::nullopt;
  check(status);
  return Message{natsMsg_GetSequence(message),
                 std::string(natsMsg_GetData(message), natsMsg_GetDataLength(message))};
}

// The library's calls wait for each answer in turn, which is too slow for a journal of small requests.
std::vector<std::string> Nats::ask_of_each(const std::string& subject, std::uint64_t first, std::size_t count,
                                           std::string_view more_fields) {
  const auto connection = connected();
  natsInbox* made = nullptr;
  check(natsInbox_Create(&made));
  const std::string inbox = std::string(Owned<natsInbox>(made, natsInbox_Destroy).get()) + ".";
  natsSubscription* subscription = nullptr;
  check(natsConnection_SubscribeSync(&subscription, connection->core.get(), (inbox + "*").c_str()));
  const Owned<natsSubscription> owned_subscription(subscription, natsSubscription_Destroy);
  check(natsSubscription_SetPendingLimits(subscription, -1, -1));
  for (std::size_t i = 0; i < count; ++i) {
    check(natsConnection_PublishRequestString(
        connection->core.get(), subject.c_str(), (inbox + std::to_string(i)).c_str(),
        fmt::format(R"({{"seq":{}{}}})", first + i, more_fields).c_str()));
  }
  std::vector<std::string> answers(count);
  for (std::size_t left = count; left > 0;) {
    natsMsg* message = nullptr;
    check(natsSubscription_NextMsg(&message, subscription, patience_ms));
    const Owned<natsMsg> owned(message, natsMsg_Destroy);
    if (natsMsg_GetDataLength(message) == 0) check(NATS_NO_RESPONDERS);
    std::string& answer = answers.at(std::stoul(natsMsg_GetSubject(message) + inbox.size()));
    left -= answer.empty() ? 1 : 0;  // While leaders change, two may answer.
    answer.assign(natsMsg_GetData(message), natsMsg_GetDataLength(message));
  }
  return answers;
}

std::vector<Nats::Message> Nats::read(const std::string& stream, std::uint64_t first, std::size_t count) {
  std::vector<Message> messages;
  for (const std::string& answer : ask_of_each("$JS.API.STREAM.MSG.GET." + stream, first, count, "")) {
    const nlohmann::json json = checked(answer, {JSNoMessageFoundErr});
    if (!json.contains("message"))
      throw NatsLacks(fmt::format("NATS has lost message {} of {}", first, stream));
    absl::Base64Unescape(json["message"].value("data", ""), &messages.emplace_back(first++).bytes);
  }
  return messages;
}

void Nats::erase(const std::string& stream, std::uint64_t first, std::size_t count) {
  // Either error is given for a message that is gone already.
  for (const std::string& answer :
       ask_of_each("$JS.API.STREAM.MSG.DELETE." + stream, first, count, R"(,"no_erase":true)"))
    checked(answer, {JSSequenceNotFoundErr, JSStreamMsgDeleteFailed});
}

Nats::Extent Nats::extent(const std::string& stream) {
  jsStreamInfo* info = nullptr;
  check(js_GetStreamInfo(&info, connected()->jet.get(), stream.c_str(), nullptr, nullptr));
  const Owned<jsStreamInfo> owned(info, jsStreamInfo_Destroy);
  return {info->State.FirstSeq, info->State.Msgs, info->State.Bytes};
}

void Nats::publish(const std::string& subject, std::string_view bytes) {
  check(natsConnection_Publish(connected()->core.get(), subject.c_str(), bytes.data(),
                               static_cast<int>(bytes.size())));
}

std::string subject_token(std::string stream) {
  std::ranges::replace(stream, '.', '=');
  return stream;
}

}  // namespace mife
