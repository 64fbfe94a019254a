#pragma once

#include <functional>
#include <string_view>

namespace mife {

// For warnings that a peer can cause at will: at most 20 lines a minute, and then a count of the rest.
void warn_throttled(std::string_view message);

// For one of many jobs, or one round of a job that must go on: what it throws is logged, and costs nothing
// else.
void attempt(std::string_view name, const std::function<void()>& job);

}  // namespace mife
