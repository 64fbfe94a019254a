#include "daemon/server.h"

#include <spdlog/spdlog.h>

#include <future>

#include "daemon/mqtt/mqtt_source.h"
#include "daemon/net/listener.h"
#include "daemon/net/services.h"
#include "daemon/net/sessions.h"
#include "daemon/store/file_format.h"
#include "daemon/store/file_store.h"
#include "daemon/stream/registry.h"
#include "daemon/stream/worker_pool.h"

#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>

namespace mife {
namespace {

// At a stop, how long consumers get to take their last vectors.
constexpr std::chrono::seconds consumer_patience(3);
constexpr std::chrono::milliseconds drain_poll(5);

// These mostly wait for the disk, which can take several syncs at once.
constexpr std::size_t journal_threads = 8;
constexpr std::size_t bulk_threads = 4;

}  // namespace

class Server::Parts {
 public:
  explicit Parts(Settings given) : settings(std::move(given)) {}
  ~Parts() {
    for (WorkerPool* pool : {&workers, &journal_disk, &bulk_disk}) pool->join();
  }
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  Threads threads() {
    const auto on = [](const WorkerPool& pool) { return [&pool](Task task) { pool.post(std::move(task)); }; };
    return {[this](Task task) { post(std::move(task)); }, on(workers), on(journal_disk), on(bulk_disk),
            workers};
  }

  void subscribe() {
    for (MqttSettings source : settings.mqtt) {
      // The broker knows a lasting session by this name, so it must not change from start to start.
      const std::uint32_t place = checksum(asio::ip::host_name() + settings.state_dir.string() + source.name);
      if (source.client_id.empty()) source.client_id = fmt::format("mife{:08x}", place);
      Stream& stream = registry.open(source.stream, {});
      stream.catalogue().claim(StreamDefinition::Input::readings);
      mqtt.emplace_back(source, stream, threads().network);
    }
  }

  awaitable<void> tick() {
    Signal never(context.get_executor());
    while (!stopping) {
      registry.for_each(&Stream::tick);
      co_await never.wait(std::chrono::seconds(1));
    }
  }

  void post(Task task) { asio::post(context, std::move(task)); }

  void begin_stop() {
    if (!std::exchange(stopping, true)) spawn(context.get_executor(), drain());
  }

  // Senders first, so that everything acknowledged is projected and offered to the consumers.
  awaitable<void> drain() {
    spdlog::info("stopping");
    for (Listener* listener : {&ingest, &publish, &http}) listener->stop_accepting();
    ingest.wind_down_sessions();
    http.wind_down_sessions();
    for (MqttSource& source : mqtt) source.request_stop();
    for (MqttSource& source : mqtt) source.join();
    Signal never(context.get_executor());
    co_await never.wait(drain_poll);  // For what the MQTT threads posted last.
    while (ingest.open_sessions() + http.open_sessions() > 0) {
      // A sender that is held back has no acknowledgement yet, and a full disk would hold it for ever.
      registry.for_each(&Stream::release_senders);
      co_await never.wait(drain_poll);
    }
    registry.for_each(&Stream::wind_down);
    while (!registry.is_idle()) co_await never.wait(drain_poll);
    publish.wind_down_sessions();
    const auto deadline = std::chrono::steady_clock::now() + consumer_patience;
    while (publish.open_sessions() > 0 && std::chrono::steady_clock::now() < deadline)
      co_await never.wait(drain_poll);
    publish.close_sessions();
    while (!registry.is_idle()) co_await never.wait(drain_poll);
    context.stop();
  }

  Settings settings;
  std::unique_ptr<Store> store =
      settings.journal ? std::make_unique<FileStore>(real_disk(), settings.state_dir) : nullptr;
  asio::io_context context{1};
  WorkerPool workers{settings.threads};
  WorkerPool journal_disk{journal_threads};
  WorkerPool bulk_disk{bulk_threads};
  Registry registry{settings, threads(), store.get()};
  Services services{registry};
  Listener ingest{context, settings.listen.ingest, "listen.ingest", services, make_gateway_session};
  Listener publish{context, settings.listen.publish, "listen.publish", services, make_consumer_session};
  Listener http{context, settings.listen.http, "listen.http", services, make_http_session};
  std::deque<MqttSource> mqtt;
  asio::signal_set signals{context};
  bool stopping = false;
};

Server::Server(Settings settings, const std::vector<std::string>& relearn)
    : parts_(std::make_unique<Parts>(std::move(settings))) {
  parts_->registry.recover_streams(relearn);
  parts_->subscribe();
  spawn(parts_->context.get_executor(), parts_->tick());
}

Server::~Server() = default;

ListenSettings Server::addresses() const {
  return {parts_->ingest.address(), parts_->publish.address(), parts_->http.address()};
}

void Server::stop_on_signals() {
  parts_->signals.add(SIGTERM);
  parts_->signals.add(SIGINT);
  parts_->signals.async_wait([this](error_code cancelled, int /*signal*/) {
    if (!cancelled) parts_->begin_stop();
  });
}

void Server::run() {
  parts_->context.run();
}

void Server::stop() {
  parts_->post([this] { parts_->begin_stop(); });
}

std::vector<StreamStatus> Server::status() {
  const auto answer = std::make_shared<std::promise<std::vector<StreamStatus>>>();
  parts_->post([this, answer] { answer->set_value(parts_->registry.status()); });
  return answer->get_future().get();
}

}  // namespace mife
