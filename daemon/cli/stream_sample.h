#pragma once

#include <memory>

#include "daemon/table/row_source.h"
#include "proto/client/remote.h"

namespace mife {

// A running stream's history sample. The daemon only copies it, and the work is done here.
// `label` overrides the one in the stream's settings, for which alone the sample is in time order.
std::unique_ptr<RowSource> fetch_stream_sample(const Remote& http, const std::string& stream,
                                               const std::optional<std::string>& label);

}  // namespace mife
