// Times the core on rows of raw doubles, and prints the seconds that each window took.
//
//     mife_bench window|mi FILE TAGS [SETTING=VALUE ...]
#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "config/model_options.h"
#include "core/mi/pair_tables.h"
#include "core/projection/pipeline.h"

namespace mife {
namespace {

ModelSettings settings_from(std::span<const std::string> assignments) {
  ModelSettings settings;
  for (const ModelOption& option : model_options()) {
    for (const std::string& text : assignments) {
      if (text.starts_with(std::string(option.key) + "="))
        option.set(settings, text.substr(option.key.size() + 1));
    }
  }
  return settings;
}

void time_windows(const std::string& path, std::size_t tags, std::size_t rows,
                  const std::function<void(const Event&)>& work) {
  std::ifstream file(path, std::ios::binary);
  Event window = RowBatch{.tags = tags, .values = std::vector<double>(rows * tags)};
  const auto bytes = std::as_writable_bytes(std::span(std::get<RowBatch>(window).values));
  while (file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()))) {
    const auto start = std::chrono::steady_clock::now();
    work(window);
    fmt::print("{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
}

void run(std::span<const std::string> arguments) {
  const std::size_t tags = std::stoul(arguments[2]);
  const ModelSettings settings = settings_from(arguments.subspan(3));
  if (arguments[0] == "window") {
    Pipeline pipeline(tags, settings);
    time_windows(arguments[1], tags, settings.window,
                 [&](const Event& window) { pipeline.apply(window, [](VectorBatch&&) {}); });
    return;
  }
  // The peer is handed bin numbers, and is not timed for making them. Here, coding the rows is timed.
  PairTables tables(tags, settings.bins, Measure::bits);
  std::unique_ptr<Binning> binning;
  time_windows(arguments[1], tags, settings.window, [&](const Event& window) {
    const RowsView rows = std::get<RowBatch>(window).view();
    if (!binning) binning = std::make_unique<Binning>(Binning::fit(rows, settings.bins));
    tables.add(binning->encode(rows), 0);
  });
}

}  // namespace
}  // namespace mife

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  mife::run(std::vector<std::string>(argv + 1, argv + argc));
}
