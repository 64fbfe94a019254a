// Each command throws if it fails. Results go to standard output, and all else to standard error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "config/machine.h"
#include "core/dimension/dimension_method.h"
#include "core/methods/model_settings.h"
#include "daemon/table/table_options.h"
#include "proto/client/patience.h"

namespace mife {

struct ServeOptions {
  std::optional<std::string> config;
  std::optional<std::size_t> threads;
  std::vector<std::string> relearn;
  bool check = false;
};
void serve(const ServeOptions& options);

struct SendOptions {
  TableOptions table;
  std::string stream;
  Remote to{{Address{.port = default_ingest_port}}};
  std::optional<double> rows_per_s;
  std::optional<std::size_t> batch_rows;
  bool is_normal = false;
  std::chrono::nanoseconds retry = std::chrono::minutes(10);
};
void send(const SendOptions& options);

struct TailOptions {
  std::string stream;
  Remote from{{Address{.port = default_publish_port}}};
  std::optional<std::uint64_t> start;
  std::optional<std::uint64_t> count;
  std::optional<std::int64_t> since_ns;
  std::optional<std::int64_t> until_ns;
  bool until_now = false;  // The rows so far, whatever their times.
  bool scores = false;
  std::chrono::nanoseconds retry = Patience().later;
};
void tail(const TailOptions& options);

struct ReduceOptions {
  TableOptions table;
  ModelSettings model;
  std::vector<std::string> counters;
  bool as_live = false;
  std::optional<std::string> saved_model;
  std::optional<std::string> save_model;
  std::size_t threads = available_cores();
};
void reduce(const ReduceOptions& options);

struct WatchOptions {
  TableOptions table;
  AlarmSettings alarms;
  std::vector<std::string> counters;
  std::optional<std::string> saved_model;
  bool lists_alarms = false;
  bool json = false;
  std::size_t threads = available_cores();
};
void watch_file(const WatchOptions& options);

struct MiOptions {
  TableOptions table;
  std::optional<std::size_t> pairs;
  std::optional<std::string> tag;
  std::size_t bins = ModelSettings().bins;
  std::size_t threads = available_cores();
};
void print_mi(const MiOptions& options);

struct FileOrStream {
  TableOptions table;
  std::optional<std::string> stream;
  Remote from{{Address{.port = default_http_port}}};
};

struct DimensionOptions {
  FileOrStream input;
  DimensionMethod method = DimensionMethod::adlpca;
  bool json = false;
  std::size_t threads = available_cores();
};
void print_dimension(const DimensionOptions& options);

struct SelectOptions {
  FileOrStream input;
  std::string method = "mrmr";
  std::optional<std::size_t> count;
  std::vector<std::string> subset;
  std::size_t bins = ModelSettings().bins;
  std::optional<std::variant<std::size_t, std::chrono::nanoseconds>> max_delay;  // Rows, or a duration.
  double relevance = 0.1;
  double tolerance = 0.01;
  bool json = false;
  bool yaml = false;
  bool woe = false;
  bool all = false;
  std::size_t threads = available_cores();
};
void select_tags(const SelectOptions& options);

struct InspectOptions {
  TableOptions table;
  bool json = false;
  std::size_t threads = available_cores();
};
void inspect(const InspectOptions& options);

struct StreamOptions {
  std::string stream;
  Remote from{{Address{.port = default_http_port}}};
};
void print_late(const StreamOptions& options);

struct AlarmsOptions : StreamOptions {
  std::optional<std::int64_t> since_ns;
  std::optional<std::uint64_t> normal;
  bool follows = false;
  bool json = false;
};
void print_alarms(const AlarmsOptions& options);

struct StatusOptions {
  std::optional<std::string> stream;
  Remote from{{Address{.port = default_http_port}}};
  bool json = false;
};
void print_status(const StatusOptions& options);

struct ModelOptions : StreamOptions {
  std::string verb;
  std::string target;  // A file, or for `use` a version.
  std::uint64_t version = 0;
  bool json = false;
};
void list_models(const ModelOptions& options);
void export_model(const ModelOptions& options);
void command_model(const ModelOptions& options);

struct DemoOptions {
  TableOptions table;         // With no path, a simulated plant.
  std::optional<bool> stays;  // Unset: if it prints to a terminal.
};
void demo(const DemoOptions& options);

}  // namespace mife
