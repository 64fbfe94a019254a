#include "proto/client/consumer.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "proto/framing.h"

namespace mife {
namespace {

// Answers each connection with some publications, and hangs up.
class ScriptedPublisher {
 public:
  explicit ScriptedPublisher(std::vector<std::vector<std::string>> script) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size), 0);
    EXPECT_EQ(listen(listener_, 4), 0);
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this, connections = std::move(script)] {
      for (const auto& publications : connections) answer(publications);
    });
  }
  ~ScriptedPublisher() {
    requests();
    close(listener_);
  }

  Remote remote() const { return {{{"127.0.0.1", port_}}, "secret"}; }

  const std::vector<std::string>& requests() {
    shutdown(listener_, SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
    return requests_;
  }

 private:
  void answer(const std::vector<std::string>& publications) {
    const int peer = accept(listener_, nullptr, nullptr);
    if (peer < 0) return;
    unsigned char size = 0;
    recv(peer, &size, 1, 0);
    std::string bytes(size, '\0');
    recv(peer, bytes.data(), size, MSG_WAITALL);
    v1::Subscribe request;
    parse_message(bytes, request);
    requests_.push_back(request.ShortDebugString());
    for (const std::string& text : publications) {
      v1::Publication publication;
      EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &publication));
      const std::string frame = frame_of(publication);
      send(peer, frame.data(), frame.size(), MSG_NOSIGNAL);
    }
    close(peer);
  }

  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::uint16_t port_ = 0;
  std::vector<std::string> requests_;
  std::thread thread_;
};

v1::Subscribe alarms_since_5() {
  v1::Subscribe request;
  request.set_since_ns(5);
  request.set_only_alarms(true);
  return request;
}

TEST(Consumer, ResumesByTimeUntilItsStartIsFoundAndThenAfterItsLastAlarm) {
  ScriptedPublisher daemon({{"heartbeat {from_row: 0 is_seeking: true}"},
                            {"heartbeat {next_row: 90 epoch: 7 from_row: 20 is_seeking: true}"},
                            {"heartbeat {next_row: 90 epoch: 7 from_row: 25}", "alarm {raised_row: 30}"},
                            {"alarm {raised_row: 30 end {row: 40}}"},
                            {"heartbeat {next_row: 90 epoch: 7 from_row: 90}"}});
  Consumer consumer(daemon.remote(), alarms_since_5(), {.later = std::chrono::seconds(60)});
  for (int publications = 0; publications < 6; ++publications) consumer.next();
  EXPECT_EQ(consumer.position().ShortDebugString(), "from_row: 90 epoch: 7 only_alarms: true");
  EXPECT_THAT(daemon.requests(),
              testing::ElementsAre(R"(token: "secret" since_ns: 5 only_alarms: true)",
                                   R"(from_row: 0 token: "secret" since_ns: 5 only_alarms: true)",
                                   R"(from_row: 20 token: "secret" epoch: 7 since_ns: 5 only_alarms: true)",
                                   R"(from_row: 31 token: "secret" epoch: 7 only_alarms: true)",
                                   R"(from_row: 41 token: "secret" epoch: 7 only_alarms: true)"));
}

TEST(Consumer, RefusesADaemonThatIgnoresWhatItAskedFor) {
  ScriptedPublisher daemon({{"heartbeat {next_row: 90 epoch: 7}"}});
  EXPECT_THROW(Consumer(daemon.remote(), alarms_since_5()).next(), Refused);
}

}  // namespace
}  // namespace mife
