#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "daemon/store/codec.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

constexpr std::size_t tags_of_three_tiles = 70;

std::vector<Piece> saved(Pipeline& pipeline) {
  return encode([&](Fields& field) { pipeline.store(field); });
}

void load(Pipeline& pipeline, const std::vector<Piece>& pieces) {
  std::string bytes;
  for (const Piece& piece : pieces) bytes += piece.bytes;
  decode([&](Fields& field) { pipeline.store(field); }, StoredBytes::of(bytes));
}

// A rest, a start, settling, a fault, and changes of settings.
std::vector<Event> eventful_life(ModelSettings settings) {
  SimulatedPlant plant(tags_of_three_tiles, 4, 1);
  std::vector<Event> events{plant.rest(130), plant.rest(500)};
  for (int batch = 0; batch < 8; ++batch)
    events.emplace_back(with_constant(plant.run(330), batch % 3, missing));
  events.insert(events.end(), {plant.rest(430), Flush{}, plant.run(330)});
  settings.window = 90;
  settings.memory = 700;
  events.insert(events.end(), {Retune{settings}, plant.run(330)});
  settings.bins = 3;
  std::vector<std::string> columns(tags_of_three_tiles);
  columns[5] = "label";
  events.insert(events.end(), {Restart{{.columns = columns, .label = "label", .settings = settings}},
                               plant.run(50), plant.run(330)});
  return events;
}

TEST(Persistence, APipelineThatIsSavedAndLoadedAfterEveryEventGivesTheSameBits) {
  for (const Method method : {Method::mi, Method::mife, Method::mipca, Method::pca}) {
    const ModelSettings settings{.method = method, .window = 200, .settle = 1000};
    LiveStream unbroken(tags_of_three_tiles, settings);
    std::vector<Piece> state = saved(unbroken.pipeline);
    std::vector<VectorBatch> batches;
    for (const Event& event : eventful_life(settings)) {
      unbroken.send(event);
      LiveStream restarted(1, {});
      load(restarted.pipeline, state);
      std::ranges::copy(restarted.send(event).batches, std::back_inserter(batches));
      state = saved(restarted.pipeline);
    }
    EXPECT_TRUE(batches == unbroken.batches) << "method " << static_cast<int>(method);
    EXPECT_TRUE(std::ranges::any_of(batches, &VectorBatch::settled));
    EXPECT_EQ(batches.back().epoch, 2);
  }
}

TEST(Persistence, ACheckpointStaysAsItWasWhileTheStreamGoesOn) {
  SimulatedPlant plant(tags_of_three_tiles, 4, 1);
  LiveStream stream(tags_of_three_tiles, {});
  const std::vector<Piece> checkpoint = saved(stream.send(plant.run(3000)).pipeline);
  const RowBatch later = plant.run(1500);
  stream.send(later);
  LiveStream restarted(1, {});
  load(restarted.pipeline, checkpoint);
  EXPECT_TRUE(restarted.send(later).batches.back() == stream.batches.back());
}

}  // namespace
}  // namespace mife
