// Kernels written in C, right and wrong, through a real runner process.
#include "core/base/clock.h"
#include "core/compiler/tensor/reference/inputs.h"
#include "core/device/measure/workers/runner.h"
#include "core/task/task.h"

#include <gmock/gmock.h>

namespace ridgeline::measure {
namespace {

using ::testing::HasSubstr;

constexpr const char* right = "for (int i = 0; i < 100; ++i) y[i] = 2 * x[i];";

class RunnerTest : public ::testing::Test {
protected:
  std::string kernel(const std::string& body, const std::string& shared_bytes = "8") {
    const std::string source = folder.path() / "kernel.c";
    const std::string image = folder.path() / "kernel.so";
    write_file(source,
               "#include \"runtime.h\"\n#include <stdio.h>\n#include <unistd.h>\n"
               "static void run(int64_t step, int64_t part, void* const* a, void* shared, void* scratch) {\n"
               "float* x = a[0]; float* y = a[1]; long* calls = shared;\n" +
                   body +
                   "}\nstatic const int64_t parts = 1;\n"
                   "const rl_kernel ridgeline_kernel = {1, 0, " +
                   shared_bytes + ", 0, 0, 1, &parts, run};\n");
    run_tool({"cc", "-shared", "-fPIC", "-I", RUNTIME_FOLDER, "-o", image, source});
    return read_file(image);
  }

  static constexpr const char* task = "--expr 'Y[i] = 2 * X[i]' i=100";

  static Runner runner(TimingOptions timing = {}) {
    return Runner({.task = task, .target = {.isa = "sse2"}, .timing = timing});
  }

  // Of a new best: two on ordinary inputs, and one on each set of hard ones.
  static std::size_t checking_calls() {
    return 2 + tensor::hard_inputs(parse_task_text(task).program()).size();
  }

  // How often a kernel is called in one trial, and its samples.
  std::pair<std::size_t, Measurement> count_calls(TimingOptions timing) {
    const std::filesystem::path tally = folder.path() / "tally";
    write_file(tally, "");
    const std::string body =
        "usleep(6000); FILE* f = fopen(\"" + tally.string() + "\", \"a\"); fputc('x', f); fclose(f);";
    Measurement result = runner(timing).measure(kernel(body + right), {}).value();
    return {read_file(tally).size(), std::move(result)};
  }

  TemporaryFolder folder;
};

TEST_F(RunnerTest, EachFaultGetsItsStatusAndCostsOneTrial) {
  Runner one = runner({.timeout_s = 2});
  const std::string good = kernel(right);
  ASSERT_TRUE(one.measure(good, {}).value().is_best);
  const std::vector<std::tuple<std::string, Status, std::string>> cases{
      {kernel(right + std::string("y[41] *= 1.001f;")), Status::wrong_answer, "Y[41] is"},
      {kernel("for (int i = 0; i < 99; ++i) y[i] = 2 * x[i];"), Status::wrong_answer,
       "Y[99] was never written"},
      {kernel("for (int i = 0; i < 100; ++i) y[i] += 2 * x[i];"), Status::wrong_answer, "Y[0]"},
      {kernel(right + std::string("y[100] = 0;")), Status::wrong_answer, "wrote past the end of Y"},
      {kernel(right + std::string("y[-1] = 0;")), Status::wrong_answer, "wrote before the start of Y"},
      {kernel("y[200] = 0;"), Status::run_error, "signal 11"},
      {kernel("x[0] = 0;"), Status::run_error, "signal 11"},
      {kernel("fputs(\"last words\", stderr); _exit(7);"), Status::run_error,
       "exited with status 7\nlast words"},
      {kernel("for (;;) {}"), Status::run_timeout, "ran for longer than 2.00 s"},
      {kernel(right, "1L << 55"), Status::invalid, "needs 32.0 PiB of working memory"},
      {"not an ELF file", Status::run_error, "cannot load the kernel"},
  };
  for (const auto& [image, status, log] : cases) {
    const Measurement result = one.measure(image, {}).value();
    EXPECT_STREQ(to_string(result.status), to_string(status)) << log;
    EXPECT_THAT(result.log, HasSubstr(log));
    EXPECT_FALSE(result.is_best);
    EXPECT_EQ(one.measure(good, {}).value().status, Status::ok) << "after " << log;
  }
}

TEST_F(RunnerTest, AnOutputOfWholePagesStartsWithinOneAndIsStillGuarded) {
  Runner one({.task = "--expr 'Y[i] = 2 * X[i]' i=1024", .target = {.isa = "sse2"}});
  const std::string all = "for (int i = 0; i < 1024; ++i) y[i] = 2 * x[i];";
  EXPECT_EQ(one.measure(kernel("if ((long)y % 4096 != 0) " + all), {}).value().status, Status::ok);
  EXPECT_THAT(one.measure(kernel(all + "y[1024] = 0;"), {}).value().log, HasSubstr("past the end of Y"));
}

TEST_F(RunnerTest, AKernelThatIsRightOnlyOnceNeverWins) {
  const Measurement result =
      runner().measure(kernel(std::string("if ((*calls)++ == 0) ") + right), {}).value();
  EXPECT_EQ(result.status, Status::wrong_answer);
  EXPECT_THAT(result.log, HasSubstr("on a later call"));
}

TEST_F(RunnerTest, AKernelThatIsRightOnlyOnOrdinaryInputsNeverWins) {
  for (const auto& [value, inputs] :
       {std::pair("x[i] == x[i] ? 2 * x[i] : 0", "a lone NaN"),
        std::pair("x[i] > 1e30 || x[i] < -1e30 ? 1e30 : 2 * x[i]", "a lone infinity"),
        std::pair("2 * ((x[i] + 1e-3 * x[99 - i]) - (float)(1e-3 * x[99 - i]))", "very different scales"),
        std::pair("x[i] > 999 && x[i] < 1001 && x[0] > 999 && x[1] > 999 ? 0 : 2 * x[i]", "a large offset"),
        std::pair("x[i] == 0 ? 1 : 2 * x[i]", "mostly zeros")}) {
    const Measurement result =
        runner()
            .measure(kernel(std::string("for (int i = 0; i < 100; ++i) y[i] = ") + value + ";"), {})
            .value();
    EXPECT_EQ(result.status, Status::wrong_answer) << value;
    EXPECT_THAT(result.log, HasSubstr(inputs));
  }
}

TEST_F(RunnerTest, AConfigIsNotCondemnedBecauseTheMachineSlowedSinceTheBestRan) {
  const std::filesystem::path busy = folder.path() / "busy";
  const std::string image =
      kernel("usleep(access(\"" + busy.string() + "\", F_OK) ? 1000 : 100000);" + right);
  Runner one = runner();
  const double best_s = one.measure(image, {}).value().time_s;
  write_file(busy, "");
  EXPECT_LT(one.measure(image, {}).value().time_s, 10 * best_s);
}

TEST_F(RunnerTest, AConfigIsNotCondemnedForTheCallsInWhichTheCachesFill) {
  Runner one({.task = task, .target = {.isa = "sse2", .l2_bytes = 64}});
  ASSERT_TRUE(one.measure(kernel(std::string("usleep(500);") + right), {}).value().is_best);
  // The check makes the first call. A busy machine may oversleep, and each try loads the kernel afresh.
  const std::string cold = kernel(std::string("if (++*calls <= 3) usleep(1500);") + right);
  bool has_won = false;
  for (int tries = 0; tries < 5 && !has_won; ++tries) {
    has_won = one.measure(cold, {}).value().is_best;
  }
  EXPECT_TRUE(has_won);
}

TEST_F(RunnerTest, AWinClaimsNoMoreThanAnEarlierBestBearsOut) {
  const std::filesystem::path turned = folder.path() / "turned";
  const auto sleeper = [&](const std::string& before_us, const std::string& after_us) {
    return kernel("usleep(access(\"" + turned.string() + "\", F_OK) ? " + before_us + " : " + after_us +
                  ");" + right);
  };
  Runner one = runner({.repeat = 9});
  ASSERT_TRUE(one.measure(sleeper("60000", "1000"), {}).value().is_best);
  const Measurement second = one.measure(sleeper("40000", "40000"), {}).value();
  ASSERT_TRUE(second.is_best);
  write_file(turned, "");
  const Measurement third = one.measure(sleeper("4000", "4000"), {}).value();
  EXPECT_TRUE(third.is_best);
  EXPECT_NEAR(third.time_s / second.time_s, 1, 0.001);
}

TEST_F(RunnerTest, NumberAndRepeatSetTheCalls) {

  for (const bool flush : {false, true}) {
    const auto [calls, result] = count_calls({.number = 3, .repeat = 4, .flush_cache = flush});
    EXPECT_EQ(calls, checking_calls() + 3 * 4);
    EXPECT_EQ(result.samples_s.size(), 4U);
  }
}

TEST_F(RunnerTest, MinRepeatMsLengthensEachSample) {
  const auto [calls, result] = count_calls({.number = 1, .repeat = 1, .min_repeat_ms = 60});
  EXPECT_GE(static_cast<double>(calls - checking_calls()) * result.samples_s.at(0), 0.06);
}

TEST_F(RunnerTest, AKernelThatCrashesInARaceLosesOnlyItsOwnPlace) {
  const std::string crashes_later = std::string("if (++*calls > 2) { x[0] = 0; }") + right;
  const RaceRequest request{
      {kernel(std::string("usleep(20000);") + right), kernel(crashes_later), kernel(right)}, now_s()};
  const RaceReply reply = runner().race(request, {}).value();
  ASSERT_EQ(reply.placings.size(), 2U);
  EXPECT_EQ(reply.placings[0].image, 2U);
  EXPECT_EQ(reply.placings[1].image, 0U);
}

TEST_F(RunnerTest, ARaceRanksTheRightKernelsAndLeavesOutTheWrong) {
  const RaceRequest request{{kernel(std::string("usleep(20000);") + right), kernel(""), kernel(right)},
                            now_s()};
  const RaceReply reply = runner().race(request, {}).value();
  ASSERT_EQ(reply.placings.size(), 2U);
  EXPECT_EQ(reply.placings[0].image, 2U);
  EXPECT_EQ(reply.placings[1].image, 0U);
}

TEST_F(RunnerTest, ADeadlineCancelsAnEndlessKernel) {
  EXPECT_EQ(runner({.timeout_s = 3000}).measure(kernel("for (;;) {}"), {.deadline_s = now_s() + 0.3}),
            std::nullopt);
}

} // namespace
} // namespace ridgeline::measure
