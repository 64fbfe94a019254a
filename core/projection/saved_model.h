#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/methods/model_settings.h"
#include "core/monitor/monitor_model.h"
#include "core/projection/model.h"

namespace mife {

struct StreamDefinition;

// A model, or a command about one, does not suit the stream as it is.
struct ModelRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A model that stands on its own, since it knows its tags by name.
struct SavedModel {
  Method method = Method::mi;
  std::vector<std::string> tags;
  std::vector<std::string> counters;  // Those of the tags that are taken by their rate.
  Model model;
  std::optional<MonitorModel> monitor;  // On the same tags.

  static SavedModel of(const Model& model, const StreamDefinition& stream,
                       const MonitorModel* monitor = nullptr);

  // The tags that are not left out.
  std::vector<std::string> needed_tags() const;

  // Of each of its tags among a stream's.
  std::vector<std::optional<std::size_t>> places_in(const StreamDefinition& stream) const;

  // The same transform on a stream's columns, of which it leaves out those that it does not know. Throws
  // ModelRefused.
  Model for_stream(const StreamDefinition& stream) const;

  bool operator==(const SavedModel&) const = default;

  void store(Fields& field) {
    field(1, method)(2, tags)(3, counters)(4, model)(5, monitor);
    Fields::require(!monitor || monitor->tags() <= tags.size());
  }
};

inline bool is_same(const std::shared_ptr<const SavedModel>& one,
                    const std::shared_ptr<const SavedModel>& other) {
  return one && other ? *one == *other : one == other;
}

}  // namespace mife
