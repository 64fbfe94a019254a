#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mife {

// A filter may begin with $share/GROUP/ or $queue/, which are no part of the topics that it brings.
bool matches_filters(std::span<const std::string> filters, const std::string& topic);

// An edge node numbers all its messages in one sequence, and its birth and death hold for its devices. So a
// filter for some devices or kinds of message is widened to all that their nodes send.
std::vector<std::string> whole_node_filters(std::span<const std::string> filters);

// Whether the filters take the birth, the data or the death of this topic's node or device.
bool chooses_sparkplug_source(std::span<const std::string> filters, std::string_view topic);

}  // namespace mife
