#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>

#include "daemon/base/service_manager.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/server/server.h"

namespace mife {
namespace {

// The usual soft limit of 1,024 is less than one port's connections.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void serve(const ServeOptions& options) {
  const auto load = [options] {
    Settings settings = options.config ? load_settings(*options.config) : Settings();
    settings.threads = options.threads.value_or(settings.threads);
    return settings;
  };
  Settings settings = load();
  if (options.check) {
    print(fmt::format("{}: ok\n", options.config.value_or("the default settings")));
    return;
  }
  log_to_suit_the_journal();
  raise_descriptor_limit();
  std::ignore = std::signal(SIGHUP, SIG_IGN);   // Until the daemon can reload.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // A closed log must not end the daemon.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is to be a full disk like any other.
  Server server(std::move(settings), options.relearn);
  server.stop_on_signals();
  server.reload_with(load);
  const ListenSettings addresses = server.addresses();
  spdlog::info("listening for ingest on {}", addresses.ingest.text());
  spdlog::info("listening for publish on {}", addresses.publish.text());
  spdlog::info("listening for http on {}", addresses.http.text());
  notify_ready("Serving");
  server.run();
  // The server's end puts back SIGHUP's default, which would kill.
  sigset_t hang_up{};
  sigaddset(&hang_up, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &hang_up, nullptr);
  spdlog::info("stopped");
}

}  // namespace mife
