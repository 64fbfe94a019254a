// Times the core on rows of raw doubles, and prints the seconds that each window took.
//
//     mife_bench window|recompute|mi|mrmr FILE TAGS [SETTING=VALUE ...]
#include <fmt/core.h>

#include <chrono>
#include <fstream>
#include <map>

#include "config/model_options.h"
#include "core/mi/all_pairs.h"
#include "core/projection/pipeline.h"
#include "core/selection/greedy.h"
#include "daemon/base/worker_pool.h"

namespace mife {
namespace {

struct Job {
  std::string path;
  std::size_t tags;
  ModelSettings settings;
  std::size_t threads = 1;

  // `prepare` is not timed.
  void time_windows(const std::function<void(const Event&)>& work,
                    const std::function<void(RowsView)>& prepare = {}) const {
    std::ifstream file(path, std::ios::binary);
    Event window = RowBatch{.tags = tags, .values = std::vector<double>(settings.window * tags)};
    const auto bytes = std::as_writable_bytes(std::span(std::get<RowBatch>(window).values));
    while (file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()))) {
      if (prepare) prepare(std::get<RowBatch>(window).view());
      const auto start = std::chrono::steady_clock::now();
      work(window);
      fmt::print("{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
};

void learn_and_project(const Job& job) {
  const WorkerPool workers(job.threads);
  Pipeline pipeline({.columns = std::vector<std::string>(job.tags), .settings = job.settings}, workers);
  job.time_windows([&](const Event& window) { pipeline.apply(window, [](VectorBatch&&) {}); });
}

// What a batch method must do to stay current: learn all the rows so far, at every window.
void recompute(const Job& job) {
  RowBatch all{.tags = job.tags};
  job.time_windows(
      [&](const Event& window) {
        Learner learner(job.settings, serial, Learner::Input::whole_file);
        learner.learn(all.view());
        learner.model(learner.choose_axes()).project(std::get<RowBatch>(window).view());
      },
      [&](RowsView rows) { all.append(rows.values); });
}

// The peer is handed bin numbers, and is not timed for making them. Here, coding the rows is timed.
void all_pairs_mi(const Job& job) {
  AllPairs pairs{Measure::bits};
  std::unique_ptr<Binning> binning;
  job.time_windows(
      [&](const Event& window) { pairs.find(binning->encode(std::get<RowBatch>(window).view())); },
      [&](RowsView rows) {
        if (!binning) binning = std::make_unique<Binning>(Binning::fit(rows, job.settings.bins));
      });
}

// The rows hold bin numbers, with the class last. One window is the whole table.
void choose_20_by_mrmr(const Job& job) {
  CodedTable table(job.tags - 1, job.settings.bins, job.settings.bins, serial);
  job.time_windows([&](const Event&) { select_by_mrmr(table, 20); },
                   [&](RowsView rows) {
                     BinnedRows binned(rows.size(), table.tags(), job.settings.bins);
                     std::vector<std::uint8_t> classes;
                     for (std::size_t row = 0; row < rows.size(); ++row) {
                       for (std::size_t tag = 0; tag < table.tags(); ++tag)
                         binned.at(row, tag) = static_cast<std::uint8_t>(rows.at(row, tag));
                       classes.push_back(static_cast<std::uint8_t>(rows.row(row).back()));
                     }
                     table.append(binned, classes);
                   });
}

void run(std::span<const std::string> arguments) {
  Job job{arguments[1], std::stoul(arguments[2])};
  for (const ModelOption& option : model_options()) {
    for (const std::string& text : arguments.subspan(3)) {
      if (text.starts_with(std::string(option.key) + "="))
        option.set(job.settings, text.substr(option.key.size() + 1));
    }
  }
  job.settings.alarms.is_on = std::ranges::count(arguments, "alarms=false") == 0;
  job.threads += std::ranges::count(arguments, "threads=2");
  const std::map<std::string, void (*)(const Job&)> works{{"window", learn_and_project},
                                                          {"recompute", recompute},
                                                          {"mi", all_pairs_mi},
                                                          {"mrmr", choose_20_by_mrmr}};
  works.at(arguments[0])(job);
}

}  // namespace
}  // namespace mife

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  mife::run(std::vector<std::string>(argv + 1, argv + argc));
}
