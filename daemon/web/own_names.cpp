#include "daemon/web/own_names.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <fstream>
#include <set>
#include <sstream>

#include "proto/address.h"

namespace mife {
namespace {

// The name with its domain comes from /etc/hosts, since a resolver could block the network thread.
std::set<std::string> read_own_names() {
  std::array<char, HOST_NAME_MAX + 1> buffer{};
  gethostname(buffer.data(), HOST_NAME_MAX);
  const std::string own = absl::AsciiStrToLower(buffer.data());
  const std::string first_label = own.substr(0, own.find('.'));
  std::set<std::string> names{"localhost", own, first_label};
  std::ifstream hosts("/etc/hosts");
  for (std::string line; std::getline(hosts, line);) {
    std::istringstream words(absl::AsciiStrToLower(line.substr(0, line.find('#'))));
    for (std::string word; words >> word;) {
      if (word.starts_with(first_label + ".")) names.insert(word);
    }
  }
  names.erase("");
  return names;
}

}  // namespace

bool names_this_machine(const std::string& host_header) {
  const auto address = Address::parse(host_header);
  std::string host = address ? address->host : Address::parse(host_header + ":80").value_or(Address{}).host;
  in6_addr numeric{};
  if (inet_pton(AF_INET, host.c_str(), &numeric) == 1 || inet_pton(AF_INET6, host.c_str(), &numeric) == 1)
    return true;
  static const std::set<std::string> own_names = read_own_names();
  if (host.ends_with('.')) host.pop_back();
  return own_names.contains(absl::AsciiStrToLower(host));
}

}  // namespace mife
