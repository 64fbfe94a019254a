// Against a real server, whose messages hold at most 2 kB.
#include "daemon/cluster/nats_log.h"

#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "config/whole_file.h"
#include "core/support/random.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

class ClusterLog : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::string program = MIFE_SOURCE_DIR "/build/nats/usr/sbin/nats-server";
    std::string config = "-c=" + folder_ + "/conf";
    write_whole_file(folder_ + "/conf", "host: 127.0.0.1, port: -1, max_payload: 2048, log_file: '" +
                                            folder_ + "/log', ports_file_dir: '" + folder_ +
                                            "', jetstream {store_dir: '" + folder_ + "'}");
    const std::array<char*, 3> arguments{program.data(), config.data(), nullptr};
    ASSERT_EQ(posix_spawn(&server_, program.c_str(), nullptr, nullptr, arguments.data(), environ), 0);
    const std::string ports = folder_ + "/nats-server_" + std::to_string(server_) + ".ports";
    while (!std::filesystem::exists(ports) || std::filesystem::is_empty(ports))
      std::this_thread::sleep_for(10ms);
    const std::string url = nlohmann::json::parse(read_whole_file(ports, 1000)).at("nats").at(0);
    nats_ = std::make_unique<Nats>(ClusterSettings{
        .servers = {Address::parse(url.substr(url.rfind('/') + 1)).value_or(Address())}, .replicas = 1});
    nats_->connect();
  }

  void TearDown() override {
    nats_.reset();
    if (server_ > 0 && kill(server_, SIGKILL) == 0) waitpid(server_, nullptr, 0);
    std::filesystem::remove_all(folder_);
  }

  std::unique_ptr<NatsLog> take(std::uint64_t term) {
    return std::make_unique<NatsLog>(*nats_, "a.b", "journal", journal_version, std::make_shared<Term>(term));
  }

  std::uint64_t stored_bytes() { return nats_->extent("mife~a=b~journal").bytes; }

  static Record record(std::uint64_t position, std::size_t bytes, std::uint32_t count = 1) {
    const auto text = std::make_shared<std::string>(bytes, static_cast<char>(position));
    return {position, count, {{*text, text}}};
  }

  static void add(Log& log, const Record& one) { log.append({&one, 1}); }

  static std::vector<Record> all_from(Log& log, std::uint64_t position) {
    std::vector<Record> all;
    for (auto some = log.read(position); !some.empty(); some = log.read(all.back().end()))
      all.insert(all.end(), some.begin(), some.end());
    return all;
  }

 private:
  std::string folder_ = testing::TempDir() + "mife-nats-XXXXXX";
  pid_t server_ = 0;
  std::unique_ptr<Nats> nats_;
};

TEST_F(ClusterLog, AFormerOwnerCanNeitherWriteNorTakeItBack) {
  const auto former = take(1);
  add(*former, record(0, 10));
  const auto owner = take(3);
  EXPECT_THROW(add(*former, record(1, 20)), NatsError);
  EXPECT_THROW(take(2), NatsError);
  add(*owner, record(1, 30));
  EXPECT_THROW(add(*former, record(1, 5000)), NatsError);
  const std::vector<Record> stored = all_from(*take(4), 0);
  ASSERT_EQ(stored.size(), 2);
  EXPECT_EQ(stored[1].bytes(), 30);
}

TEST_F(ClusterLog, AWriteWhoseAnswerWasLostIsStoredOnce) {
  const auto log = take(1);
  const std::vector<Record> records{record(0, 10), record(1, 5000), record(2, 10)};
  NatsLog(*log).append(std::span(records).first(2));
  log->append(records);
  EXPECT_EQ(all_from(*take(2), 0).size(), 3);
}

TEST_F(ClusterLog, ItReadsAsAListWouldThroughTakeoversAndTrims) {
  Random random(1);
  const auto below = [&](std::size_t limit) { return random.choose(1, limit)[0]; };
  auto log = take(1);
  std::vector<Record> model;
  std::uint64_t trimmed = 0;
  for (std::uint64_t round = 2; round < 150; ++round) {
    const std::size_t first = model.size();
    for (std::size_t left = 1 + below(4); left > 0; --left)
      model.push_back(record((model.empty() ? 0 : model.back().end()) + (below(9) / 8), below(90) * below(90),
                             1 + below(3)));
    log->append(std::span(model).subspan(first));
    if (below(8) == 0) log = take(round);
    if (below(8) == 0) log->trim(trimmed += below(log->end() - trimmed + 1));
    ASSERT_EQ(log->end(), model.back().end());
    const std::uint64_t from = trimmed + below(log->end() - trimmed + 1);
    auto expected = std::ranges::upper_bound(model, from, {}, &Record::end);
    const std::vector<Record> read = all_from(*log, from);
    ASSERT_EQ(std::ssize(read), model.end() - expected);
    for (const Record& one : read) {
      ASSERT_EQ(one.position, expected->position);
      ASSERT_EQ(one.payload[0].bytes, expected++->payload[0].bytes);
    }
  }
  EXPECT_GT(all_from(*log, 0).front().position, 0);
}

TEST_F(ClusterLog, RetentionKeepsTheNewestRecordsAndTheEnd) {
  const auto log = take(1);
  for (std::uint64_t position = 0; position < 100; ++position) add(*log, record(position, 3000));
  log->trim(Retention{100'000, 24h});
  const std::vector<Record> kept = all_from(*log, 0);
  EXPECT_NEAR(kept.size(), 30, 3);
  EXPECT_EQ(kept.back().end(), 100);
  EXPECT_NEAR(stored_bytes(), 100'000, 5000);
  log->trim(Retention{100'000, 1ns});
  EXPECT_TRUE(all_from(*log, 0).empty());
  EXPECT_EQ(take(2)->end(), 100);
}

}  // namespace
}  // namespace mife
