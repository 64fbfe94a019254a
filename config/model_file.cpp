#include "config/model_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "config/monitor_message.h"
#include "config/whole_file.h"
#include "mife/v1/model.pb.h"
#include "proto/names.h"

namespace mife {
namespace {

constexpr std::string_view file_kind = "mife model";
constexpr std::uint32_t newest_version = 2;

std::uint32_t crc_of(const std::string& bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

v1::Model unwrap(std::string_view bytes) {
  v1::ModelFile file;
  const bool is_whole = file.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (file.kind() != file_kind) throw BadModelFile("it is not a mife model file");
  if (file.format_version() > newest_version) {
    throw BadModelFile(fmt::format(
        "it has format version {}, and this mife reads up to version {}. Use the newer mife that wrote it",
        file.format_version(), newest_version));
  }
  v1::Model model;
  if (!is_whole || file.model().empty() || file.crc32() != crc_of(file.model()) ||
      !model.ParseFromString(file.model()))
    throw BadModelFile("it is damaged or cut short");
  return model;
}

// Bounded so that no product or sum of them can overflow, since vectors are always finite.
bool are_sound(std::span<const float> values, double most) {
  return std::ranges::all_of(values, [most](float value) { return std::abs(value) <= most; });
}

ModelTag part_of(const v1::ModelTag& tag, std::size_t width, std::size_t tags) {
  constexpr double most = 1e6;
  const auto list = [](const auto& field) { return std::vector<float>(field.begin(), field.end()); };
  ModelTag part{
      tag.left_out(),
      {tag.centre(), tag.gain(), list(tag.knots()), list(tag.scores()), tag.linear(), list(tag.limits())},
      list(tag.loadings()),
      list(tag.reconstruction()),
      tag.weight(),
      {{tag.partners().begin(), tag.partners().end()}, list(tag.fill())}};
  const TagScale& scale = part.scale;
  const auto too_close = [](float knot, float next) { return next - knot < 0.5 / position_cap; };
  const bool fits = !scale.knots.empty() && scale.knots.size() <= max_knots &&
                    scale.scores.size() == scale.knots.size() && part.loadings.size() == width &&
                    part.reconstruction.size() == width + 1;
  const std::vector<float>& limits = scale.limits;
  const bool has_limits =
      limits.empty() ||
      (limits.size() == 4 && are_sound(limits, 2 * position_cap) && limits[0] <= limits[3] &&
       are_sound({&limits[1], 2}, linear_score_cap) && limits[1] <= limits[2]);
  const auto& [partners, weights] = part.fill;
  const bool has_fill =
      (weights.empty() ? partners.empty() : weights.size() == 1 + (TagFill::terms * partners.size())) &&
      partners.size() <= TagFill::most_partners && are_sound(weights, most) &&
      std::ranges::all_of(partners, [tags](std::size_t partner) { return partner < tags; });
  if (!fits || !has_limits || !has_fill || !std::isfinite(scale.centre) || !std::isfinite(scale.gain) ||
      !are_sound(scale.knots, 2 * position_cap) ||
      std::ranges::adjacent_find(scale.knots, too_close) != scale.knots.end() ||
      !are_sound(scale.scores, most) || !are_sound(part.loadings, most) ||
      !are_sound(part.reconstruction, most) || !are_sound({&part.weight, 1}, most)) {
    throw BadModelFile(
        fmt::format("the numbers of its tag {} break the format's rules", in_quotes(tag.name())));
  }
  return part;
}

}  // namespace

std::string encode_model(const SavedModel& saved, const std::string& stream, std::uint64_t version) {
  v1::Model model;
  model.set_method(std::string(name_of(saved.method)));
  model.set_width(saved.model.width());
  model.set_stream(stream);
  model.set_version(version);
  const std::unordered_set<std::string_view> rates(saved.counters.begin(), saved.counters.end());
  for (std::size_t index = 0; index < saved.tags.size(); ++index) {
    const ModelTag part = saved.model.part(index);
    v1::ModelTag& tag = *model.add_tags();
    tag.set_name(saved.tags[index]);
    tag.set_left_out(part.left_out);
    tag.set_is_rate(rates.contains(saved.tags[index]));
    tag.set_centre(part.scale.centre);
    tag.set_gain(part.scale.gain);
    tag.set_linear(part.scale.linear);
    tag.mutable_knots()->Add(part.scale.knots.begin(), part.scale.knots.end());
    tag.mutable_scores()->Add(part.scale.scores.begin(), part.scale.scores.end());
    tag.mutable_loadings()->Add(part.loadings.begin(), part.loadings.end());
    tag.mutable_reconstruction()->Add(part.reconstruction.begin(), part.reconstruction.end());
    tag.set_weight(part.weight);
    tag.mutable_limits()->Add(part.scale.limits.begin(), part.scale.limits.end());
    tag.mutable_partners()->Add(part.fill.partners.begin(), part.fill.partners.end());
    tag.mutable_fill()->Add(part.fill.weights.begin(), part.fill.weights.end());
  }
  constexpr std::size_t wrapping_bytes = 64;
  if (saved.monitor) encode(*saved.monitor, *model.mutable_monitor());
  if (model.ByteSizeLong() + wrapping_bytes > max_model_file_bytes) model.clear_monitor();
  v1::ModelFile file;
  file.set_kind(std::string(file_kind));
  file.set_format_version(saved.model.filler() ? newest_version : 1);
  file.set_model(model.SerializeAsString());
  file.set_crc32(crc_of(file.model()));
  if (file.ByteSizeLong() > max_model_file_bytes)
    throw ModelRefused("the model is larger than a model file's limit of 16 MiB. Lower components");
  return file.SerializeAsString();
}

SavedModel decode_model(std::string_view file) {
  const v1::Model model = unwrap(file);
  const auto* method = std::ranges::find(method_names, model.method());
  if (method == method_names.end())
    throw BadModelFile("its method " + in_quotes(model.method()) + " is unknown");
  if (model.width() == 0 || std::cmp_greater(model.tags_size(), max_tags))
    throw BadModelFile("it has no components, or too many tags");
  SavedModel saved{static_cast<Method>(method - method_names.begin())};
  std::vector<ModelTag> parts;
  std::unordered_set<std::string_view> names;
  for (const v1::ModelTag& tag : model.tags()) {
    if (!names.insert(tag.name()).second)
      throw BadModelFile("it names the tag " + in_quotes(tag.name()) + " twice");
    saved.tags.push_back(tag.name());
    if (tag.is_rate()) saved.counters.push_back(tag.name());
    parts.push_back(part_of(tag, model.width(), model.tags_size()));
  }
  if (std::ranges::all_of(parts, &ModelTag::left_out)) throw BadModelFile("it has no tags");
  saved.model = Model(parts);
  if (model.has_monitor()) saved.monitor = monitor_of(model.monitor(), parts.size());
  return saved;
}

SavedModel load_model(const std::filesystem::path& path) {
  try {
    return decode_model(read_whole_file(path, max_model_file_bytes));
  } catch (const BadModelFile& problem) {
    throw BadModelFile(fmt::format("{}: {}", path.string(), problem.what()));
  }
}

}  // namespace mife
