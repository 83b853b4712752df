#include "core/base/error.h"
#include "core/profiler/trace/loose_json.h"
#include "core/profiler/trace/merge.h"
#include "tests/core/profiler/trace/reading.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sys/stat.h>
#include <thread>

namespace ridgeline::trace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::string span(const std::string& name, const std::string& ts, const std::string& rest = R"("dur":1)") {
  return fmt::format(R"({{"ph":"X","name":"{}","pid":1,"tid":2,"ts":{},{}}})", name, ts, rest);
}

TEST(Chrome, TimesAreReadFromTheirDigits) {
  EXPECT_EQ(nanoseconds("1712195495406752.797"), 1712195495406752797);
  EXPECT_EQ(nanoseconds("\"12.5\""), 12500);
  EXPECT_EQ(nanoseconds("-1.2346e-1"), -123);
  EXPECT_EQ(nanoseconds("1.7E+15"), 1700000000000000000);
  EXPECT_EQ(nanoseconds("0.00050000000000000000000000000000000000000000001"), 1);
  for (const char* bad : {"", "-", "1e", "1.2.3", "NaN", "null", "99999999999999999999999"}) {
    EXPECT_EQ(nanoseconds(bad), std::nullopt) << bad;
  }
}

TEST(Chrome, NamesThatAreNotValidJsonAreKept) {
  const Trace trace = read_text("\xef\xbb\xbf[" + span("tab\there", "1") + "," + span(R"(C:\data\x)", "2") +
                                "," + span(R"(say "so" now)", "3") + "," + span("bad\xff", "4") + "," +
                                span(R"(\ud83d\ude00\"\n)", "5") + "," + span(R"(D:\)", "6") + "," +
                                span("big", "7", R"("args":{"n":123456789012345678901234567890})") + "]");
  EXPECT_THAT(events_of(trace),
              ElementsAre("tab\there 1000+1000 0", R"(C:\data\x 2000+1000 0)", R"(say "so" now 3000+1000 0)",
                          "bad\uFFFD 4000+1000 0", "\U0001F600\"\n 5000+1000 0", R"(D:\ 6000+1000 0)",
                          "big 7000+0 0"));
  EXPECT_THAT(warnings_of(trace), ElementsAre("names that are not valid UTF-8: 1"));
}

TEST(Chrome, AFileCutAnywhereKeepsItsWholeEvents) {
  const std::string head = R"({"other":{"a":[1,"]"]},"traceEvents":[)" + span("first", "1");
  const std::string whole = head + ",\n" + span("second", "5", R"("args":{"a":"}"})") + R"(],"after":12})";
  for (std::size_t size = head.size(); size < whole.size(); ++size) {
    const Trace trace = read_text(whole.substr(0, size));
    EXPECT_EQ(trace.events(), size < whole.rfind(']') ? 1 : 2) << size;
    EXPECT_THAT(warnings_of(trace), testing::Contains(HasSubstr("cut short"))) << size;
  }
  EXPECT_THAT(warnings_of(read_text(whole)), IsEmpty());
  EXPECT_THAT(warnings_of(read_text("[" + span("a", "1") + ",\n")), IsEmpty());
}

TEST(Chrome, DamageCostsOnlyTheEventsThatItTouches) {
  const std::string good = span("a", "1");
  const Trace trace =
      read_text("[" + good + R"(,{"ph":"X","na)" + std::string(9, 0) + R"(":,,1},)" + span("b", "5") + "]");
  EXPECT_THAT(events_of(trace), ElementsAre("a 1000+1000 0", "b 5000+1000 0"));
  EXPECT_THAT(warnings_of(trace),
              ElementsAre(HasSubstr(fmt::format("the first at byte {}: 1", good.size() + 2))));
}

TEST(Chrome, WhatIsNoTraceIsRefused) {
  for (const char* text : {"", "hello", R"({"cache":{}})", "[1,2]", R"([{"a":1}])", "SQLite format 3"}) {
    EXPECT_THAT([&] { read_text(text); }, ThrowsMessage<InputError>(HasSubstr("file is"))) << text;
  }
  EXPECT_EQ(read_text(R"({"traceEvents":[]})").events(), 0);
}

TEST(Chrome, UnorderedHalvesPairAndTheRestAreCounted) {
  const Trace trace =
      read_text(R"([{"ph":"E","ts":9,"pid":1,"tid":"2"},{"ph":"B","name":"outer","ts":1,"pid":1,"tid":2},
    {"ph":"B","name":"inner","ts":1,"pid":1,"tid":2},{"ph":"E","ts":"4","pid":1,"tid":2},{"ph":"E","ts":10,"pid":1,"tid":2},
    {"ph":"B","name":"open","ts":11,"pid":1,"tid":2},{"ph":"X","name":"back","ts":20,"dur":-3,"pid":1,"tid":3},
    {"ph":"b","name":"job","cat":"c","id":"0x1","ts":2,"pid":1,"tid":4},{"ph":"e","cat":"c","id":"0x1","ts":6,"pid":1,"tid":5}])");
  EXPECT_THAT(events_of(trace), ElementsAre("outer 1000+8000 0", "open 11000+9000 0", "inner 1000+3000 1",
                                            "back 20000+0 0", "job 2000+4000 0"));
  EXPECT_THAT(warnings_of(trace),
              testing::UnorderedElementsAre(HasSubstr("end before they start"), "ends with no span open: 1",
                                            "spans that never ended: 1"));
}

TEST(Chrome, OneEventAtZeroDoesNotStretchTimesFrom1970) {
  const Trace trace = read_text("[" + span("a", "1712195495406752.797") + "," +
                                span("b", "1712195495406755") + "," + span("zero", "0") + "]");
  EXPECT_EQ(trace.first_ns, 1712195495406752797);
  EXPECT_EQ(trace.last_ns - trace.first_ns, 3203);
  EXPECT_EQ(trace.events(), 3);
}

TEST(Chrome, AFilePastFourGigabytesIsReadToItsEnd) {
  const TemporaryFolder folder;
  const std::filesystem::path pipe = folder.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] {
    std::ofstream stream(pipe);
    const std::string filler = span("a", "1", "\"unused\":\"" + std::string(1 << 16, 'x') + "\"") + ",";
    stream << "[";
    for (int i = 0; i < 1 << 16; ++i) {
      stream << filler;
    }
    stream << "?," << span("b", "9") << "]";
  });
  const Trace trace = importers::read_trace(pipe);
  EXPECT_EQ(trace.events(), 65537);
  EXPECT_THAT(warnings_of(trace), ElementsAre(HasSubstr("at byte 429")));
}

TEST(Chrome, TracesMergeByTheirWallClocks) {
  const std::vector<Trace> traces{read_text(R"({"traceEvents":[)" + span("late", "7") +
                                            R"(],"baseTimeNanoseconds":1700000000000000001})"),
                                  read_text("[" + span("early", "1700000000000002") + "]"),
                                  read_text("[" + span("unknown", "55") + "]")};
  const Trace trace = merged(traces, std::vector<std::string>{"x", "y", "z"});
  EXPECT_THAT(events_of(trace),
              ElementsAre("late 1700000000000007001+1000 0", "early 1700000000000002000+1000 0",
                          "unknown 1700000000000002000+1000 0"));
  EXPECT_THAT(warnings_of(trace), ElementsAre(HasSubstr("z does not know the wall clock")));
}

} // namespace
} // namespace ridgeline::trace
