#include "config/entry.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "config/settings.h"
#include "config/values.h"
#include "config/whole_file.h"
#include "proto/names.h"
#include "proto/tls.h"

namespace mife {

std::string Entry::text() const {
  if (value_.IsNull()) fail("has no value");
  if (!value_.IsScalar()) fail("must be a single value, not a list or a mapping");
  return value_.Scalar();
}

std::vector<std::string> Entry::texts(Empty empty) const {
  if (value_.IsScalar() && !value_.Scalar().empty()) return {value_.Scalar()};
  if (!value_.IsSequence() || (value_.size() == 0 && empty == Empty::refused))
    fail("must be a list that is not empty, such as [TI101, FI102]");
  std::vector<std::string> texts;
  std::set<std::string> seen;
  for (const YAML::Node& item : value_) {
    if (!item.IsScalar() || item.Scalar().empty())
      fail("must be a list of names. Quote any that YAML would read as something else");
    if (!seen.insert(item.Scalar()).second) fail(fmt::format("lists {} twice", in_quotes(item.Scalar())));
    texts.push_back(item.Scalar());
  }
  return texts;
}

std::filesystem::path Entry::path() const {
  return std::filesystem::path(file_).parent_path() / text();
}

// The path is not quoted, since the secret itself may have been put in its place.
std::string Entry::secret() const {
  try {
    return read_secret(path());
  } catch (const FileError& problem) {
    fail("the file that it names" + std::string(problem.what()).substr(path().string().size() + 1));
  }
}

std::vector<Entry> Entry::entries() const {
  std::vector<Entry> entries;
  if (value_.IsNull()) return entries;
  if (!value_.IsMap()) fail("must be a mapping of keys to values");
  std::map<std::string, int> first_lines;
  for (const auto& pair : value_) {
    Entry& entry = entries.emplace_back(file_, pair.second);
    entry.line_ = pair.first.Mark().line + 1;
    entry.key_ = pair.first.Scalar();
    entry.path_ = path_.empty() ? entry.key_ : path_ + "." + entry.key_;
    const auto [first, is_new] = first_lines.emplace(entry.key_, entry.line_);
    if (!is_new) entry.fail(fmt::format("duplicate key. It is already set on line {}", first->second));
  }
  return entries;
}

void Entry::read(const std::vector<Rule>& rules) const {
  const std::vector<Entry> given = entries();
  std::vector<std::string_view> keys(rules.size());
  std::ranges::transform(rules, keys.begin(), &Rule::key);
  for (const Entry& entry : given) {
    if (std::ranges::find(keys, entry.key_) == keys.end()) {
      entry.fail(fmt::format("unknown key. The keys here are: {}", fmt::join(keys, ", ")));
    }
  }
  for (const Rule& rule : rules) {
    const auto entry = std::ranges::find(given, rule.key, &Entry::key_);
    if (entry == given.end()) continue;
    try {
      rule.read(*entry);
    } catch (const BadValue& broken) {
      const bool may_hold_password = entry->text().find('@') != std::string::npos;
      entry->fail(fmt::format("must be {}{}", broken.what(),
                              may_hold_password ? "" : ", not " + in_quotes(entry->text())));
    } catch (const FileError& problem) {
      entry->fail(problem.what());
    } catch (const TlsError& problem) {
      entry->fail(problem.what());
    }
  }
}

void Entry::fail(std::string_view problem) const {
  throw SettingsError(
      fmt::format("{}:{}: {}: {}", file_, line_, path_.empty() ? "the file" : path_, problem));
}

}  // namespace mife
