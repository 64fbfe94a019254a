#pragma once

#include "daemon/outputs/output.h"

namespace mife {

// Keeps the outputs that run in step with the settings and the streams. Network thread only.
class Outputs {
 public:
  Outputs(Registry& registry, OutputServices services);

  void follow();
  void stop_all();

  bool is_delivering() const;
  bool empty() const { return running_.empty(); }

 private:
  void start(const OutputSettings& settings);

  Registry& registry_;
  OutputServices services_;
  std::map<std::string, std::shared_ptr<Output>> running_;
  bool is_ending_ = false;
};

}  // namespace mife
