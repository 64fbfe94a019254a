#include <spdlog/spdlog.h>
#include <unistd.h>

#include <future>
#include <mutex>

#include "core/projection/footprint.h"
#include "daemon/base/clock.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/demo_script.h"
#include "daemon/cli/pace.h"
#include "daemon/cli/terminal.h"
#include "daemon/server/server.h"
#include "daemon/stream/logs/alarm_forms.h"
#include "daemon/stream/logs/chunk.h"
#include "proto/client/consumer.h"
#include "proto/client/gateway.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

const char* const stream_name = "demo";

double in_seconds(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

struct ScratchFolder {
  std::string path = std::filesystem::temp_directory_path() / "mife-demo-XXXXXX";

  ScratchFolder() {
    if (mkdtemp(path.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot create " + path);
  }
  ~ScratchFolder() { std::filesystem::remove_all(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
};

// What the gateway's and the consumer's threads have seen, for the thread that shows it.
struct Scene {
  std::mutex mutex;
  std::string_view phase = "steady";
  Clock::time_point burst_start;
  Clock::time_point burst_end;  // When the burst's last vector came.
  std::uint64_t vectors = 0;
  VectorBatch latest;
  std::vector<Alarm> alarms;  // Not yet shown.
};

void play(const DemoScript& script, const Address& address, Scene& scene) {
  Gateway gateway({{address}}, stream_name, "demo", script.tags, {.later = {}});
  std::size_t next = 0;
  for (const DemoScript::Phase& phase : script.phases) {
    {
      const std::scoped_lock lock(scene.mutex);
      scene.phase = phase.name;
      if (!phase.rows_per_s) scene.burst_start = Clock::now();
    }
    gateway.set_normal(phase.is_normal);
    Pace pace(phase.rows_per_s.value_or(0));
    for (std::size_t left = phase.rows; left > 0;) {
      const std::size_t batch = phase.rows_per_s ? pace.rows_per_batch() : script.burst_batch_rows;
      const RowBatch rows = script.played(next, std::min(batch, left));
      if (phase.rows_per_s) pace.wait_for(rows.size());
      gateway.send_rows(rows.values);
      next += rows.size();
      left -= rows.size();
    }
  }
  gateway.flush();
  gateway.wait_for_acknowledgements();
}

void play_on(const DemoScript& script, const Address& address, const std::future<void>& serving) {
  constexpr std::size_t rows_per_batch = 10;
  try {
    Gateway gateway({{address}}, stream_name, "demo", script.tags, {.later = {}});
    for (std::size_t next = script.total_rows(); serving.wait_for(100ms) != std::future_status::ready;) {
      const RowBatch rows = script.played(next, rows_per_batch);
      gateway.send_rows(rows.values);
      next += rows.size();
    }
  } catch (const ConnectionLost&) {
    serving.wait();  // Ctrl-C has stopped the daemon.
  }
}

void consume(const DemoScript& script, const Address& address, Scene& scene) {
  Consumer consumer({{address}}, stream_name, 0, {.later = {}});
  for (std::uint64_t next_row = 0; next_row < script.total_rows();) {
    const v1::Publication& publication = consumer.next();
    if (!publication.has_vectors()) continue;
    const std::scoped_lock lock(scene.mutex);
    scene.latest = batch_of(publication.vectors());
    scene.vectors += scene.latest.size();
    scene.alarms.insert(scene.alarms.end(), scene.latest.alarms.begin(), scene.latest.alarms.end());
    if (next_row < script.phases[0].rows + script.phases[1].rows) scene.burst_end = Clock::now();
    next_row = scene.latest.first_row + scene.latest.size();
  }
}

std::string last_vector(const VectorBatch& batch) {
  constexpr std::size_t shown = 4;
  if (batch.size() == 0) return "learning the first window";
  const auto vector = std::span(batch.values).last(batch.width).first(std::min(shown, batch.width));
  return fmt::format("{:+6.2f}{}", fmt::join(vector, " "), batch.width > shown ? " ..." : "");
}

// Prints a line for each quarter of a second, with the most levels that the buffer had in it.
StreamStatus watch(Server& server, Scene& scene, std::future<void>& playing,
                   const std::future<void>& consuming) {
  print(fmt::format("{:>6}  {:<7}{:>9}{:>11}  {:<12}{}\n", "time", "input", "rows in", "vectors/s", "levels",
                    "latest vector"));
  const auto start = Clock::now();
  auto line_start = start;
  std::uint64_t vectors_before = 0;
  std::size_t levels = 1;
  StreamStatus status;
  for (bool done = false; !done;) {
    if (playing.valid() && playing.wait_for(0s) == std::future_status::ready) playing.get();
    done = consuming.wait_for(1ms) == std::future_status::ready;
    for (StreamStatus& stream : server.status()) status = std::move(stream);
    if (!status.failure.empty()) throw std::runtime_error(status.failure);
    levels = std::max(levels, status.levels);
    const auto now = Clock::now();
    if (now - line_start < 250ms && !done) continue;
    const std::scoped_lock lock(scene.mutex);
    const auto vectors = static_cast<double>(scene.vectors - std::exchange(vectors_before, scene.vectors));
    print(fmt::format("{:5.2f}s  {:<7}{:>9}{:>11.0f}  {:.<8} {}  {}\n", in_seconds(now - start), scene.phase,
                      status.rows_in(), vectors / in_seconds(now - std::exchange(line_start, now)),
                      std::string(levels, '#'), levels, last_vector(scene.latest)));
    for (const Alarm& alarm : std::exchange(scene.alarms, {})) print("        " + summary_of(alarm) + "\n");
    levels = 1;
  }
  return status;
}

void summarise(const DemoScript& script, const Scene& scene, const StreamStatus& status) {
  const double rate =
      static_cast<double>(script.phases[1].rows) / in_seconds(scene.burst_end - scene.burst_start);
  print(fmt::format("\n{} rows of {} tags went in, and {} vectors of {} components came out.\n",
                    status.rows_in(), status.tags, scene.vectors, scene.latest.width));
  print(fmt::format("The buffer rose to {} of {} levels of {}, and is back at {}.\n",
                    status.ingest.peak_levels, script.buffer.max_levels,
                    describe_bytes(script.buffer.level_bytes), status.levels));
  print(fmt::format(
      "In the burst, one worker with the journal on reached {:.0f} rows/s, or {:.2f} million readings/s.\n",
      rate, rate * static_cast<double>(status.tags) / 1e6));
}

}  // namespace

void demo(const DemoOptions& options) {
  const DemoScript script =
      options.table.path.empty() ? DemoScript::of_simulated_plant() : DemoScript::of_file(options.table);
  spdlog::set_level(spdlog::level::err);
  const ScratchFolder state;
  Server server({.listen = {Address(), Address(), Address()},
                 .state_dir = state.path,
                 .threads = 1,
                 .buffer = script.buffer});
  const ListenSettings addresses = server.addresses();
  print(fmt::format("{}\ngateway -> {} (mife) {} -> consumer\nstatus page: http://{}/\n\n", script.title,
                    addresses.ingest.text(), addresses.publish.text(), addresses.http.text()));

  Scene scene;
  const auto serving = std::async(std::launch::async, [&] { server.run(); });
  auto consuming = std::async(std::launch::async, [&] { consume(script, addresses.publish, scene); });
  auto playing = std::async(std::launch::async, [&] { play(script, addresses.ingest, scene); });
  // Stopping the daemon is what ends the other threads, also when this one throws.
  const std::unique_ptr<Server, void (*)(Server*)> stopper(&server, [](Server* running) { running->stop(); });
  const StreamStatus status = watch(server, scene, playing, consuming);
  consuming.get();
  if (playing.valid()) playing.get();
  summarise(script, scene, status);
  if (!options.stays.value_or(isatty(STDOUT_FILENO) == 1)) return;
  server.stop_on_signals();
  print(fmt::format("\nIt goes on playing for the status page at http://{}/ until Ctrl-C.\n",
                    addresses.http.text()));
  play_on(script, addresses.ingest, serving);
}

}  // namespace mife
