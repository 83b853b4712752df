#include "core/base/files/json_reader.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

#include <cmath>

namespace ridgeline {
namespace {

std::string json_error(const std::string& text) {
  return testing::input_error([&] { return JsonReader::parse(text); });
}

TEST(JsonText, HasPythonsNumbersToTheLastBit) {
  const Json list = JsonReader::parse("[NaN, -Infinity, 0.9868011474609375, 2.2250738585072011e-308, "
                                      "-9223372036854775808, 9223372036854775808, 2.0]");
  EXPECT_TRUE(std::isnan(list.at(0).real));
  EXPECT_EQ(list.at(1).real, -HUGE_VAL);
  EXPECT_EQ(list.at(2).real, 0.9868011474609375);
  EXPECT_EQ(list.at(3).real, 2.2250738585072011e-308);
  EXPECT_EQ(list.at(4).integer, INT64_MIN);
  EXPECT_EQ(list.at(5).real, 0x1p63);
  EXPECT_EQ(list.at(6).kind, Json::Kind::real);
}

TEST(JsonText, TakesWhatOtherWritersLeave) {
  const Json list = JsonReader::parse("[nan, inf, \"a\tb\"]");
  EXPECT_TRUE(std::isnan(list.at(0).real));
  EXPECT_EQ(list.at(1).real, HUGE_VAL);
  EXPECT_EQ(list.at(2).text, "a\tb");
}

TEST(JsonText, GivesUtf8ForEscapes) {
  EXPECT_EQ(JsonReader::parse(R"(["\u00b5\ud83d\ude80\udcff\ud7a3\n"])").at(0).text, "µ🚀\ufffd\ud7a3\n");
}

TEST(JsonText, LeavesNothingOfATreeThatIsUsedAgain) {
  Json json;
  JsonReader::parse(R"({"a": [1, 2, 3], "b": {"c": "d"}, "e": 1})", json);
  JsonReader::parse(R"([[true,], null,])", json);
  EXPECT_EQ(dump(json), "[[true], null]");
  EXPECT_EQ(json.at(0).key, "");
  EXPECT_TRUE(json.at(1).items.empty());
}

TEST(JsonText, IsCutShortAtAnyByte) {
  const std::string text = R"({"a": [-1.5e3, NaN, true, null], "b\ud83d\ude80": "\n"})";
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_THROW(static_cast<void>(JsonReader::parse(text.substr(0, size))), CutShort) << size;
  }
  EXPECT_THROW(static_cast<void>(JsonReader::parse("[\"torn\r\n")), CutShort);
}

TEST(JsonText, ErrorsNameTheColumnAndTheCause) {
  EXPECT_EQ(json_error("[1 2]"), "column 4: expected ',' or ']'");
  EXPECT_EQ(json_error("[\n?]"), "column 1: expected a value");
  EXPECT_EQ(json_error("[NInf]"), "column 6: 'NInf' is not a JSON value");
  EXPECT_EQ(json_error("{a: 1}"), "column 2: expected a name in double quotes");
  EXPECT_EQ(json_error("[\"a\n\"]"), "column 5: a string is never closed");
  EXPECT_EQ(json_error(std::string(200, '[')), "column 102: the values are nested too deeply");
  EXPECT_THAT(json_error("[\"" + std::string(25 << 20, 'a')), ::testing::HasSubstr("never closed"));
}

} // namespace
} // namespace ridgeline
