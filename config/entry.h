// yaml-cpp lets unknown and duplicate keys pass, and reads 010 as 8. This layer does neither.
#pragma once

#include <yaml-cpp/yaml.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mife {

// One key of a YAML mapping, with its value and its place. Its functions throw SettingsError.
class Entry {
 public:
  struct Rule {
    std::string_view key;
    std::function<void(const Entry&)> read;
  };

  Entry(std::string file, const YAML::Node& document) : file_(std::move(file)), value_(document) {}

  const std::string& key() const { return key_; }
  bool is_text() const { return value_.IsScalar(); }
  std::string text() const;
  enum class Empty : std::uint8_t { refused, allowed };
  std::vector<std::string> texts(Empty empty = Empty::refused) const;  // One text is a list of one.

  std::filesystem::path path() const;  // Relative to the settings file.
  std::string secret() const;          // In the file that this names.

  // The entries of a mapping, in the file's order. An empty value is an empty mapping.
  std::vector<Entry> entries() const;

  // Reads a mapping, in the order of the rules. A rule may throw BadValue, or an error of a file that it
  // reads.
  void read(const std::vector<Rule>& rules) const;

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  std::string file_;
  int line_ = 1;
  std::string key_;
  std::string path_;
  YAML::Node value_;
};

}  // namespace mife
