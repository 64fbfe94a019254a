#include "daemon/cli/command_line.h"

#include <google/protobuf/stubs/logging.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <limits>

#include "config/model_options.h"
#include "config/settings.h"
#include "config/values.h"
#include "config/whole_file.h"
#include "core/mi/tag_bins.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/moment.h"
#include "daemon/cli/terminal.h"
#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

using Text = const std::string&;

constexpr std::uint64_t any_count = std::numeric_limits<std::int64_t>::max();

// Flags are read by the rules of the settings file, and refused in the same words.
CLI::Option* add_value(CLI::App& command, Text flag, Text kind, std::string_view help,
                       const std::function<void(Text)>& set) {
  const auto checked = [flag, set](Text text) {
    try {
      set(text);
    } catch (const BadValue& rule) {
      throw CLI::ValidationError(flag, fmt::format("must be {}, not {}", rule.what(), in_quotes(text)));
    }
  };
  return command.add_option_function<std::string>(flag, checked, std::string(help))->type_name(kind);
}

template <class Count>
void add_count(CLI::App& command, Text flag, std::string_view help, Count& count, std::uint64_t least,
               std::uint64_t most) {
  add_value(command, flag, "N", help,
            [&count, least, most](Text text) { count = parse_count(text, least, most); });
}

template <class Count>
void add_threads(CLI::App& command, Count& threads) {
  add_count(command, "--threads", "Threads that compute (all cores). Results do not depend on it", threads, 1,
            max_threads);
}

// `check` runs once all flags are read, as a command can have only one such callback.
void add_remote(CLI::App& command, Text flag, Remote& remote, const std::function<void()>& check = [] {}) {
  add_value(command, flag, "HOST:PORT",
            fmt::format("The daemon ({}), or several of a cluster with commas", remote.addresses[0].text()),
            [&remote](Text text) { remote.addresses = parse_addresses(text); });
  struct Given {
    std::string token_file;
    TlsFiles files;
    bool tls = false;
  };
  const auto given = std::make_shared<Given>();
  const auto add_file = [&command](Text name, auto& path, Text variable, Text help) {
    command.add_option(name, path, help)->type_name("FILE")->envname(variable)->group("Access");
  };
  add_file("--token-file", given->token_file, "MIFE_TOKEN_FILE", "Its first line is the token");
  command.add_flag("--tls", given->tls, "Use TLS, and trust the system's authorities")
      ->envname("MIFE_TLS")
      ->group("Access");
  add_file("--ca", given->files.ca, "MIFE_CA", "Use TLS, and trust this authority");
  add_file("--certificate", given->files.certificate, "MIFE_CERTIFICATE",
           "Use TLS, and show this certificate");
  add_file("--key", given->files.key, "MIFE_KEY", "The certificate's key");
  command.parse_complete_callback([&remote, given, check] {
    check();
    if (!given->token_file.empty()) remote.token = read_secret(given->token_file);
    if (given->tls || given->files != TlsFiles()) remote.tls.emplace(TlsContext::Side::client, given->files);
  });
}

void add_retry(CLI::App& command, std::string_view help, std::chrono::nanoseconds& retry) {
  add_value(command, "--retry", "TIME", help, [&retry](Text text) { retry = parse_duration(text, {}); });
}

CLI::Option* add_table(CLI::App& command, TableOptions& table) {
  add_value(command, "--label", "COLUMN", "A column that is not a tag, by name or number",
            [&table](Text text) { table.label = text; });
  command.add_option("--tags", table.tags, "Only these columns, by name or pattern")
      ->type_name("A,B,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_value(
      command, "--separator", "MARK", "One of , ; | tab space (found from the file)", [&table](Text text) {
        table.separator =
            std::array{',', ';', '|', '\t', aligned}.at(parse_choice(text, {",", ";", "|", "tab", "space"}));
      });
  add_value(command, "--decimal", "MARK", "A point or a comma (found from the file)",
            [&table](Text text) { table.decimal_mark = parse_choice(text, {".", ","}) == 0 ? '.' : ','; });
  add_value(command, "--dates", "ORDER", "day-first or month-first (found from the file)",
            [&table](Text text) {
              table.date_order = static_cast<DateOrder>(parse_choice(text, {"day-first", "month-first"}));
            });
  add_value(command, "--form", "FORM", "wide, or long for one reading to a line (found from the file)",
            [&table](Text text) {
              table.form = static_cast<TableOptions::Form>(parse_choice(text, {"wide", "long"}));
            });
  add_value(command, "--period", "TIME",
            "The time between the rows made from the long form (found from the file)",
            [&table](Text text) { table.assembly.period = parse_period(text); });
  command
      .add_option("--missing", table.missing, "A number or word that stands for no value. May be repeated")
      ->type_name("MARK")
      ->allow_extra_args(false);
  command
      .add_option("--encoding", table.encoding, "Such as windows-1252 (UTF-8, or as a byte order mark says)")
      ->type_name("NAME");
  return command.add_option("file", table.path, "A table of readings, or - for standard input")
      ->type_name("");
}

void add_file_or_stream(CLI::App& command, FileOrStream& input) {
  CLI::Option* file = add_table(command, input.table);
  command.add_option("--stream", input.stream, "In place of a file: a running stream's history sample")
      ->type_name("NAME")
      ->excludes(file)
      ->excludes("--tags");
  add_remote(command, "--from,--http", input.from, [&input] {
    if (input.table.path.empty() && !input.stream) throw CLI::RequiredError("A file or --stream");
  });
}

void add_stream(CLI::App& command, StreamOptions& options) {
  command.add_option("--stream", options.stream, "The stream")->type_name("NAME")->required();
  add_remote(command, "--from,--http", options.from);
}

// Adds a command that runs on options of its own.
template <class Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, Text name, Text help, void (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  return {*app.add_subcommand(name, help)->final_callback([options, run] { run(*options); }), *options};
}

void add_serve(CLI::App& app) {
  const auto [command, options] = add_command(app, "serve", "Run the daemon", serve);
  command.add_option("--config", options.config, "The settings file. None is needed")->type_name("FILE");
  command.add_option("--relearn", options.relearn, "Start this stored stream anew, in a new epoch")
      ->type_name("STREAM");
  command.add_flag("--check", options.check, "Only check the settings");
  add_threads(command, options.threads);
}

void add_send(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "send", "Play a file as a gateway would, then flush", send);
  add_table(command, options.table)->required();
  command.add_option("--stream", options.stream, "The stream to send to")->type_name("NAME")->required();
  add_remote(command, "--to", options.to);
  add_retry(command, "How long to wait for a daemon that went away (10min)", options.retry);
  add_value(command, "--rate", "ROWS_PER_S", "The pace (as fast as the daemon takes them)",
            [&rate = options.rows_per_s](Text text) { rate = parse_positive(text, 1e9); });
  add_count(command, "--batch", "Rows per request (what suits the pace)", options.batch_rows, 1, any_count);
  command.add_flag("--normal", options.is_normal,
                   "The file is normal running, so settle the stream on it and watch from there");
}

void add_tail(CLI::App& app) {
  const auto [command, options] = add_command(app, "tail", "Print a stream's vectors as CSV", tail);
  command.add_option("--stream", options.stream, "The stream to read")->type_name("NAME")->required();
  add_remote(command, "--from", options.from);
  add_retry(command, "How long to wait for a daemon that went away (a year)", options.retry);
  add_count(command, "--start", "The first row, from 0 (only new rows)", options.start, 0, any_count);
  add_count(command, "--count", "Stop after this many rows", options.count, 0, any_count);
  add_value(command, "--since", "TIME",
            "Start at this date (UTC), or this long ago, as 2024-03-01T08:00 or 2h",
            [&since = options.since_ns](Text text) { since = parse_moment(text); });
  add_value(command, "--until", "TIME|now", "Stop before this time, or with now after the rows so far",
            [&wanted = options](Text text) {
              wanted.until_now = text == "now";
              if (!wanted.until_now) wanted.until_ns = parse_moment(text);
            });
  command.add_flag("--scores", options.scores, "Add the columns score and alarm");
}

CLI::Option* add_patterns(CLI::App& command, Text flag, std::vector<std::string>& patterns, Text help) {
  return command.add_option(flag, patterns, help + ", by name or pattern")
      ->type_name("A,B,...")
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::Option* add_counters(CLI::App& command, std::vector<std::string>& counters) {
  return add_patterns(command, "--counters", counters, "Totalisers to take by their rate");
}

void add_watch(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "watch", "Print each row's score, alarm and tag most to blame, as CSV", watch_file);
  add_table(command, options.table)->required();
  command
      .add_option("--model", options.saved_model,
                  "Start with a saved model's monitor (learn as the daemon would)")
      ->type_name("FILE")
      ->excludes(add_counters(command, options.counters));
  CLI::Option* lists =
      command.add_flag("--alarms", options.lists_alarms, "Print the alarms instead of the rows");
  command.add_flag("--json", options.json, "Print JSON")->needs(lists);
  add_value(command, "--sensitivity", "NUMBER", "Scores are multiplied by it (1)",
            [&alarms = options.alarms](Text text) { alarms.sensitivity = parse_sensitivity(text); });
  add_patterns(command, "--ignore", options.alarms.ignore, "Tags not to watch");
  add_threads(command, options.threads);
}

void add_alarms(CLI::App& app) {
  const auto [command, options] = add_command(app, "alarms", "List a stream's alarms", print_alarms);
  add_stream(command, options);
  CLI::Option* since = add_value(
      command, "--since", "TIME", "Leave out those that ended before this date (UTC), or this long ago",
      [&since_ns = options.since_ns](Text text) { since_ns = parse_moment(text); });
  CLI::Option* follow =
      command.add_flag("--follow", options.follows, "Go on to print each as it is raised and as it ends");
  add_value(command, "--normal", "ID", "Say that this alarm was normal running, so that it is learned",
            [&id = options.normal](Text text) { id = parse_count(text, 0, any_count); })
      ->excludes(since)
      ->excludes(follow);
  command.add_flag("--json", options.json, "Print JSON");
}

void add_reduce(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "reduce", "Learn a whole file, then print its vectors as CSV", reduce);
  add_table(command, options.table)->required();
  add_counters(command, options.counters);
  command.add_flag("--as-live", options.as_live, "Print what the daemon would publish for this file");
  command.add_option("--save-model", options.save_model, "Also save the final model")->type_name("FILE");
  add_patterns(command, "--ignore", options.model.alarms.ignore, "Tags that the saved monitor does not watch")
      ->needs("--save-model");
  CLI::Option* saved =
      command.add_option("--model", options.saved_model, "Project with a saved model, and learn nothing")
          ->type_name("FILE")
          ->excludes("--save-model")
          ->excludes("--as-live")
          ->excludes("--counters");
  for (const ModelOption& option : model_options()) {
    std::string flag = fmt::format("--{}", option.key);
    std::ranges::replace(flag, '_', '-');
    add_value(command, flag, "VALUE", option.help, [&option, &model = options.model](Text text) {
      option.set(model, text);
    })->excludes(saved);
  }
  add_threads(command, options.threads);
}

void add_mi(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "mi", "Print the mutual information of all pairs of tags, in bits", print_mi);
  add_table(command, options.table)->required();
  add_count(command, "--pairs", "Print only this many pairs, strongest first", options.pairs, 1, any_count);
  command.add_option("--tag", options.tag, "Print only this tag's strongest partners (10, or --pairs)")
      ->type_name("NAME");
  add_count(command, "--bins", "Equal-frequency bins per tag (8)", options.bins, min_bins, max_bins);
  add_threads(command, options.threads);
}

void add_dimension(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "dimension", "Estimate the intrinsic dimension", print_dimension);
  add_file_or_stream(command, options.input);
  add_value(command, "--method", "NAME", "adlpca (default) or lpca", [&method = options.method](Text text) {
    method = static_cast<DimensionMethod>(parse_choice(text, {"adlpca", "lpca"}));
  });
  command.add_flag("--json", options.json, "Print JSON");
  add_threads(command, options.threads);
}

void add_select(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "select", "Choose the tags that tell most about a label", select_tags);
  add_file_or_stream(command, options.input);
  add_value(command, "--method", "NAME", "mrmr (default), eva, redundancy or iv",
            [&method = options.method](Text text) {
              parse_choice(text, {"redundancy", "iv", "eva", "mrmr"});
              method = text;
            });
  add_count(command, "--count", "The most tags to select (10 for mrmr and eva)", options.count, 1, max_tags);
  command.add_option("--subset", options.subset, "eva: score these tags")
      ->type_name("A,B,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes("--count");
  add_value(command, "--relevance", "BITS", "redundancy: keep tags with more on the label (0.1)",
            [&bits = options.relevance](Text text) { bits = parse_positive(text, 8); });
  add_value(command, "--tolerance", "BITS", "redundancy: drop a tag that adds no more (0.01)",
            [&bits = options.tolerance](Text text) { bits = parse_positive(text, 8); });
  add_count(command, "--bins", "Equal-frequency bins per tag (8)", options.bins, min_bins, max_bins);
  add_value(command, "--max-delay", "ROWS|TIME", "Also try each tag up to this much earlier, as 20 or 15min",
            [&delay = options.max_delay](Text text) {
              try {
                if (text.find_first_not_of("0123456789") == std::string::npos) {
                  delay = std::size_t{parse_count(text, 0, any_count)};
                } else {
                  delay = parse_duration(text, {});
                }
              } catch (const BadValue& rule) {
                throw BadValue(fmt::format("a number of rows, or {}", rule.what()));
              }
            });
  command.add_flag("--all", options.all, "List every tag, and not only the first 15");
  command.add_flag("--woe", options.woe, "iv: also print each tag's weights of evidence");
  command.add_flag("--json", options.json, "Print JSON");
  command.add_flag("--yaml", options.yaml, "Print only the tags: line for a stream's settings")
      ->excludes("--json");
  add_threads(command, options.threads);
}

void add_inspect(CLI::App& app) {
  const auto [command, options] = add_command(app, "inspect", "Say how a file is read", inspect);
  add_table(command, options.table)->required();
  command.add_flag("--json", options.json, "Print JSON");
  add_threads(command, options.threads);
}

void add_late(CLI::App& app) {
  const auto [command, options] = add_command(
      app, "late", "Print the readings that came too late, or with a wrong clock, as CSV", print_late);
  add_stream(command, options);
}

void add_status(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "status", "Say what each stream is doing, and why", print_status);
  command.add_option("--stream", options.stream, "Only this stream")->type_name("NAME");
  add_remote(command, "--from,--http", options.from);
  command.add_flag("--json", options.json, "Print JSON");
}

void add_model(CLI::App& app) {
  CLI::App& model = *app.add_subcommand("model", "See and choose the model that a stream publishes with");
  model.require_subcommand(1);
  const auto add = [&model](Text verb, Text help, void (*run)(const ModelOptions&) = command_model) {
    const auto added = add_command(model, verb, help, run);
    added.second.verb = verb;
    add_stream(added.first, added.second);
    if (run != export_model) added.first.add_flag("--json", added.second.json, "Print JSON");
    return added;
  };
  add("list", "List the versions that are kept", list_models);
  const auto [exporting, to] = add("export", "Save a version as a file", export_model);
  exporting.add_option("file", to.target, "Where to, or - for standard output")->required()->type_name("");
  add_count(exporting, "--version", "The version (the one in use)", to.version, 1, any_count);
  add("freeze", "Keep publishing with the version in use");
  add("thaw", "Follow the data again, on axes aligned to the frozen ones");
  const auto [using_one, of] = add("use", "Freeze on an earlier version, or on a saved model");
  using_one.add_option("model", of.target, "A version's number, or a file")->required()->type_name("");
  add("accept", "Publish the learned model, as a new epoch");
  add("reset", "Forget all that was learned, and begin a new epoch");
}

void add_demo(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "demo", "Play a file or a simulated plant through a daemon, with a burst", demo);
  add_table(command, options.table);
  command.add_flag("--stay,!--no-stay", options.stays,
                   "Afterwards, keep playing for the status page until Ctrl-C (on a terminal)");
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("mife"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$ %v");
  google::protobuf::SetLogHandler(nullptr);  // A peer could fill the log with its parser's complaints.

  CLI::App app("mife turns many sensor readings into short vectors, by mutual-information PCA.", "mife");
  app.set_version_flag("--version", "mife " MIFE_VERSION);
  app.require_subcommand(0, 1);
  for (const auto add : {add_serve, add_send, add_tail, add_status, add_alarms, add_model, add_reduce,
                         add_watch, add_mi, add_dimension, add_select, add_inspect, add_late, add_demo})
    add(app);
  try {
    app.parse(argc, argv);
    if (!app.get_subcommands().empty()) return 0;
    std::cerr << app.help();
    return 2;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    tell(error.what());
    return 1;
  }
}

}  // namespace mife
