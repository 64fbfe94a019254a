#include <fmt/core.h>
#include <gmock/gmock.h>

#include "config/settings.h"
#include "daemon/inputs/influx/line_protocol.h"
#include "daemon/inputs/mqtt/json_readings.h"
#include "daemon/inputs/mqtt/sparkplug.h"
#include "daemon/inputs/mqtt/topic_filters.h"
#include "sparkplug/payload.pb.h"

namespace mife {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::int64_t arrival_ns = 77;

std::vector<std::string> listed(const Decoded& decoded) {
  const Readings& readings = decoded.readings;
  std::vector<std::string> lines;
  lines.reserve(readings.size());
  for (std::size_t i = 0; i < readings.size(); ++i)
    lines.push_back(
        fmt::format("{} {} @{}", decoded.names[readings.column[i]], readings.value[i], readings.time_ns[i]));
  return lines;
}

TEST(LineProtocol, ReadsEscapesEveryKindOfNumberAndQuality) {
  const Decoded decoded = decode_line_protocol(R"x(# comment
opcua,id=ns\=2;s\=TI101 TI101=81.4,Quality="OK (0x0)" 5
opcua,id=b TI102=3,quality="The value is out of range. StatusBadOutOfRange (0x803C0000)" 5
opcua,id=c,Quality=Uncertain\ (0x40000000) TI103=3 5

m\ 1,z=1,a=x\,y i=-3i,u=3u,on=true,off=F,note="a, \"b\"
c=1",e\ x=1e3)x"
                                               "\r\n",
                                               1000, arrival_ns);
  EXPECT_THAT(listed(decoded),
              ElementsAre("opcua,id=ns=2;s=TI101.TI101 81.4 @5000", "opcua,id=b.TI102 nan @5000",
                          "opcua,id=c.TI103 nan @5000", "m 1,a=x,y,z=1.i -3 @77", "m 1,a=x,y,z=1.u 3 @77",
                          "m 1,a=x,y,z=1.on 1 @77", "m 1,a=x,y,z=1.off 0 @77", "m 1,a=x,y,z=1.e x 1000 @77"));
  EXPECT_THAT(decoded.faults, IsEmpty());
  EXPECT_EQ(decoded.unused.at("not_a_number"), 1);
}

TEST(LineProtocol, ABadLineIsNamedAndCostsNothingElse) {
  for (const char* bad : {"m", "m v", "m v=", "m v=1,w=x", "m,t v=1", ",t=1 v=1", "m v=1 12x", "m v=1.5i",
                          "m v=\"open", "m v=\"a\"b", "m v=1 1 1"}) {
    const Decoded decoded = decode_line_protocol(fmt::format("m v=1 1\n{}\nm v=3 3", bad), 1, arrival_ns);
    EXPECT_THAT(listed(decoded), ElementsAre("m.v 1 @1", "m.v 3 @3")) << bad;
    EXPECT_THAT(decoded.faults, ElementsAre(StartsWith("line 2: "))) << bad;
  }
}

TEST(LineProtocol, AGradeOrAMeasurementCalledQualityIsNoQuality) {
  EXPECT_THAT(
      listed(decode_line_protocol("m,quality=A v=1.5\nm v=2,quality=97.5\nn quality=0i\nm v=3,quality=\"B\"",
                                  1, 7)),
      ElementsAre("m,quality=A.v 1.5 @7", "m.v 2 @7", "m.quality 97.5 @7", "n.quality 0 @7", "m.v 3 @7"));
}

TEST(LineProtocol, AQualityCodeIsNoTag) {
  for (const char* bad : {"0i", "24u", "0", "false", "2147483648i", "\"Bad (0x18)\"", "\"Bad (0x0)\"",
                          "\"0x18\"", "\"Uncertain (0x40)\"", "\"Comm Failure\"", "\"0\""})
    EXPECT_THAT(listed(decode_line_protocol(fmt::format("m quality={},v=1", bad), 1, 7)),
                ElementsAre("m.v nan @7"))
        << bad;
  for (const char* good : {"192i", "216i", "192", "true", "\"Good (0xC0)\"", "\"0xC0\"", "\"0x00000000\"",
                           "\"GoodClamped (0x300000)\"", "\"The operation succeeded. StatusGood (0x0)\""})
    EXPECT_THAT(listed(decode_line_protocol(fmt::format("m v=1,Quality={}", good), 1, 7)),
                ElementsAre("m.v 1 @7"))
        << good;
  EXPECT_EQ(decode_line_protocol("m v=1,quality=70i", 1, 7).unused.at("unknown_quality"), 1);
}

TEST(LineProtocol, ATimesSizeCanGiveItsUnit) {
  for (const char* zeros : {"", "000", "000000", "000000000"}) {
    const Decoded decoded =
        decode_line_protocol(fmt::format("m v=1 1767225600{}", zeros), unit_by_magnitude, 7);
    EXPECT_THAT(listed(decoded), ElementsAre("m.v 1 @1767225600000000000"));
    EXPECT_TRUE(decoded.readings.has_own_times);
  }
  EXPECT_FALSE(decode_line_protocol("m v=1\nm v=1 5", 1, 7).readings.has_own_times);
}

Decoded decode_as(const std::string& settings, std::string_view body) {
  const Settings parsed = parse_settings(fmt::format("mqtt: {{m: {{topics: t, {}}}}}", settings), "f.yaml");
  return decode_json("plant/u1", body, parsed.mqtt[0].fields, arrival_ns);
}

TEST(Json, ThePresetsReadKepwareAndNeuron) {
  EXPECT_THAT(listed(decode_as("format: kepware",
                               R"({"timestamp":9,"values":[{"id":"U1.TI101","v":81.4,"q":true,"t":8},
      {"id":"U1.bad","v":81.4,"q":false,"t":8},{"id":"U1.on","v":true,"q":true},{"id":"U1.name","v":"pump","q":true}]})")),
              ElementsAre("U1.TI101 81.4 @8000000", "U1.bad nan @8000000", "U1.on 1 @9000000"));
  EXPECT_THAT(
      listed(decode_as(
          "format: neuron",
          R"({"timestamp":9,"node":"plc1","group":"g1","values":{"TI101":81.4},"errors":{"FI102":2014}})")),
      ElementsAre("plc1.g1.TI101 81.4 @9000000", "plc1.g1.FI102 nan @9000000"));
  EXPECT_THAT(listed(decode_as("format: json", R"({"a":1,"motor":{"rpm":"1480"},"b":null})")),
              ElementsAre("plant/u1.a 1 @77", "plant/u1.motor.rpm 1480 @77", "plant/u1.b nan @77"));
  EXPECT_THAT(listed(decode_number("plant/u1/TI101", " 81.4\n", arrival_ns)),
              ElementsAre("plant/u1/TI101 81.4 @77"));
}

TEST(Json, FieldsCanBeMappedToASitesOwnTemplate) {
  EXPECT_THAT(
      listed(decode_as(
          "format: kepware, fields: {values: data.points, tag: name, value: val, quality: qc, time_unit: s}",
          R"({"data":{"points":[{"name":"a","val":1,"qc":192,"t":2.5},{"name":"b","val":1,"qc":"Bad","t":"1970-01-01T00:00:03Z"}]}})")),
      ElementsAre("a 1 @2500000000", "b nan @3000000000"));
}

TEST(Json, StatusTextIsPassedOverAndBrokenOrDeepJsonIsAFault) {
  EXPECT_THAT(decode_as("format: kepware", "Agent connected").faults, IsEmpty());
  EXPECT_THAT(decode_as("format: kepware", R"({"values":[{"id":)").faults, testing::SizeIs(1));
  EXPECT_THAT(decode_as("format: json", std::string(100'000, '[') + std::string(100'000, ']')).faults,
              ElementsAre(HasSubstr("nested deeper")));
  const Decoded partly = decode_as("format: kepware", R"({"values":[{"v":1},{"id":"a","v":2,"t":1}]})");
  EXPECT_THAT(listed(partly), ElementsAre("a 2 @1000000"));
  EXPECT_THAT(partly.faults, ElementsAre(HasSubstr(R"(no text under "id")")));
}

TEST(Json, ReadingsSayWhetherTheirTimesAreTheirOwn) {
  EXPECT_TRUE(decode_as("format: kepware", R"({"values":[{"id":"a","v":2,"t":1}]})").readings.has_own_times);
  EXPECT_FALSE(decode_as("format: kepware", R"({"values":[{"id":"a","v":2,"t":1},{"id":"b","v":2}]})")
                   .readings.has_own_times);
  EXPECT_TRUE(decode_as("format: json", R"({"timestamp":5,"a":1})").readings.has_own_times);
  EXPECT_FALSE(decode_as("format: json", R"({"a":1})").readings.has_own_times);
  EXPECT_FALSE(decode_number("t", "1", arrival_ns).readings.has_own_times);
}

TEST(TopicFilters, ASharedSubscriptionsPrefixIsNoPartOfTheTopic) {
  for (const char* filter : {"$queue/plant/#", "$share/group/plant/#", "plant/+"}) {
    EXPECT_TRUE(matches_filters(std::vector<std::string>{filter}, "plant/a")) << filter;
    EXPECT_FALSE(matches_filters(std::vector<std::string>{filter}, "office/a")) << filter;
  }
}

TEST(TopicFilters, SparkplugFiltersAreWidenedToWholeNodesWithoutOverlap) {
  const std::vector<std::string> filters{"spBv1.0/g/DDATA/n/d", "spBv1.0/g/+/n/e", "spBv1.0/h/#",
                                         "spBv1.0/h/+/n"};
  EXPECT_THAT(whole_node_filters(filters), ElementsAre("spBv1.0/g/+/n/#", "spBv1.0/h/#"));
  EXPECT_THAT(whole_node_filters(std::vector<std::string>{"spBv1.0/g/+/n/d", "#"}), ElementsAre("#"));
  EXPECT_TRUE(chooses_sparkplug_source(filters, "spBv1.0/g/DBIRTH/n/d"));
  EXPECT_FALSE(chooses_sparkplug_source(filters, "spBv1.0/g/DDATA/n/other"));
  EXPECT_FALSE(chooses_sparkplug_source(filters, "spBv1.0/g/NDATA/n"));
}

class Sparkplug : public testing::Test {
 protected:
  sparkplug::Metric& metric(std::uint64_t alias, std::uint32_t bits, const char* name = nullptr,
                            std::uint32_t type = 0) {
    sparkplug::Metric& added = *payload_.add_metrics();
    added.set_alias(alias);
    added.set_bits32(bits);
    if (name != nullptr) added.set_name(name);
    if (name != nullptr) added.set_type(type);
    return added;
  }
  SparkplugDecoder::Message send(const std::string& kind, std::uint64_t seq, std::int64_t now_ns = 0) {
    payload_.set_seq(seq);
    payload_.set_time_ms(1);
    return decoder_.decode("spBv1.0/g/" + kind + "/n", std::exchange(payload_, {}).SerializeAsString(),
                           now_ns);
  }

  SparkplugDecoder decoder_;
  sparkplug::Payload payload_;
};

TEST_F(Sparkplug, SignedValuesGetTheirTypeFromTheBirth) {
  metric(1, 0, "i16", 2);
  metric(2, 0, "u32", 7);
  send("NBIRTH", 0);
  metric(1, 4'294'967'209);
  metric(1, 65'449);
  metric(2, 4'294'967'209);
  metric(2, 5).set_is_null(true);
  EXPECT_THAT(listed(send("NDATA", 1).decoded),
              ElementsAre("g/n/i16 -87 @1000000", "g/n/i16 -87 @1000000", "g/n/u32 4294967209 @1000000",
                          "g/n/u32 nan @1000000"));
}

TEST_F(Sparkplug, SeqWrapsButAGapOrAnUnknownAliasAsksForARebirthNowAndThen) {
  send("NBIRTH", 0);
  for (std::uint64_t seq = 1; seq < 600; ++seq) ASSERT_EQ(send("NDATA", seq % 256).rebirth_topic, "");
  EXPECT_EQ(send("NDATA", 3).rebirth_topic, "spBv1.0/g/NCMD/n");
  metric(9, 1);
  EXPECT_EQ(send("NDATA", 4).rebirth_topic, "");
  metric(9, 1);
  const auto message = send("NDATA", 5, 31'000'000'000);
  EXPECT_NE(message.rebirth_topic, "");
  EXPECT_EQ(message.decoded.unused.at("no_birth"), 1);
}

TEST_F(Sparkplug, HistoricalMetricsAreKeptApartFromLiveOnes) {
  metric(1, 0, "v", 7);
  send("NBIRTH", 0);
  metric(1, 5);
  sparkplug::Metric& stored = metric(1, 4);
  stored.set_is_historical(true);
  stored.set_time_ms(0);
  const auto message = send("NDATA", 1);
  EXPECT_THAT(listed(message.decoded), ElementsAre("g/n/v 5 @1000000"));
  EXPECT_THAT(listed(message.history), ElementsAre("g/n/v 4 @0"));
  EXPECT_EQ(message.decoded.readings.kind, Readings::Kind::live);
  EXPECT_EQ(message.history.readings.kind, Readings::Kind::historical);
}

constexpr std::int64_t one_second_ns = 1'000'000'000;

TEST_F(Sparkplug, AGapSoonAfterARequestIsAskedAboutLater) {
  send("NBIRTH", 0);
  EXPECT_NE(send("NDATA", 2).rebirth_topic, "");
  send("NBIRTH", 0, one_second_ns);
  EXPECT_EQ(send("NDATA", 2, 2 * one_second_ns).rebirth_topic, "");
  EXPECT_THAT(decoder_.due_rebirths(29 * one_second_ns), IsEmpty());
  EXPECT_THAT(decoder_.due_rebirths(30 * one_second_ns), ElementsAre("spBv1.0/g/NCMD/n"));
  send("NBIRTH", 0, 31 * one_second_ns);
  EXPECT_THAT(decoder_.due_rebirths(1000 * one_second_ns), IsEmpty());
}

TEST_F(Sparkplug, RequestsThatDoNotHelpGrowRare) {
  std::vector<int> asked;
  for (int at_s = 0; at_s < 8000; ++at_s) {
    metric(9, 1);
    if (!send("NDATA", 1, at_s * one_second_ns).rebirth_topic.empty()) asked.push_back(at_s);
    send("NBIRTH", 0, at_s * one_second_ns);
  }
  EXPECT_THAT(asked, ElementsAre(0, 30, 90, 210, 450, 930, 1890, 3810, 7650));
}

TEST_F(Sparkplug, TheDeathOfAnEarlierConnectionIsIgnored) {
  metric(0, 4, "bdSeq", 8);
  EXPECT_THAT(listed(send("NBIRTH", 0).decoded), IsEmpty());
  metric(0, 3, "bdSeq", 8);
  EXPECT_FALSE(send("NDEATH", 0).voids_values);
  metric(0, 4, "bdSeq", 8);
  EXPECT_TRUE(send("NDEATH", 0).voids_values);
}

}  // namespace
}  // namespace mife
