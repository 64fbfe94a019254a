#include "core/projection/model_versions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/projection/saved_model.h"

namespace mife {

void ModelVersions::note(const std::shared_ptr<const Model>& model, const ModelStatus& status,
                         std::uint64_t row) {
  if (!model) return;
  if (!versions_.empty() && versions_.back().number == status.version &&
      versions_.back().epoch == status.epoch)
    return;
  std::erase_if(versions_, [&](const Version& version) { return version.number == status.version; });
  versions_.push_back({status.version, status.epoch, row, status.frozen, model});
  drop_oldest(status.frozen);
}

void ModelVersions::pin(std::uint64_t number) {
  for (Version& version : versions_) version.is_pinned = version.is_pinned || version.number == number;
  drop_oldest(true);
}

void ModelVersions::drop_oldest(bool pinned) {
  if (std::cmp_greater(std::ranges::count(versions_, pinned, &Version::is_pinned), kept_of_each_kind))
    versions_.erase(std::ranges::find(versions_, pinned, &Version::is_pinned));
}

const ModelVersions::Version& ModelVersions::get(std::uint64_t number) const {
  const auto found = std::ranges::find(versions_, number, &Version::number);
  if (found != versions_.end()) return *found;
  throw ModelRefused(
      fmt::format("version {} is not among those that are kept. `mife model list` shows them", number));
}

const ModelVersions::Version* ModelVersions::find(const Model& model) const {
  const auto found = std::find_if(versions_.rbegin(), versions_.rend(),
                                  [&](const Version& version) { return *version.model == model; });
  return found != versions_.rend() ? &*found : nullptr;
}

}  // namespace mife
