#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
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
inline constexpr const char* spurious_reason = "it is slow, and would follow so slow a label by chance";
inline constexpr const char* spurious_note =
    "no tag is selected, because these slow tags would follow so slow a label by chance. Give a longer "
    "history";

// Why no tag is selected, if none passes the tests against chance.
inline const char* note_on_chance(const std::vector<bool>& is_spurious) {
  return std::ranges::any_of(is_spurious, std::identity()) ? spurious_note : noise_note;
}

}  // namespace mife
