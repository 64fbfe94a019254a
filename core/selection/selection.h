#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace mife {

// One bin of a tag: how much its rows speak for each class against all the others.
struct EvidenceBin {
  std::optional<double> from;  // Unset: the rows in which the tag is missing.
  std::vector<double> rows;    // By class.
  std::vector<double> woe;
};

struct Verdict {
  double score = 0;  // The method's own measure of the tag.
  std::string reason;
  std::vector<EvidenceBin> evidence;  // For `iv`.
};

struct Selection {
  std::vector<std::size_t> selected;  // Best first.
  std::vector<Verdict> verdicts;      // One per tag.
  std::optional<double> subset_score;
  std::vector<std::string> notes;
};

inline constexpr const char* chance_reason = "its link to the label is no more than chance would give";
inline constexpr const char* noise_note =
    "no tag is selected, because none tells more about the label than chance would. The label may be noise, "
    "or the rows too few";

}  // namespace mife
