// How a stream's settings and its stored model meet.
#pragma once

#include <optional>
#include <string>

#include "core/projection/event.h"

namespace mife {

// What keeps a stored model, whose vectors have this width, from going on as wanted. Nothing if it can.
std::optional<std::string> misfit(const StreamDefinition& stored, std::size_t width,
                                  const StreamDefinition& wanted);

}  // namespace mife
