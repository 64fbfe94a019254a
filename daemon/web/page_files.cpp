#include "daemon/web/page_files.h"

#include <algorithm>
#include <initializer_list>

namespace mife {
namespace {

struct PageFile {
  std::string_view name;
  std::string_view bytes;
};

using namespace std::string_view_literals;

// Made by daemon/CMakeLists.txt.
const std::initializer_list<PageFile> files{
#include "page_files.inc"
};

std::string type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return name.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<HttpReply> page_file(std::string_view path) {
  const auto* file = std::ranges::find(files, path == "/" ? "index.html" : path.substr(1), &PageFile::name);
  if (file == files.end()) return std::nullopt;
  return HttpReply{200, std::string(file->bytes), type_of(file->name)};
}

}  // namespace mife
