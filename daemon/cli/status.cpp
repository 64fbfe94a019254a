#include <fmt/format.h>

#include "config/values.h"
#include "core/projection/footprint.h"
#include "daemon/base/json.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/text_table.h"
#include "daemon/net/http_client.h"
#include "proto/names.h"

namespace mife {
namespace {

std::vector<std::string> line_of(const Json& stream) {
  const Json& model = stream.at("model");
  const auto recent = [&fit = stream.at("recent")](const char* key) {
    return fit.is_null() || fit.at(key).is_null() ? "-" : fmt::format("{:.2f}", fit.at(key).get<double>());
  };
  const Json monitor = stream.value("monitor", Json());
  const Json score = monitor.is_null() ? Json() : monitor.at("score");
  const bool has_model = model.at("version") != 0;
  return {stream.at("name"),
          stream.at("state"),
          stream.at("tags").dump(),
          stream.at("rows_in").dump(),
          stream.at("rows_published").dump(),
          has_model ? model.at("width").dump() : "-",
          has_model ? model.at("version").dump() : "-",
          recent("variance_held"),
          recent("residual"),
          has_model ? fmt::format("{:.2f}", model.at("drift").get<double>()) : "-",
          fmt::format("{}/{}", stream.at("buffer").at("levels").dump(),
                      stream.at("buffer").at("max_levels").dump()),
          stream.at("consumers").dump(),
          score.is_null() ? "-" : fmt::format("{:.2f}", score.get<double>())};
}

std::string describe(const Json& findings, const std::string& subject) {
  std::string text;
  for (const Json& finding : findings)
    text += fmt::format("{}: {}\n", subject, finding.at("text").get<std::string>());
  return text;
}

std::string describe_cluster(const Json& cluster) {
  std::vector<std::vector<std::string>> lines{{"daemon", "http", "memory", "budget", "streams"}};
  for (const Json& node : cluster.at("nodes")) {
    std::vector<std::string> streams;
    for (const Json& owned : cluster.at("streams")) {
      const std::string heir = owned.at("heir");
      if (owned.at("owner") == node.at("name"))
        streams.push_back(owned.at("name").get<std::string>() + (heir.empty() ? "" : "->" + heir));
    }
    lines.push_back({node.at("name"), node.at("http"), describe_bytes(node.at("cost")),
                     describe_bytes(node.at("budget")), fmt::format("{}", fmt::join(streams, " "))});
  }
  return text_table(lines);
}

// What became of each source's readings.
std::string describe_sources(const Json& stream) {
  const Json period = stream.value("period_s", Json());
  std::vector<std::vector<std::string>> lines{{"source", "readings"}};
  for (const Json& source : stream.at("sources")) {
    lines.push_back({source.at("name"), source.at("readings").dump()});
    const Json outcomes = source.value("outcomes", Json::object());
    for (const auto& [outcome, count] : outcomes.items()) {
      if (lines.size() == 2) lines[0].push_back(outcome);
      lines.back().push_back(count.dump());
    }
  }
  if (lines.size() == 1) return "";
  return fmt::format("\n{}: {}\n{}", stream.at("name").get<std::string>(),
                     period.is_null() ? "its period is not yet known"
                                      : fmt::format("a row for every {:g} s", period.get<double>()),
                     text_table(lines));
}

std::string describe_outputs(const Json& streams) {
  std::vector<std::vector<std::string>> lines{
      {"output", "stream", "state", "sent", "lag rows", "lag s", "lost rows", "rejected", "last error"}};
  for (const Json& stream : streams) {
    const Json outputs = stream.value("outputs", Json::object());
    for (const auto& [name, output] : outputs.items()) {
      lines.push_back({name, stream.at("name"), output.at("failing").get<bool>() ? "failing" : "ok",
                       output.at("sent").dump(), output.at("lag_rows").dump(),
                       fmt::format("{:.0f}", output.at("lag_s").get<double>()), output.at("lost_rows").dump(),
                       output.at("rejected").dump(), output.at("last_error")});
    }
  }
  return lines.size() > 1 ? "\n" + text_table(lines) : "";
}

std::string describe(const Json& status) {
  std::vector<std::vector<std::string>> lines{{"stream", "state", "tags", "rows in", "vectors", "width",
                                               "version", "variance", "residual", "drift", "levels",
                                               "consumers", "score"}};
  if (status.contains("cluster")) lines[0].emplace_back("owner");
  std::string findings;
  for (const Json& stream : status.at("streams")) {
    lines.push_back(line_of(stream));
    if (stream.contains("owner")) lines.back().push_back(stream.at("owner"));
    findings += describe(stream.at("findings"), stream.at("name"));
  }
  findings += describe(status.at("findings"), "daemon");
  std::string text = lines.size() > 1 ? text_table(lines) : "";
  if (status.contains("cluster")) text += (text.empty() ? "" : "\n") + describe_cluster(status.at("cluster"));
  for (const Json& stream : status.at("streams")) text += describe_sources(stream);
  text += describe_outputs(status.at("streams"));
  if (text.empty()) text = "There are no streams: no gateway has sent anything yet.\n";
  return findings.empty() ? text : text + "\n" + findings;
}

// Adds what the other daemons say of their streams and of themselves.
void gather(Json& status, Remote remote) {
  for (const Json& node : status.at("cluster").at("nodes")) {
    if (node.at("self").get<bool>()) continue;
    const std::string subject = node.at("name").get<std::string>() + ": ";
    try {
      remote.addresses = {parse_address(node.at("http").get<std::string>())};
      Json theirs = Json::parse(http_request(remote, "GET", "/api/v1/streams", {}, std::chrono::seconds(3)));
      for (Json& stream : theirs.at("streams")) status.at("streams").push_back(std::move(stream));
      for (Json& finding : theirs.at("findings")) {
        finding["text"] = subject + finding.at("text").get<std::string>();
        status.at("findings").push_back(std::move(finding));
      }
    } catch (const std::runtime_error& error) {
      status.at("findings")
          .push_back({{"code", "unreachable"}, {"level", "warning"}, {"text", subject + error.what()}});
    }
  }
  std::ranges::sort(status.at("streams").get_ref<Json::array_t&>(), {},
                    [](const Json& stream) { return stream.at("name").get<std::string>(); });
}

}  // namespace

void print_status(const StatusOptions& options) {
  Json status = Json::parse(http_request(options.from, "GET", "/api/v1/streams"));
  if (status.contains("cluster")) gather(status, options.from);
  if (options.stream) {
    auto& streams = status.at("streams").get_ref<Json::array_t&>();
    std::erase_if(streams, [&](const Json& stream) { return stream.at("name") != *options.stream; });
    if (streams.empty())
      throw std::runtime_error("there is no stream " + in_quotes(*options.stream) + " being served");
  }
  print(options.json ? text_of(status) + "\n" : describe(status));
}

}  // namespace mife
