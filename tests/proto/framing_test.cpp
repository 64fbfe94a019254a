#include "proto/framing.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/support/random.h"
#include "mife/v1/stream.pb.h"
#include "proto/address.h"

namespace mife {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void feed(FrameReader& reader, std::string_view bytes) {
  reader.commit(bytes.copy(reader.space().data(), bytes.size()));
}

TEST(Framing, GivesBackEveryMessageHoweverTheBytesAreCut) {
  Random random(1);
  std::vector<std::string> sent;
  std::string wire;
  for (int i = 0; i < 200; ++i) {
    v1::Error message;
    message.set_message(
        std::string(static_cast<std::size_t>(std::pow(i % 50 == 0 ? 6e6 : 1e4, random.uniform())) - 1, 'x'));
    sent.push_back(message.SerializeAsString());
    wire += frame_of(message);
  }
  FrameReader reader;
  std::vector<std::string> received;
  for (std::size_t done = 0; done < wire.size();) {
    const std::span<char> space = reader.space();
    ASSERT_FALSE(space.empty());
    const auto most = static_cast<std::size_t>(std::pow(1e6, random.uniform()));
    const std::size_t bytes = wire.copy(space.data(), std::min(space.size(), most), done);
    reader.commit(bytes);
    done += bytes;
    while (const auto message = reader.next()) received.emplace_back(*message);
  }
  reader.finish();
  EXPECT_TRUE(received == sent);
}

TEST(Framing, RefusesAnOversizedFrameFromItsCountAlone) {
  FrameReader reader;
  feed(reader, "\x81\x80\x80\x08");
  EXPECT_THAT([&] { reader.next(); },
              ThrowsMessage<ProtocolError>(HasSubstr("16777217 bytes are more than the limit")));
}

TEST(Framing, TakesNoMemoryForASizeThatIsOnlyClaimed) {
  FrameReader reader;
  feed(reader, "\x80\x80\x80\x08");
  EXPECT_FALSE(reader.next());
  EXPECT_LE(reader.space().size(), 16'384);
  EXPECT_THAT([&] { reader.finish(); }, ThrowsMessage<ProtocolError>(HasSubstr("after 4 of 16777220 bytes")));
}

TEST(Address, ReadsHostsAndPortsAndNothingElse) {
  for (const char* text : {"127.0.0.1:7401", "[::1]:0", "historian.plant:65535"}) {
    EXPECT_EQ(Address::parse(text).value_or(Address{}).text(), text);
  }
  for (const char* text :
       {"", "7401", ":7401", "host:", "host:65536", "host:-1", "::1:80", "host:80x", "tcp://host:1"}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
}

}  // namespace
}  // namespace mife
