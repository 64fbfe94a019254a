#pragma once

#include <memory>
#include <vector>

#include "core/projection/event.h"
#include "core/projection/live_model.h"

namespace mife {

// A stream's model, the versions that it can go back to, and an operator's commands on them. It keeps the
// latest versions, and the latest that an operator had a hand in.
class ModelControl {
 public:
  static constexpr std::size_t kept_of_each_kind = 8;

  struct Version {
    std::uint64_t number = 0;
    std::uint64_t epoch = 0;  // These two are of its last time in use.
    std::uint64_t first_row = 0;
    bool is_pinned = false;
    std::shared_ptr<const Model> model;

    void store(Fields& field) { field(1, number)(2, epoch)(3, first_row)(4, is_pinned)(5, model); }
  };

  explicit ModelControl(LiveModel live) : live_(std::move(live)) {}

  // What these two publish holds from `next_row` on. A command that throws ModelRefused changes nothing.
  void learn(RowsView window, const std::vector<std::size_t>& left_out, std::uint64_t next_row);
  void settle(bool may_begin_epoch, std::uint64_t next_row) {
    live_.settle(may_begin_epoch);
    keep_published(next_row);
  }
  void carry_out(const ModelCommand& command, const StreamDefinition& stream, std::uint64_t next_row);
  void retune(const ModelSettings& settings) { live_.retune(settings); }

  const LiveModel& live() const { return live_; }
  const std::vector<Version>& versions() const { return versions_; }  // In the order of their last use.
  const Version& version(std::uint64_t number) const;                 // Throws ModelRefused.

  void store(Fields& field);

 private:
  void use(const ModelCommand& command, const StreamDefinition& stream);
  void keep_published(std::uint64_t first_row);
  void pin_published();
  void drop_oldest(bool pinned);

  LiveModel live_;
  std::vector<Version> versions_;
};

}  // namespace mife
