// A gateway and a consumer for a running daemon.
//
//     mife_load flood INGEST PUBLISH TAGS ROWS STREAMS    prints the seconds until the last vector came
//     mife_load stepped INGEST PUBLISH TAGS ROWS 1        as flood, but each batch waits for the last one's
//     vectors mife_load paced INGEST PUBLISH TAGS ROWS 1          prints each row's seconds, at 1,000 rows a
//     second mife_load readings INGEST PUBLISH TAGS ROWS 1       as flood, with each row as single readings
//     mife_load file INGEST PUBLISH TAGS ROWS 1 FILE      as flood, with the raw doubles that are next for
//     the stream
//
// With one more argument, an authority's certificate, the others speak TLS.
#include <fmt/core.h>

#include <fstream>
#include <future>

#include "core/rows/simulated_plant.h"
#include "core/support/aligned_vector.h"
#include "proto/client/consumer.h"
#include "proto/client/gateway.h"

namespace mife {
namespace {

using Clock = std::chrono::steady_clock;

struct Peers {
  Gateway gateway;
  Consumer consumer;
  std::uint64_t first_row;

  Peers(const Remote& ingest, const Remote& publish, const std::string& stream,
        const std::vector<std::string>& tags)
      : gateway(ingest, stream, "load", tags),
        consumer(publish, stream, std::nullopt),
        first_row(consumer.next().heartbeat().next_row()) {}

  void consume(std::size_t rows, const std::function<void(const v1::Vectors&)>& each = {}) {
    for (std::uint64_t next = first_row; next < first_row + rows;) {
      const v1::Publication& publication = consumer.next();
      if (!publication.has_vectors()) continue;
      if (each) each(publication.vectors());
      next = publication.vectors().first_row() + publication.vectors().time_ns_size();
    }
  }
};

double seconds(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// A window, where that fits a frame.
std::size_t batch_rows(RowsView plant) {
  return plant.tags <= 4000 ? 500 : 100;
}

void flood(std::deque<Peers>& streams, RowsView plant, std::size_t rows) {
  const std::size_t batch = batch_rows(plant);
  const auto start = Clock::now();
  auto consuming = std::async(std::launch::async, [&] {
    for (Peers& peers : streams) peers.consume(rows);
  });
  for (std::size_t first = 0; first < rows; first += batch) {
    for (Peers& peers : streams) peers.gateway.send_rows(plant.slice(first % plant.size(), batch).values);
  }
  consuming.get();
  fmt::print("{}\n", seconds(Clock::now() - start));
}

void stepped(Peers& peers, RowsView plant, std::size_t rows) {
  const std::size_t batch = batch_rows(plant);
  const auto start = Clock::now();
  for (std::size_t first = 0; first < rows; first += batch, peers.first_row += batch) {
    peers.gateway.send_rows(plant.slice(first % plant.size(), batch).values);
    peers.consume(batch);
  }
  fmt::print("{}\n", seconds(Clock::now() - start));
}

void flood_readings(Peers& peers, RowsView plant, std::size_t rows) {
  constexpr std::size_t batch = 50;
  constexpr std::int64_t second_ns = 1'000'000'000;
  std::vector<std::uint32_t> tags(batch * plant.tags);
  for (std::size_t i = 0; i < tags.size(); ++i) tags[i] = i % plant.tags;
  std::vector<std::int64_t> times(tags.size());
  const auto start = Clock::now();
  auto consuming = std::async(std::launch::async, [&] { peers.consume(rows); });
  for (std::size_t first = 0; first < rows; first += batch) {
    for (std::size_t row = 0; row < batch; ++row)
      std::fill_n(&times[row * plant.tags], plant.tags, (peers.first_row + first + row) * second_ns);
    peers.gateway.send_readings(tags, times, plant.slice(first % plant.size(), batch).values);
  }
  peers.gateway.flush();
  consuming.get();
  fmt::print("{}\n", seconds(Clock::now() - start));
}

// Each row carries the time at which it left.
void paced(Peers& peers, RowsView plant, std::size_t rows) {
  std::vector<double> delays;
  auto consuming = std::async(std::launch::async, [&] {
    peers.consume(rows, [&](const v1::Vectors& vectors) {
      for (const std::int64_t sent : vectors.time_ns())
        delays.push_back(seconds(Clock::now().time_since_epoch() - Clock::duration(sent)));
    });
  });
  const auto start = Clock::now();
  for (std::size_t row = 0; row < rows; ++row) {
    std::this_thread::sleep_until(start + std::chrono::milliseconds(row));
    const std::int64_t now = Clock::now().time_since_epoch().count();
    peers.gateway.send_rows(plant.row(row % plant.size()), {&now, 1});
  }
  consuming.get();
  for (const double delay : delays) fmt::print("{}\n", delay);
}

RowBatch rows_in(const std::string& path, std::size_t tags, std::size_t first, std::size_t count) {
  RowBatch rows{.tags = tags, .values = std::vector<double>(count * tags)};
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.seekg(static_cast<std::streamoff>(first * tags * sizeof(double)));
  file.read(reinterpret_cast<char*>(rows.values.data()),
            static_cast<std::streamsize>(count * tags * sizeof(double)));
  return rows;
}

void run(std::span<const std::string> arguments) {
  std::vector<std::string> tags(std::stoul(arguments[3]));
  for (std::size_t tag = 0; tag < tags.size(); ++tag) tags[tag] = fmt::format("x{}", tag);
  // Rows come round again only where they would not fit in memory.
  const std::size_t rows =
      std::min(std::stoul(arguments[4]), std::max<std::size_t>(5000, 50'000'000 / tags.size()));
  const RowBatch plant = SimulatedPlant(tags.size(), 12, 1).run(round_up(rows, 500));
  const auto remote = [&](const std::string& address) {
    Remote made{{Address::parse(address).value_or(Address())}};
    if (arguments.size() > 6 && arguments[0] != "file")
      made.tls.emplace(TlsContext::Side::client, TlsFiles{arguments[6]});
    return made;
  };
  std::deque<Peers> streams;
  while (streams.size() < std::stoul(arguments[5])) {
    streams.emplace_back(remote(arguments[1]), remote(arguments[2]), fmt::format("s{}", streams.size()),
                         tags);
  }
  if (arguments[0] == "flood") {
    flood(streams, plant.view(), std::stoul(arguments[4]));
  } else if (arguments[0] == "file") {
    const std::size_t count = std::stoul(arguments[4]);
    flood(streams, rows_in(arguments[6], tags.size(), streams[0].first_row, count).view(), count);
  } else if (arguments[0] == "stepped") {
    stepped(streams[0], plant.view(), std::stoul(arguments[4]));
  } else if (arguments[0] == "readings") {
    flood_readings(streams[0], plant.view(), std::stoul(arguments[4]));
  } else {
    paced(streams[0], plant.view(), std::stoul(arguments[4]));
  }
}

}  // namespace
}  // namespace mife

int main(int argc, char** argv) {
  if (argc < 7) return 2;
  mife::run(std::vector<std::string>(argv + 1, argv + argc));
}
