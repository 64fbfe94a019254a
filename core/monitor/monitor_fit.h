#pragma once

#include <optional>

#include "core/monitor/regression_fit.h"

namespace mife {

// Also notes in the history what it has found of each stretch. Nothing if there is too little to go on.
std::optional<MonitorModel> fit_monitor(History& history, const Partnering& partnering,
                                        std::span<const std::size_t> hidden, bool is_vouched,
                                        const Parallel& parallel);

}  // namespace mife
