#include "core/base/files/file.h"
#include "core/base/files/json_reader.h"
#include "core/base/text.h"
#include "core/library/importers/recording.h"
#include "tests/core/input_error.h"
#include "tests/core/library/importers/shared_data.h"

#include <gmock/gmock.h>
#include <zlib.h>

#include <span>

namespace ridgeline::importers {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string header = R"("device_name": "Card \u00b5\ud83d\ude80", "kernel_name": "blur",
  "tune_params_keys": ["tile", "order", "fast"],
  "tune_params": {"tile": [8, 0.5, 2], "order": ["yx", "xy"], "fast": [true, false]})";
const std::string entries = R"(
"a": {"tile": 8, "order": "yx", "fast": true, "time": 2.5, "times": [2, 3], "compile_time": 500, "GB/s": NaN},
"b": {"tile": 0.5, "order": "xy", "fast": false, "time": "CompilationFailedConfig"},
"c": {"tile": 2.0, "order": "xy", "fast": true, "time": 1.5, "times": [900, 901]},)";
const std::string cache = "{" + header + R"(, "cache": {)" + entries + "}}";

class RecordingTest : public ::testing::Test {
protected:
  Recording read(const std::string& text) {
    write_file(path, text);
    return *read_recording(path);
  }
  std::string error(const std::string& text) {
    return testing::input_error([&] { return read(text); });
  }
  std::string gzipped(const std::string& text) {
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return read_file(path);
  }
  static std::vector<Status> statuses(const Recording& recording) {
    std::vector<Status> found(recording.trials.size());
    std::ranges::transform(recording.trials, found.begin(), &Trial::status);
    return found;
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "blur.json.gz";
};

TEST_F(RecordingTest, ReadsACacheWithFloatStringAndBoolKnobs) {
  const Recording recording = read(cache);
  EXPECT_EQ(recording.title, "blur");
  EXPECT_EQ(recording.kernel, "blur");
  EXPECT_EQ(recording.device, "Card µ🚀");
  EXPECT_THAT(recording.knobs[0].values, ElementsAre(Value(0.5), Value(2.0), Value(8.0)));
  EXPECT_THAT(recording.knobs[2].values, ElementsAre(Value(false), Value(true)));
  EXPECT_THAT(statuses(recording), ElementsAre(Status::ok, Status::build_error, Status::ok));
  EXPECT_EQ(to_string(recording.knobs, recording.best()->config), "tile=2,order=xy,fast=true");
  EXPECT_DOUBLE_EQ(recording.best()->time_s, 0.0015);
  EXPECT_THAT(recording.best()->samples_s, ElementsAre()); // They belie its time.
  EXPECT_THAT(recording.trials[0].samples_s, ElementsAre(DoubleEq(0.002), DoubleEq(0.003)));
  EXPECT_DOUBLE_EQ(recording.trials[0].phases.build_s, 0.5);
}

TEST_F(RecordingTest, KnowsEachReleasesWayOfWritingAFailure) {
  const Recording recording = read(R"({"tune_params_keys": ["a"], "cache": {
    "1": {"a": 1, "time": 1e20}, "2": {"a": 2, "__error__": "InvalidConfig"},
    "3": {"a": 3, "time": "RuntimeFailedConfig"}, "4": {"a": 4, "time": 0}, "5": {"a": 5}, "6": {"time": 1}}})");
  EXPECT_THAT(statuses(recording),
              ElementsAre(Status::run_error, Status::invalid, Status::run_error, Status::run_error));
  EXPECT_EQ(recording.skipped, 2);
  EXPECT_EQ(recording.best(), nullptr);
}

TEST_F(RecordingTest, ACacheCutAtAnyByteKeepsItsWholeEntries) {
  for (std::size_t size = cache.find("NaN}") + 4; size < cache.size(); ++size) {
    const std::string cut = cache.substr(0, size);
    const Recording recording = read(cut);
    EXPECT_TRUE(recording.interrupted);
    EXPECT_EQ(recording.trials.size(),
              1 + (cut.find("Config\"}") != cut.npos) + (cut.find("901]}") != cut.npos));
  }
  EXPECT_THAT(error("{" + header + R"(, "cache": {)"), HasSubstr("holds no configs"));
}

TEST_F(RecordingTest, TheFingerprintFollowsTheTimesAndNotTheForm) {
  const std::string fingerprint = read(cache).fingerprint;
  EXPECT_EQ(read(gzipped(cache)).fingerprint, fingerprint);
  EXPECT_EQ(read("\xef\xbb\xbf{\"cache\": {" + entries + "},\r\n" + header + "}").fingerprint, fingerprint);
  const Recording twin = read(R"({"results": [
    {"configuration": {"fast": true, "order": "xy", "tile": 2}, "invalidity": "correct",
     "measurements": [{"name": "time", "value": 1500, "unit": ""}]},
    {"configuration": {"fast": true, "order": "yx", "tile": 8}, "invalidity": "correct",
     "measurements": [{"name": "Time ", "value": 2.5, "unit": "miliseconds"}]},
    {"configuration": {"fast": false, "order": "yx", "tile": 8}, "invalidity": "constraints"},
    {"configuration": {"fast": false, "order": "xy", "tile": 0.5}, "invalidity": "timeout", "correctness": 1}],
    "metadata": {"timeunit": "microseconds"}})");
  EXPECT_EQ(twin.fingerprint, fingerprint);
  EXPECT_THAT(statuses(twin), ElementsAre(Status::ok, Status::ok, Status::run_timeout));
  EXPECT_NE(read(std::string(cache).replace(cache.find("2.5"), 3, "2.6")).fingerprint, fingerprint);
}

TEST_F(RecordingTest, AT4ObjectiveThatIsATimeIsTheTime) {
  const Recording recording =
      read(R"({"results": [{"configuration": {"a": 1}, "objectives": ["flops", "TotalDuration"],
    "times": {"compilation_time": 500000, "runtimes": [96]}, "measurements": [
      {"name": "flops", "value": 7, "unit": ""}, {"name": "TotalDuration", "value": 96, "unit": "Microseconds"}]}]})");
  const Trial& trial = recording.trials.at(0);
  EXPECT_DOUBLE_EQ(trial.time_s, 96e-6);
  EXPECT_THAT(trial.samples_s, ElementsAre(DoubleEq(96e-6)));
  EXPECT_DOUBLE_EQ(trial.phases.build_s, 0.5);
  EXPECT_THAT(trial.metrics, ElementsAre(::testing::Pair("flops", 7)));
  EXPECT_THAT(error(R"({"results": [{"configuration": {"a": 1}, "objectives": ["energy"],
                        "measurements": [{"name": "energy", "value": 1, "unit": "J"}]}]})"),
              HasSubstr("no objective that is a time"));
}

TEST_F(RecordingTest, TheNumbersThatKttPutsInQuotesAreNumbers) {
  const Recording recording =
      read(R"({"metadata": {"autotuner": "KTT", "device": "A GPU", "timeunit": "seconds"},
    "results": [{"configuration": {"a": "128", "b": "0.500000", "c": "007"}, "measurements": [{"name": "time", "value": 1}]},
                {"configuration": {"a": "32", "b": "0.500000", "c": "007"}, "measurements": [{"name": "time", "value": 2}]}]})");
  EXPECT_THAT(recording.knobs[0].values, ElementsAre(Value(std::int64_t{32}), Value(std::int64_t{128})));
  EXPECT_THAT(recording.knobs[1].values, ElementsAre(Value(0.5)));
  EXPECT_THAT(recording.knobs[2].values, ElementsAre(Value(std::string("007"))));
  EXPECT_EQ(recording.device, "A GPU");
}

TEST_F(RecordingTest, ASinkGetsTheTrialsThatTheRecordingWouldHold) {
  // The later entry of a config takes the place of the first.
  const std::string again = R"("d": {"tile": 8, "order": "yx", "fast": true, "time": 4})";
  const Recording held = read("{" + header + R"(, "cache": {)" + entries + again + "}}");
  ASSERT_EQ(held.trials.size(), 3);
  EXPECT_THAT(held.trials[0].time_s, DoubleEq(4e-3));
  EXPECT_EQ(held.skipped, 1);

  std::vector<Trial> trials;
  const auto streamed = read_recording(path, {}, [&](Trial trial) { trials.push_back(std::move(trial)); });
  EXPECT_TRUE(streamed->trials.empty());
  EXPECT_EQ(streamed->configs(), 3);
  EXPECT_EQ(streamed->fingerprint, held.fingerprint);
  ASSERT_EQ(trials.size(), 3);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    EXPECT_EQ(trials[i].config, held.trials[i].config);
    EXPECT_EQ(trials[i].time_s, held.trials[i].time_s);
  }
}

TEST_F(RecordingTest, NamesTheCauseAndThePlaceOfWhatItCannotRead) {
  EXPECT_THAT(error(""), HasSubstr("blur.json.gz is empty"));
  EXPECT_THAT(error("a,b\n1,2"), HasSubstr("is not a recorded space"));
  EXPECT_THAT(error(R"({"traceEvents": []})"), HasSubstr("neither a Kernel Tuner"));
  EXPECT_THAT(error("{\n \"a\" 1}"), HasSubstr("line 2, column 6: expected ':'"));
  EXPECT_THAT(error(cache + cache), HasSubstr("more text follows"));
  EXPECT_THAT(error(R"({"cache": {"1": {"a": 1}}})"), HasSubstr("tune_params_keys"));
  EXPECT_THAT(error("{\"a\": " + std::string(100000, '[')), HasSubstr("nested too deeply"));
  EXPECT_THAT(error(R"({"results": [{"configuration": {"a": 1},
                        "measurements": [{"name": "time", "value": 1, "unit": "cycles"}]}]})"),
              HasSubstr("'cycles'"));
  EXPECT_THAT(error(gzipped(cache).replace(12, 20, 20, '\xff')), HasSubstr("gzip data is damaged"));
  EXPECT_THAT(testing::input_error([&] { return read_recording(folder.path()); }),
              HasSubstr("Is a directory"));
}

TEST_F(RecordingTest, TheSizeLimitIsOnWhatIsUnpacked) {
  ASSERT_LT(gzipped(std::string(1 << 20, ' ')).size(), 4096);
  EXPECT_THAT(testing::input_error([&] { return JsonReader(path, 1 << 18).at_end(); }),
              HasSubstr("holds more than 256 KiB"));
}

TEST(PublishedSpaces, GiveTheAnswersThatWereComputedWithoutRidgeline) {
  const auto folder = shared_data() / "spaces";
  if (!std::filesystem::exists(folder / "ANSWERS.tsv")) {
    GTEST_SKIP() << "there is no " << folder << "; RIDGELINE_DATA names the folder that holds it";
  }
  const std::vector<std::string> lines = split(trim(read_file(folder / "ANSWERS.tsv")), '\n');
  ASSERT_GT(lines.size(), 1);
  for (const std::string& line : std::span(lines).subspan(1)) {
    const std::vector<std::string> cells = split(line, '\t');
    SCOPED_TRACE(cells[0]);
    const auto recording = read_recording(folder / cells[0]);
    EXPECT_EQ(recording->trials.size(), std::stoul(cells[2]));
    EXPECT_EQ(std::ranges::count(recording->trials, Status::ok, &Trial::status), std::stol(cells[3]));
    EXPECT_DOUBLE_EQ(recording->best()->time_s, std::stod(cells[4]) * 1e-3);
    std::string best;
    for (const char c : cells[5].substr(1, cells[5].size() - 2)) {
      best += c == '"' ? "" : std::string(1, c == ':' ? '=' : c);
    }
    EXPECT_EQ(to_string(recording->knobs, recording->best()->config), best);
  }
}

} // namespace
} // namespace ridgeline::importers
