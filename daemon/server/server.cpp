#include "daemon/server/server.h"

#include <spdlog/spdlog.h>

#include <future>

#include "daemon/base/service_manager.h"
#include "daemon/base/throttled_log.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cluster/fleet.h"
#include "daemon/inputs/mqtt/subscriptions.h"
#include "daemon/inputs/native/gateway_session.h"
#include "daemon/migration/migrating_store.h"
#include "daemon/net/listener.h"
#include "daemon/outputs/influx/influx_destination.h"
#include "daemon/outputs/mqtt/mqtt_destination.h"
#include "daemon/outputs/native/consumer_session.h"
#include "daemon/outputs/outputs.h"
#include "daemon/outputs/webhook/webhook_destination.h"
#include "daemon/web/http_session.h"

#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>

namespace mife {
namespace {

// At a stop, how long consumers get to take their last vectors.
constexpr std::chrono::seconds consumer_patience(3);
constexpr std::chrono::seconds output_patience(1);  // They resume after the next start.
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

std::unique_ptr<Destination> make_destination(const OutputSettings& output) {
  if (output.type == OutputSettings::Type::mqtt) return make_mqtt_destination(output);
  if (output.type == OutputSettings::Type::influx) return make_influx_destination(output);
  return make_webhook_destination(output);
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

  std::unique_ptr<Store> make_store() const {
    if (nats_store) return with_migration(*nats_store);
    return files ? with_migration(*files) : nullptr;
  }

  DaemonStatus status() const {
    return {registry.status(),
            {ingest.refusals(), publish.refusals(), http.refusals()},
            registry.awaited(),
            reload_problems,
            fleet ? std::optional(fleet->status()) : std::nullopt};
  }

  ListenSettings addresses() const { return {ingest.address(), publish.address(), http.address()}; }

  // Gives the problems of MQTT subscriptions.
  std::vector<std::string> reconsider() {
    for (Listener* listener : {&ingest, &publish, &http}) listener->for_each(&Session::reconsider);
    outputs.follow();
    return mqtt.follow();
  }

  void join_cluster(const ClusterSettings& cluster, const std::vector<std::string>& relearn) {
    const auto changed = [this] { std::ranges::for_each(reconsider(), warn_throttled); };
    fleet =
        std::make_unique<Fleet>(*nats, *nats_store, registry, threads(),
                                member_of(cluster, addresses(), settings.memory_budget), relearn, changed);
    registry.join(*fleet);
    repeat(context.get_executor(), "the cluster's round", std::chrono::milliseconds(50),
           [this] { fleet->advance(); });
  }

  void start_timers() {
    repeat(context.get_executor(), "a tick", std::chrono::seconds(1), [this] {
      if (stopping) return;
      registry.for_each(&Stream::tick);
      outputs.follow();
    });
    if (const auto interval = watchdog_interval()) {
      repeat(context.get_executor(), "the watchdog", *interval, [this] {
        if (!registry.is_stuck()) notify_alive();
      });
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
          notify_ready(reload_problems.empty() ? "Serving" : "Serving, but " + reload_problems[0]);
          await_reload(load);
        });
      });
    });
  }

  void refuse_reload(const std::string& problem) {
    reload_problems = {"the new settings are refused, and the old ones stay: " + problem};
    spdlog::error("{}", reload_problems[0]);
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
    reload_problems = std::move(problems);
    spdlog::info("reloaded the settings");
  }

  void post(Task task) { asio::post(context, std::move(task)); }

  void post_after(Clock::duration pause, Task task) {
    const auto timer = std::make_shared<asio::steady_timer>(context, pause);
    timer->async_wait([timer, task = std::move(task)](error_code /*cancelled*/) { task(); });
  }

  void begin_stop() {
    if (!std::exchange(stopping, true)) spawn(context.get_executor(), drain());
  }

  // Senders first, so that everything acknowledged is projected and offered to the consumers. No step throws,
  // or the daemon would never stop.
  awaitable<void> drain() {
    spdlog::info("stopping");
    notify_stopping();
    if (fleet) fleet->stop_taking();
    for (Listener* listener : {&ingest, &publish, &http}) listener->stop_accepting();
    ingest.for_each(&Session::wind_down);
    http.for_each(&Session::wind_down);
    Signal never(context.get_executor());
    while (ingest.open_sessions() + http.open_sessions() > 0 || !mqtt.empty()) {
      attempt("stopping MQTT", [this] { mqtt.stop_all(); });
      // A sender that is held back has no acknowledgement yet, and a full disk would hold it for ever.
      registry.for_each(&Stream::release_senders);
      co_await never.wait(drain_poll);
    }
    registry.for_each(&Stream::wind_down);
    // An output with a backlog would keep its streams busy with reading.
    const auto outputs_deadline = Clock::now() + output_patience;
    while ((!registry.is_idle() || outputs.is_delivering()) && Clock::now() < outputs_deadline)
      co_await never.wait(drain_poll);
    outputs.stop_all();
    while (!outputs.empty() || !registry.is_idle() || (fleet && !fleet->is_idle()))
      co_await never.wait(drain_poll);
    if (fleet) attempt("leaving the cluster", [this] { bulk_disk.post([this] { fleet->leave(); }); });
    publish.for_each(&Session::wind_down);
    const auto deadline = std::chrono::steady_clock::now() + consumer_patience;
    while (publish.open_sessions() > 0 && std::chrono::steady_clock::now() < deadline)
      co_await never.wait(drain_poll);
    publish.for_each(&Session::close);
    while (!registry.is_idle()) co_await never.wait(drain_poll);
    context.stop();
  }

  Settings settings;
  std::unique_ptr<Nats> nats = settings.cluster ? std::make_unique<Nats>(*settings.cluster) : nullptr;
  std::unique_ptr<NatsStore> nats_store = nats ? std::make_unique<NatsStore>(*nats) : nullptr;
  std::unique_ptr<FileStore> files =
      !nats && settings.journal ? std::make_unique<FileStore>(real_disk(), settings.state_dir) : nullptr;
  std::unique_ptr<Store> store = make_store();
  asio::io_context context{1};
  WorkerPool workers{settings.threads};
  WorkerPool journal_disk{nats ? cluster_threads : journal_threads};
  WorkerPool bulk_disk{nats ? cluster_threads : bulk_threads};
  Registry registry{settings, threads(), store.get()};
  Listener ingest{context, Port::ingest, settings, [this](tcp::socket socket, PortState& port) {
                    return make_gateway_session(std::move(socket), port, registry);
                  }};
  Listener publish{context, Port::publish, settings, [this](tcp::socket socket, PortState& port) {
                     return make_consumer_session(std::move(socket), port, registry);
                   }};
  Listener http{context, Port::http, settings, [this](tcp::socket socket, PortState& port) {
                  return make_http_session(std::move(socket), port, registry, [this] { return status(); });
                }};
  Subscriptions mqtt{registry, threads(),
                     nats ? nats->cluster_name() : asio::ip::host_name() + settings.state_dir.string()};
  Outputs outputs{
      registry,
      {[this](Task task) { post(std::move(task)); },
       [this](Clock::duration pause, Task task) { post_after(pause, std::move(task)); }, make_destination}};
  std::unique_ptr<Fleet> fleet;
  asio::signal_set signals{context};
  asio::signal_set hang_ups{context};
  std::vector<std::string> reload_problems;  // Of the last reload.
  bool stopping = false;
};

Server::Server(Settings settings, const std::vector<std::string>& relearn)
    : parts_(std::make_unique<Parts>(std::move(settings))) {
  if (const std::optional<ClusterSettings> cluster = parts_->settings.cluster) {
    parts_->join_cluster(*cluster, relearn);
  } else if (parts_->files) {
    parts_->registry.recover_streams(*parts_->files, relearn);
  } else if (!relearn.empty()) {
    throw std::runtime_error("there is no stored stream to relearn while the journal is off");
  }
  if (const auto problems = parts_->mqtt.follow(); !problems.empty()) throw std::runtime_error(problems[0]);
  parts_->start_timers();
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
