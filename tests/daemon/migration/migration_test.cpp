#include <gtest/gtest.h>

#include "config/whole_file.h"
#include "tests/support/simulated_daemon.h"

namespace mife {
namespace {

const Path unpacked_fixture = MIFE_UNPACKED_FIXTURE;

void lay_out_version_1(SimulatedDisk& disk, const std::string& stream) {
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(unpacked_fixture / "state/streams" / stream)) {
    if (!entry.is_regular_file()) continue;
    const Path path = entry.path().lexically_relative(unpacked_fixture);
    const std::string bytes = read_whole_file(entry.path(), 1U << 20U);
    const auto file = disk.create(path);
    file->write(0, std::vector<std::string_view>{bytes});
    file->sync();
    disk.sync_directory(path.parent_path());
  }
}

// All that a stream has once its daemon has started and gone quiet. Nothing if it could not be taken up.
auto start_up(SimulatedDisk& disk, const std::string& stream, std::uint64_t seed) {
  static const Settings settings = load_settings(unpacked_fixture / "settings.yaml");
  SimulatedDaemon daemon(disk, settings, seed);
  daemon.run();
  std::tuple<std::vector<float>, std::vector<std::string>, std::uint64_t, std::size_t> kept;
  if (disk.has_failed()) return kept;
  auto& [vectors, rest, epoch, waiting_readings] = kept;
  vectors = daemon.vectors_of(stream);
  epoch = daemon.stream(stream).work().epoch;
  waiting_readings = daemon.stream(stream).work().assembly.waiting_readings;
  daemon.stream(stream).late_log().read(0, [&late = rest](const std::vector<Record>& records, const auto&) {
    for (const Record& record : records) late.push_back(late_in(record).front().tag);
  });
  const auto model = [&bytes = rest](const StreamState& state) -> Task {
    auto& control = const_cast<ModelControl&>(state.pipeline.control());
    for (const Piece& piece : encode([&](Fields& field) { control.store(field); }))
      bytes.emplace_back(piece.bytes);
    return [] {};
  };
  daemon.run();
  daemon.stream(stream).ask({model}, Stream::When::at_once);
  daemon.run();
  return kept;
}

TEST(Migration, APowerCutAtAnyStepAndAnotherAtTheNextStartLoseNothing) {
  for (const char* stream : {"mi", "readings"}) {
    SimulatedDisk unbroken;
    lay_out_version_1(unbroken, stream);
    const std::uint64_t first_step = unbroken.steps();
    const auto expected = start_up(unbroken, stream, 0);
    const std::uint64_t steps = unbroken.steps() - first_step;
    ASSERT_FALSE(std::get<0>(expected).empty());
    for (std::uint64_t trial = 0; trial < 4 * steps; ++trial) {
      SimulatedDisk disk(trial);
      lay_out_version_1(disk, stream);
      for (const std::uint64_t step : {trial % steps, trial % 17}) {
        disk.fail_steps(disk.steps() + step, UINT64_MAX);
        start_up(disk, stream, trial);
        disk.cut_power();
      }
      ASSERT_TRUE(start_up(disk, stream, trial) == expected) << stream << ", trial " << trial;
      for (const char* file : {"checkpoint", "definition"})
        ASSERT_EQ(disk.bytes_of(Path("state/streams") / stream / file)[8], 2) << file << ", trial " << trial;
    }
  }
}

TEST(Migration, ReadsAJournalWhoseVersionIsHiddenByDamage) {
  std::array<SimulatedDisk, 2> disks;
  for (SimulatedDisk& disk : disks) lay_out_version_1(disk, "mi");
  disks[1].bytes_of("state/streams/mi/journal/00000000000000000001.log")[0] = 'x';
  EXPECT_TRUE(start_up(disks[0], "mi", 0) == start_up(disks[1], "mi", 0));
}

}  // namespace
}  // namespace mife
