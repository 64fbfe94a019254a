#include "config/settings.h"

#include <gmock/gmock.h>

namespace mife {
namespace {

using namespace std::chrono_literals;
using testing::StartsWith;
using testing::ThrowsMessage;

TEST(Settings, StreamsOverrideTheDefaultsWhereverThoseStandInTheFile) {
  const Settings settings = parse_settings(R"(
streams:
  reactor: {components: 8, period: 250ms}
defaults: {window: 010, on_drift: new_epoch}
buffer: {level_size: 1.5 MiB, rate_threshold: 2MB/s, sustain: 1s}
listen: {ingest: "[::1]:0"}
)",
                                           "plant.yaml");
  EXPECT_EQ(settings.of_stream("reactor").model.components, Components::fixed(8));
  EXPECT_EQ(settings.of_stream("reactor").model.window, 10);
  EXPECT_EQ(settings.of_stream("reactor").assembly.period, 250ms);
  EXPECT_EQ(settings.of_stream("other").model.components, Components{});
  EXPECT_EQ(settings.of_stream("other").model.on_drift, OnDrift::new_epoch);
  EXPECT_EQ(settings.buffer.level_bytes, 1'572'864);
  EXPECT_EQ(settings.buffer.threshold_bytes_per_s, 2e6);
  EXPECT_EQ(settings.listen.ingest.host, "::1");
}

TEST(Settings, TheExampleFileStatesTheDefaults) {
  const Settings example = load_settings(MIFE_SOURCE_DIR "/config/mife.example.yaml");
  const Settings defaults = parse_settings("", "empty.yaml");
  EXPECT_EQ(example.defaults.model, defaults.defaults.model);
  EXPECT_EQ(example.buffer, defaults.buffer);
  EXPECT_EQ(example.listen, defaults.listen);
  const auto others = [](const Settings& s) {
    return std::tie(s.journal, s.stuck_after, s.cluster, s.mqtt, s.access.trusts_network, s.defaults.assembly,
                    s.defaults.keep_bytes, s.defaults.keep_for, s.defaults.recent_bytes,
                    s.defaults.journal_bytes);
  };
  EXPECT_TRUE(others(example) == others(defaults));
}

TEST(Settings, AMistakeIsRefusedWithTheFileTheLineAndTheRule) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"threads: 2\nbufer: {}", "f.yaml:2: bufer: unknown key. The keys here are: listen, "},
      {"streams:\n  a:\n    windw: 5", "f.yaml:3: streams.a.windw: unknown key"},
      {"threads: 2\n\nthreads: 3", "f.yaml:3: threads: duplicate key. It is already set on line 1"},
      {"streams:\n  a: {}\n  a: {}", "f.yaml:3: streams.a: duplicate key"},
      {"defaults:\n  bins: 17", R"(f.yaml:2: defaults.bins: must be a whole number from 2 to 16, not "17")"},
      {"defaults: {window: -5}", "f.yaml:1: defaults.window: must be auto, a whole number from 2 to"},
      {"defaults: {window: 5e2}", "f.yaml:1: defaults.window: must be auto, a whole number"},
      {"defaults: {components: 0}", "f.yaml:1: defaults.components: must be auto"},
      {"defaults: {retain: nan}", "f.yaml:1: defaults.retain: must be a number over 0 and at most 1"},
      {"defaults: {method: svd}", "f.yaml:1: defaults.method: must be one of: mi"},
      {"defaults: {window: }", "f.yaml:1: defaults.window: has no value"},
      {"defaults: {window: [1]}", "f.yaml:1: defaults.window: must be a single value"},
      {"buffer: {max_levels: 9}", "f.yaml:1: buffer.max_levels: must be a whole number from 1 to 8"},
      {"buffer: {sustain: 100}", "f.yaml:1: buffer.sustain: must be a time"},
      {"buffer: {level_size: 16Mb}", "f.yaml:1: buffer.level_size: must be a size"},
      {"buffer: {rate_threshold: 1MiB}", "f.yaml:1: buffer.rate_threshold: must be a rate"},
      {"buffer: 5", "f.yaml:1: buffer: must be a mapping"},
      {"listen: {ingest: 7401}", "f.yaml:1: listen.ingest: must be HOST:PORT"},
      {"listen: {ingest: '127.0.0.1:7402'}",
       "f.yaml:1: listen: ingest, publish and http must each have a port"},
      {"streams: {../etc: {}}", "f.yaml:1: streams.../etc: a stream's name must be"},
      {"cluster: {servers: 'nats://me:secret@a:4222'}",
       "f.yaml:1: cluster.servers: each must be HOST:PORT. Credentials"},
      {"journal: false\ncluster: {servers: 'a:4222'}", "f.yaml:2: cluster: needs the journal"},
      {"tls: {certificate: absent.pem}",
       "f.yaml:1: tls: absent.pem cannot be used as a certificate: No such file"},
      {"tokens: {a: {ingest: s}}", "f.yaml:1: tokens.a: needs a file"},
      {"- a\n- b", "f.yaml:1: the file: must be a mapping"},
      {"threads: 2\nbuffer: {a: [\n", "f.yaml:3: not valid YAML"},
      {"threads: 2\n---\nthreads: 3", "f.yaml:3: not valid YAML: a second document"},
      {std::string(100'000, '['), "f.yaml:1: not valid YAML"},
  };
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { parse_settings(mistake.first, "f.yaml"); },
                ThrowsMessage<SettingsError>(StartsWith(mistake.second)));
  }
}

}  // namespace
}  // namespace mife
