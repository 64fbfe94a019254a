// A stream's state in words, which its log and its findings share.
#pragma once

#include <span>

#include "daemon/stream/stream_status.h"

namespace mife {

// Logs what an operator should know of the change from one step's status to the next.
void announce_changes(const std::string& stream, const WorkStatus& before, const WorkStatus& now,
                      const ModelSettings& settings);

std::string describe_withholding(const ModelStatus& model, const ModelSettings& settings);
std::string describe_lateness(const SourceStatus& source, Lateness reason);
std::string describe_time_unit(std::int64_t unit_ns);
std::string describe_period(std::chrono::duration<double> better);
std::string describe_totalisers(const std::vector<std::string>& tags);

// Of `count` things, as many of the first as a line can bear.
std::string some_of(std::span<const std::string> names, std::size_t count, std::size_t most = 5);

}  // namespace mife
