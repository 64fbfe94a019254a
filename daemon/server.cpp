#include "daemon/server.h"

#include <spdlog/spdlog.h>

#include <future>

#include "daemon/net/listener.h"
#include "daemon/net/sessions.h"
#include "daemon/stream/registry.h"

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>

namespace mife {
namespace {

// At a stop, how long consumers get to take their last vectors.
constexpr std::chrono::seconds consumer_patience(3);
constexpr std::chrono::milliseconds drain_poll(5);

}  // namespace

class Server::Parts {
 public:
  explicit Parts(Settings given) : settings(std::move(given)) {}

  void post(Task task) { asio::post(context, std::move(task)); }

  void begin_stop() {
    if (!std::exchange(stopping, true)) spawn(context.get_executor(), drain());
  }

  // Senders first, so that everything acknowledged is projected and offered to the consumers.
  awaitable<void> drain() {
    spdlog::info("stopping");
    for (Listener* listener : {&ingest, &publish, &http}) listener->stop_accepting();
    ingest.wind_down_sessions();
    Signal never(context.get_executor());
    while (ingest.open_sessions() > 0 || !registry.is_drained()) co_await never.wait(drain_poll);
    publish.wind_down_sessions();
    const auto deadline = std::chrono::steady_clock::now() + consumer_patience;
    while (publish.open_sessions() > 0 && std::chrono::steady_clock::now() < deadline)
      co_await never.wait(drain_poll);
    publish.close_sessions();
    http.close_sessions();
    context.stop();
  }

  Settings settings;
  ConnectedRuns runs;
  asio::io_context context{1};
  WorkerPool workers{settings.threads};
  Registry registry{settings, {[this](Task task) { post(std::move(task)); }, workers}};
  Listener ingest{context, settings.listen.ingest, "listen.ingest", [this](tcp::socket socket) {
                    return make_gateway_session(std::move(socket), registry, runs);
                  }};
  Listener publish{context, settings.listen.publish, "listen.publish",
                   [this](tcp::socket socket) { return make_consumer_session(std::move(socket), registry); }};
  Listener http{context, settings.listen.http, "listen.http",
                [this](tcp::socket socket) { return make_http_session(std::move(socket), registry); }};
  asio::signal_set signals{context};
  bool stopping = false;
};

Server::Server(Settings settings) : parts_(std::make_unique<Parts>(std::move(settings))) {}

Server::~Server() {
  parts_->workers.join();
}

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
