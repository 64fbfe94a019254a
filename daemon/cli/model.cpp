#include <fmt/format.h>

#include "config/model_file.h"
#include "config/whole_file.h"
#include "daemon/base/json.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/text_table.h"
#include "daemon/net/http_client.h"
#include "proto/names.h"

namespace mife {
namespace {

std::string ask(const ModelOptions& options, std::string_view method, const std::string& path,
                const std::string& body = {}) {
  check_stream_name(options.stream);
  return http_request(options.from, method, "/api/v1/streams/" + options.stream + path, body);
}

std::string describe_models(const Json& now, const std::string& stream) {
  if (now.at("version") == 0) return fmt::format("stream {} is warming up, and has no model\n", stream);
  return fmt::format(
      "stream {} {} version {}{}\n", stream, now.at("frozen").get<bool>() ? "is frozen on" : "is at",
      now.at("version").dump(),
      now.at("drifted").get<bool>() ? ", and has drifted from it. `mife model accept` takes the change" : "");
}

}  // namespace

void list_models(const ModelOptions& options) {
  const std::string answer = ask(options, "GET", "/models");
  if (options.json) return print(answer);
  const Json now = Json::parse(answer);
  std::vector<std::vector<std::string>> lines{{"version", "epoch", "from row", "tags", "width", ""}};
  for (const Json& version : now.at("versions")) {
    const char* kept = version.at("pinned").get<bool>() ? "pinned" : "";
    lines.push_back({version.at("version").dump(), version.at("epoch"), version.at("first_row").dump(),
                     version.at("tags").dump(), version.at("width").dump(),
                     version.at("version") == now.at("version") ? "in use" : kept});
  }
  print((lines.size() > 1 ? text_table(lines) + "\n" : "") + describe_models(now, options.stream));
}

void export_model(const ModelOptions& options) {
  const std::string file = ask(options, "GET", fmt::format("/model?version={}", options.version));
  if (options.target == "-") return print(file);
  write_whole_file(options.target, file);
}

void command_model(const ModelOptions& options) {
  std::string path = "/model/" + options.verb;
  std::string body;
  if (options.verb == "use" && options.target.find_first_not_of("0123456789") == std::string::npos) {
    path += "?version=" + options.target;
  } else if (options.verb == "use") {
    body = encode_model(load_model(options.target));
  }
  const Json before = Json::parse(ask(options, "GET", "/models"));
  const Json now = Json::parse(ask(options, "POST", path, body));
  if (now.at("epoch") != before.at("epoch"))
    tell(fmt::format("a new epoch starts at row {}: its vectors are not comparable with earlier ones",
                     now.at("next_row").dump()));
  print(options.json ? text_of(now) + "\n" : describe_models(now, options.stream));
}

}  // namespace mife
