// Real kernels, built and read back, on a machine whose figures are fixed here. Nothing is run or timed, so
// the answers are the same on every host.
#pragma once

#include "core/base/files/file.h"
#include "core/device/measure/problem.h"
#include "core/explain/explain.h"
#include "core/task/user_kernel/kernel.h"
#include "core/tuner/study/study.h"

#include <gmock/gmock.h>

namespace ridgeline::analysis {

class Explaining : public testing::Test {
protected:
  // One core like a Skylake's at 3 GHz.
  void start(const std::string& text) {
    const Task task = parse_task_text(text);
    study = {.task = task.text,
             .flops = task.kernel() ? task.kernel()->flops : task.program().flops(),
             .device = "cpu",
             .device_model = "some other machine",
             .target = target,
             .fingerprint = task.kernel() ? task.kernel()->fingerprint : "",
             .baseline = {.peak_gflops = 96}};
    problem = measure::make_problem(task, study.target);
    study.generator = measure::generator_version(task, study.target);
    study.knobs = problem->space.knobs();
    study.space_size = problem->space.size();
    study.id = library.create(study);
    trials.clear();
  }

  // A time of 0 is a failure.
  void add(const Config& config, double time_s) {
    const Trial& trial = trials.emplace_back(Trial{.number = std::ssize(trials) + 1,
                                                   .config = config,
                                                   .status = time_s > 0 ? Status::ok : Status::wrong_answer,
                                                   .time_s = time_s,
                                                   .metrics = metrics});
    library.append(study, trial);
    if (time_s > 0 && (!study.best || time_s < study.best->time_s)) {
      study.best = {.trial = trial.number, .config = config, .time_s = time_s};
    }
  }
  void add(const std::string& config, double time_s) { add(study::parse_config(*problem, config), time_s); }

  Explanation of_trial(std::int64_t number, bool reads_code = true) {
    Columns columns(study.knobs);
    for (const Trial& trial : trials) {
      columns.add(trial);
    }
    const StaticAnalysis static_analysis(library, study);
    const Trial& trial = trials.at(number - 1);
    const Ceilings ceilings{{{"L1", 190e9}, {"L2", 80e9}, {"L3", 35e9}, {"memory", 12e9}}};
    // Of a study's best trial the library would give the stored code, and these have none.
    store::Study unraced = study;
    unraced.best.reset();
    return explain(study, static_analysis, trial,
                   reads_code ? read_kernel(library, unraced, static_analysis, trial) : KernelCode(),
                   ceilings, columns);
  }

  Explanation explained(const std::string& text, const std::string& config, double gflops) {
    start(text);
    add(config, *study.flops / gflops * 1e-9);
    return of_trial(1);
  }

  // `lines` describe the kernel, which is in C.
  std::string write_kernel(const std::string& lines, const std::string& source) {
    const auto file = folder.path() / "kernel.c";
    write_file(file, "/* ridgeline\n" + lines + "\n*/\n" + source + "\n");
    return file.string();
  }

  Explanation matmul(const std::string& sizes, const std::string& config, double gflops) {
    return explained(
        "matmul " + sizes,
        "cols=n,rows=m,vector=cols,lanes=8,pack_n=none,pack_m=none,ahead=none,prefetch=0," + config, gflops);
  }

  // A sum of products of x and y, which have `count` elements each.
  Explanation own(const std::string& count, const std::string& body, double gflops) {
    return explained(
        write_kernel("kernel dot\ndefine N = " + count +
                         "\nknob UNUSED = 1\ninput f32 x[N]\ninput f32 y[N]\noutput f32 z[N]\nflops 2 * N\n"
                         "flags -march=haswell -fno-tree-vectorize",
                     "void dot(const float* x, const float* y, float* z) {" + body + "}"),
        "UNUSED=1", gflops);
  }

  std::int64_t advised(const Explanation& found, const std::string& knob) {
    const auto named = std::ranges::find(study.knobs, knob, &Knob::name);
    return std::get<std::int64_t>(
        named->values.at(found.advice.config.value().at(named - study.knobs.begin())));
  }

  Target target{.isa = "avx2", .l1_bytes = 32 << 10, .l2_bytes = 256 << 10, .l3_bytes = 8 << 20};
  TemporaryFolder folder;
  store::Library library{folder.path() / "library.db"};
  store::Study study;
  std::optional<measure::Problem> problem;
  std::vector<Trial> trials;
  std::map<std::string, double> metrics; // Of the trials that are added next.
};

} // namespace ridgeline::analysis
