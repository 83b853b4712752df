#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"

#include <gmock/gmock.h>

#include <set>

namespace ridgeline::measure {
namespace {

using ::testing::HasSubstr;

struct Opened {
  explicit Opened(const std::string& text, const DeviceOptions& options = {})
      : task(parse_task_text(text)), problem(make_problem(task, info.target)),
        device(open_device(task, info, options)) {
    EXPECT_TRUE(device->start(std::nullopt, {}));
  }

  Trial first_trial() {
    device->submit(problem.prior.seed_configs.at(0));
    return device->collect({}).value().trial;
  }

  Task task;
  DeviceInfo info = find_device("cpu", 1);
  Problem problem;
  std::unique_ptr<Device> device;
};

TEST(LocalDevice, ReturnsEachSubmittedConfigOnce) {
  for (const int jobs : {1, 3}) {
    Opened opened("matmul m=31 n=47 k=13", {.jobs = jobs});
    Random random(1);
    std::multiset<Config> sent;
    std::multiset<Config> returned;
    while (returned.size() < 8) {
      while (sent.size() < 8 && opened.device->capacity() > 0) {
        opened.device->submit(*sent.insert(opened.problem.space.sample(random).value()));
      }
      const Outcome outcome = opened.device->collect({}).value();
      EXPECT_EQ(outcome.trial.status, Status::ok) << outcome.trial.log;
      EXPECT_THAT(outcome.artefact->object, ::testing::StartsWith("\177ELF"));
      returned.insert(outcome.trial.config);
    }
    EXPECT_EQ(sent, returned);
    EXPECT_FALSE(opened.device->collect({}));
  }
}

TEST(LocalDevice, MeasuresABatchInTheOrderSubmittedHoweverLongEachBuildTakes) {
  // With more builders than spare cores, they all end before the first is measured.
  Opened opened("matmul m=31 n=47 k=13", {.jobs = find_device("cpu", 1).cores});
  Random random(1);
  std::vector<Config> sent;
  std::vector<Config> returned;
  while (returned.size() < 12) {
    while (opened.device->capacity() > 0) {
      opened.device->submit(sent.emplace_back(opened.problem.space.sample(random).value()));
    }
    returned.push_back(opened.device->collect({}).value().trial.config);
  }
  sent.resize(returned.size());
  EXPECT_EQ(sent, returned);
}

TEST(LocalDevice, ASlowBuildIsABuildTimeout) {
  const Trial trial = Opened("matmul m=64 n=64 k=64", {.timing = {.build_timeout_s = 1e-6}}).first_trial();
  EXPECT_EQ(trial.status, Status::build_timeout);
  EXPECT_THAT(trial.log, HasSubstr("--build-timeout"));
}

TEST(LocalDevice, AMissingLinkerIsABuildError) {
  const std::string path = std::getenv("PATH");
  setenv("PATH", "/nonexistent", 1);
  const Trial trial = Opened("matmul m=8 n=8 k=8").first_trial();
  setenv("PATH", path.c_str(), 1);
  EXPECT_EQ(trial.status, Status::build_error);
  EXPECT_THAT(trial.log, HasSubstr("cannot start ld"));
}

// A library is kept only if its answer is right, so this also checks how each task is described to it.
TEST(LocalDevice, AVendorLibraryRunsEachOperator) {
  if (find_device("cpu", 0).vendors.size() < 2) {
    GTEST_SKIP() << "this build lacks OpenBLAS or oneDNN";
  }
  for (const char* task :
       {"matmul m=9 n=20 k=33 batch=2 dtype=f64", "dense m=9 n=20 k=33 dtype=f64",
        "dense m=9 n=20 k=33 bias=1 residual=1 act=relu const=W",
        "conv2d n=2 ic=4 h=9 w=8 oc=6 kh=3 kw=2 stride=2,1 pad=1,1,2,0 dilation=1,3 groups=2 layout=nhwc",
        "conv2d ic=16 h=7 w=7 oc=32 kh=3 kw=3 pad=1 bias=1 act=relu const=W"}) {
    // Many brief samples, so that a busy machine leaves some undisturbed.
    const Opened opened(task, {.timing = {.number = 1, .repeat = 20}});
    const Baseline baseline = opened.device->baseline({});
    EXPECT_NE(baseline.vendor, "") << task;
    opened.device->submit(opened.problem.prior.seed_configs.at(0));
    EXPECT_GT(opened.device->collect({}).value().calibration.vendor_time_s.value_or(0), 0) << task;
    EXPECT_GT(baseline.peak_gflops.value_or(0), 0) << task;
  }
  EXPECT_EQ(Opened("--expr 'Y[i] = X[i]' i=9").device->baseline({}).vendor, "");
}

} // namespace
} // namespace ridgeline::measure
