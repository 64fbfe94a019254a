#include <fmt/format.h>

#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/text_table.h"
#include "daemon/http/http_client.h"
#include "daemon/http/json.h"
#include "proto/names.h"

namespace mife {
namespace {

std::vector<std::string> line_of(const Json& stream) {
  const Json& model = stream.at("model");
  const auto recent = [&fit = stream.at("recent")](const char* key) {
    return fit.is_null() || fit.at(key).is_null() ? "-" : fmt::format("{:.2f}", fit.at(key).get<double>());
  };
  const bool has_model = model.at("version") != 0;
  const bool has_anchor = model.at("settled").get<bool>() || model.at("frozen").get<bool>();
  return {stream.at("name"),
          stream.at("state"),
          stream.at("tags").dump(),
          stream.at("rows_in").dump(),
          stream.at("rows_published").dump(),
          has_model ? model.at("width").dump() : "-",
          has_model ? model.at("version").dump() : "-",
          recent("variance_held"),
          recent("residual"),
          has_anchor ? fmt::format("{:.2f}", model.at("drift").get<double>()) : "-",
          fmt::format("{}/{}", stream.at("buffer").at("levels").dump(),
                      stream.at("buffer").at("max_levels").dump()),
          stream.at("consumers").dump()};
}

std::string describe(const Json& findings, const std::string& subject) {
  std::string text;
  for (const Json& finding : findings)
    text += fmt::format("{}: {}\n", subject, finding.at("text").get<std::string>());
  return text;
}

std::string describe(const Json& status) {
  std::vector<std::vector<std::string>> lines{{"stream", "state", "tags", "rows in", "vectors", "width",
                                               "version", "variance", "residual", "drift", "levels",
                                               "consumers"}};
  std::string findings;
  for (const Json& stream : status.at("streams")) {
    lines.push_back(line_of(stream));
    findings += describe(stream.at("findings"), stream.at("name"));
  }
  findings += describe(status.at("findings"), "daemon");
  return (lines.size() > 1 ? text_table(lines)
                           : "There are no streams: no gateway has sent anything yet.\n") +
         (findings.empty() ? "" : "\n" + findings);
}

}  // namespace

void print_status(const StatusOptions& options) {
  Json status = Json::parse(http_request(options.from, "GET", "/api/v1/streams"));
  if (options.stream) {
    auto& streams = status.at("streams").get_ref<Json::array_t&>();
    std::erase_if(streams, [&](const Json& stream) { return stream.at("name") != *options.stream; });
    if (streams.empty())
      throw std::runtime_error("there is no stream " + in_quotes(*options.stream) +
                               ": no gateway has sent to it yet");
  }
  print(options.json ? text_of(status) + "\n" : describe(status));
}

}  // namespace mife
