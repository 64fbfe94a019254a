#include "daemon/server/server.h"

#include <spdlog/spdlog.h>

#include <future>

#include "daemon/cluster/fleet.h"
#include "daemon/inputs/mqtt/subscriptions.h"
#include "daemon/net/listener.h"
#include "daemon/net/services.h"
#include "daemon/net/sessions.h"
#include "daemon/base/throttled_log.h"
#include "daemon/base/service_manager.h"
#include "daemon/store/file_store.h"
#include "daemon/stream/registry.h"
#include "daemon/base/worker_pool.h"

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
// In a cluster, some may each wait seconds for an election.
constexpr std::size_t cluster_threads = 16;

Roster::Member member_of(const ClusterSettings& cluster, ListenSettings addresses, std::size_t budget) {
  for (Address* address : {&addresses.ingest, &addresses.publish, &addresses.http}) {
    if (address->host == "0.0.0.0" || address->host == "::") address->host = asio::ip::host_name();
    if (!cluster.host.empty()) address->host = cluster.host;
  }
  return {cluster.node.empty() ? asio::ip::host_name() : cluster.node, addresses, budget};
}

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

  std::unique_ptr<Store> make_store() {
    if (nats) return std::make_unique<NatsStore>(*nats);
    return settings.journal ? std::make_unique<FileStore>(real_disk(), settings.state_dir) : nullptr;
  }

  ListenSettings addresses() const { return {ingest.address(), publish.address(), http.address()}; }

  // Gives the problems of MQTT subscriptions.
  std::vector<std::string> reconsider() {
    for (Listener* listener : {&ingest, &publish, &http}) listener->for_each(&Session::reconsider);
    return mqtt.follow();
  }

  bool is_served(const std::string& stream) {
    if (!fleet) return true;
    const Fleet::Place::Kind kind = fleet->place_of(stream).kind;
    try {
      if (kind == Fleet::Place::Kind::absent)
        fleet->ask_for(stream, settings.of_stream(stream).definition({}));
    } catch (const ProtocolError& refused) {
      warn_throttled(refused.what());
    }
    return kind == Fleet::Place::Kind::here;
  }

  awaitable<void> run_fleet() {
    for (Signal never(context.get_executor());; co_await never.wait(std::chrono::milliseconds(50)))
      fleet->advance();
  }

  void join_cluster(const ClusterSettings& cluster, const std::vector<std::string>& relearn) {
    const auto changed = [this] { std::ranges::for_each(reconsider(), warn_throttled); };
    fleet =
        std::make_unique<Fleet>(settings, *nats, dynamic_cast<NatsStore&>(*store), registry, threads(),
                                member_of(cluster, addresses(), settings.memory_budget), relearn, changed);
    services.fleet = fleet.get();
    spawn(context.get_executor(), run_fleet());
  }

  awaitable<void> feed_watchdog(std::chrono::microseconds interval) {
    for (Signal never(context.get_executor());; co_await never.wait(interval)) {
      if (!registry.is_stuck()) notify_alive();
    }
  }

  // The files are read off the network thread, and one reload at a time.
  void await_reload(const std::function<Settings()>& load) {
    hang_ups.async_wait([this, load](error_code cancelled, int /*signal*/) {
      if (cancelled || stopping) return;
      notify_reloading();
      bulk_disk.post([this, load] {
        Task outcome;
        try {
          outcome = [this, wanted = load()] { reload(wanted); };
        } catch (const std::exception& error) {
          outcome = [this, problem = std::string(error.what())] { refuse_reload(problem); };
        }
        post([this, load, outcome] {
          if (stopping) return;
          outcome();
          notify_ready(services.reload_problems.empty() ? "Serving"
                                                        : "Serving, but " + services.reload_problems[0]);
          await_reload(load);
        });
      });
    });
  }

  void refuse_reload(const std::string& problem) {
    services.reload_problems = {"the new settings are refused, and the old ones stay: " + problem};
    spdlog::error("{}", services.reload_problems[0]);
  }

  void reload(Settings wanted) {
    const std::vector<std::string> fixed = keep_what_needs_a_restart(settings, wanted);
    if (const auto exposure = exposure_of(wanted)) return refuse_reload("until a restart, " + *exposure);
    if (wanted.access.tokens.empty() && !settings.access.tokens.empty())
      return refuse_reload("with no token left, whoever can connect could do anything. That needs a restart");
    std::vector<std::string> problems = registry.revert_conflicting_settings(wanted);
    if (!fixed.empty())
      problems.push_back(fmt::format("changing {} needs a restart", fmt::join(fixed, ", ")));
    settings = std::move(wanted);
    registry.retune();
    for (Listener* listener : {&ingest, &publish, &http}) listener->close_those_that_tls_would_refuse();
    std::ranges::move(reconsider(), std::back_inserter(problems));
    for (const std::string& problem : problems) spdlog::warn("{}", problem);
    services.reload_problems = std::move(problems);
    spdlog::info("reloaded the settings");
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
    notify_stopping();
    if (fleet) fleet->stop_taking();
    for (Listener* listener : {&ingest, &publish, &http}) listener->stop_accepting();
    ingest.for_each(&Session::wind_down);
    http.for_each(&Session::wind_down);
    mqtt.stop_all();
    Signal never(context.get_executor());
    while (ingest.open_sessions() + http.open_sessions() > 0 || !mqtt.empty()) {
      // A sender that is held back has no acknowledgement yet, and a full disk would hold it for ever.
      registry.for_each(&Stream::release_senders);
      co_await never.wait(drain_poll);
    }
    registry.for_each(&Stream::wind_down);
    while (!registry.is_idle()) co_await never.wait(drain_poll);
    while (fleet && fleet->is_taking()) co_await never.wait(drain_poll);
    auto leaving = std::async(std::launch::async, [this] {
      if (fleet) fleet->leave();
    });
    publish.for_each(&Session::wind_down);
    const auto deadline = std::chrono::steady_clock::now() + consumer_patience;
    while (publish.open_sessions() > 0 && std::chrono::steady_clock::now() < deadline)
      co_await never.wait(drain_poll);
    publish.for_each(&Session::close);
    while (!registry.is_idle()) co_await never.wait(drain_poll);
    leaving.get();
    context.stop();
  }

  Settings settings;
  std::unique_ptr<Nats> nats = settings.cluster ? std::make_unique<Nats>(*settings.cluster) : nullptr;
  std::unique_ptr<Store> store = make_store();
  asio::io_context context{1};
  WorkerPool workers{settings.threads};
  WorkerPool journal_disk{nats ? cluster_threads : journal_threads};
  WorkerPool bulk_disk{nats ? cluster_threads : bulk_threads};
  Registry registry{settings, threads(), store.get()};
  Services services{settings, registry};
  Listener ingest{context, Port::ingest, services, make_gateway_session};
  Listener publish{context, Port::publish, services, make_consumer_session};
  Listener http{context, Port::http, services, make_http_session};
  Subscriptions mqtt{settings, registry, threads(),
                     nats ? nats->cluster_name() : asio::ip::host_name() + settings.state_dir.string(),
                     [this](const std::string& stream) { return is_served(stream); }};
  std::unique_ptr<Fleet> fleet;
  asio::signal_set signals{context};
  asio::signal_set hang_ups{context};
  bool stopping = false;
};

Server::Server(Settings settings, const std::vector<std::string>& relearn)
    : parts_(std::make_unique<Parts>(std::move(settings))) {
  if (const std::optional<ClusterSettings> cluster = parts_->settings.cluster) {
    parts_->join_cluster(*cluster, relearn);
  } else {
    parts_->registry.recover_streams(relearn);
  }
  if (const auto problems = parts_->mqtt.follow(); !problems.empty()) throw std::runtime_error(problems[0]);
  if (const auto interval = watchdog_interval())
    spawn(parts_->context.get_executor(), parts_->feed_watchdog(*interval));
  spawn(parts_->context.get_executor(), parts_->tick());
}

Server::~Server() = default;

ListenSettings Server::addresses() const {
  return parts_->addresses();
}

void Server::stop_on_signals() {
  parts_->signals.add(SIGTERM);
  parts_->signals.add(SIGINT);
  parts_->signals.async_wait([this](error_code cancelled, int /*signal*/) {
    if (!cancelled) parts_->begin_stop();
  });
}

void Server::reload_with(const std::function<Settings()>& load) {
  parts_->hang_ups.add(SIGHUP);
  parts_->await_reload(load);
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
