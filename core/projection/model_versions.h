#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/projection/model.h"
#include "core/projection/model_status.h"

namespace mife {

// The models that a stream can go back to: its latest, and the latest that an operator had a hand in.
class ModelVersions {
 public:
  static constexpr std::size_t kept_of_each_kind = 8;

  struct Version {
    std::uint64_t number = 0;
    std::uint64_t epoch = 0;  // These two are of its last time in use.
    std::uint64_t first_row = 0;
    bool is_pinned = false;
    std::shared_ptr<const Model> model;

    void persist(Archive& archive) {
      archive(number, epoch, first_row, is_pinned);
      archive.maybe(model, std::make_shared<Model>);
    }
  };

  // This is what is published from this row on.
  void note(const std::shared_ptr<const Model>& model, const ModelStatus& status, std::uint64_t row);
  void pin(std::uint64_t number);

  const Version& get(std::uint64_t number) const;  // Throws ModelRefused.
  const Version* find(const Model& model) const;
  const std::vector<Version>& all() const { return versions_; }  // In the order of their last use.

  void persist(Archive& archive) { archive(versions_); }

 private:
  void drop_oldest(bool pinned);

  std::vector<Version> versions_;
};

}  // namespace mife
