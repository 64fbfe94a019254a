#include <fmt/core.h>

#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/net/http_client.h"
#include "proto/names.h"

namespace mife {

void print_late(const StreamOptions& options) {
  check_stream_name(options.stream);
  for (std::string position;;) {
    const std::string page = http_request(
        options.from, "GET", fmt::format("/api/v1/streams/{}/late?from={}", options.stream, position));
    if (position.empty()) print("time,tag,value,source,reason\n");
    const std::size_t lines = page.find('\n') + 1;
    if (lines == page.size()) return;
    print(std::string_view(page).substr(lines));
    position = page.substr(0, lines - 1);
  }
}

}  // namespace mife
