#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/projection/event.h"
#include "core/projection/footprint.h"

namespace mife {

// Stands in a list of columns for a tag that the stream does not take.
inline constexpr std::uint32_t no_column = UINT32_MAX;

// A stream's definition as it will be once every event so far is applied. It matches tags by name, and
// holds the model's share of the memory budget.
class Catalogue {
 public:
  struct Match {
    std::vector<std::uint32_t> columns;  // For each name given, or `no_column`.
    NewTags added;                       // To be submitted before anything that uses them.
    std::string refusal;                 // Why some tags that were chosen got no column.
  };

  // `chosen` are names and patterns. If there are none, every tag is.
  Catalogue(StreamDefinition definition, std::vector<std::string> chosen, MemoryBudget& memory);
  ~Catalogue() { memory_.model_bytes -= reserved_bytes_; }
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;

  const StreamDefinition& definition() const { return definition_; }
  void redefine(StreamDefinition definition);
  void choose(std::vector<std::string> chosen);

  // Throws ProtocolError if the stream takes the other kind. Readings may follow rows that have times.
  void claim(StreamDefinition::Input input);
  void note(const RowBatch& rows) { definition_.take(rows); }

  bool is_chosen(const std::string& tag) const;
  Match match(std::span<const std::string> names);

  // The stream's tags that are not among these.
  std::vector<std::string> lacking_in(std::span<const std::string> names) const;
  bool has_new(std::span<const std::string> names) const;

 private:
  void reserve();

  StreamDefinition definition_;
  std::vector<std::string> chosen_;
  MemoryBudget& memory_;
  std::size_t reserved_bytes_ = 0;
  std::unordered_map<std::string, std::uint32_t> columns_;  // Also remembers tags that are not chosen.
};

}  // namespace mife
