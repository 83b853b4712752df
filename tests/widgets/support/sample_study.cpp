#include "tests/widgets/support/sample_study.h"

#include "core/base/files/file.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::samples {
namespace {

std::vector<Value> numbers(std::initializer_list<std::int64_t> list) {
  return {list.begin(), list.end()};
}

} // namespace

store::Study small_study() {
  return {.id = 1,
          .task = "matmul m=1000 n=1000 k=1000 dtype=f32",
          .title = "small",
          .flops = 2e9,
          .device = "cpu",
          .target = {.isa = "avx2"},
          .generator = "sample",
          .knobs = {{"mr", numbers({2, 4, 8})},
                    {"nr", numbers({16, 32})},
                    {"order", {std::string("mn"), std::string("=nm")}}},
          .space_size = {.count = 12, .exact = true},
          .strategy = "auto",
          .baseline = {.peak_gflops = 250, .vendor = "oneDNN", .vendor_time_s = 0.0125}};
}

std::vector<Trial> small_trials() {
  return {
      {.number = 1, .config = {0, 0, 0}, .time_s = 0.040, .wall_s = 0.5},
      {.number = 2, .config = {1, 0, 0}, .time_s = 0.020, .wall_s = 1},
      {.number = 3,
       .config = {2, 1, 0},
       .status = Status::run_error,
       .log = "<b>it crashed</b>",
       .wall_s = 1.5},
      {.number = 4, .config = {0, 1, 1}, .time_s = 0.025, .wall_s = 2},
      {.number = 5,
       .config = {1, 1, 1},
       .time_s = 0.010,
       .ci_s = 0.0002,
       .samples_s = {0.0099, 0.010, 0.0101},
       .wall_s = 2.5},
      {.number = 6, .config = {2, 0, 1}, .status = Status::wrong_answer, .log = "C[0,0] is 1", .wall_s = 3}};
}

void count_trial(store::Study& study, const Trial& trial) {
  study.trials += 1;
  study.wall_s = trial.wall_s;
  if (trial.status == Status::ok) {
    study.ok += 1;
    if (!study.best || trial.time_s < study.best->time_s) {
      study.best = {
          .trial = trial.number, .config = trial.config, .time_s = trial.time_s, .ci_s = trial.ci_s};
    }
  }
}

store::StudyId store_small_study(store::Library& library, const std::string& title) {
  store::Study study = small_study();
  study.title = title;
  study.id = library.create(study);
  for (const Trial& trial : small_trials()) {
    count_trial(study, trial);
    library.append(study, trial);
  }
  study.state = store::State::done;
  library.update(study);
  return study.id;
}

store::StudyId store_long_study(store::Library& library, std::int64_t trials) {
  store::Study study = small_study();
  study.title = "long";
  study.knobs.clear();
  for (int knob = 0; knob < 20; ++knob) {
    study.knobs.push_back({"k" + std::to_string(knob), numbers({1, 2, 4, 8, 16, 32, 64, 128})});
  }
  study.space_size = {.count = 1.15e18};
  study.id = library.create(study);
  Random random(1);
  for (std::int64_t number = 1; number <= trials; ++number) {
    Trial trial{.number = number, .wall_s = 0.02 * static_cast<double>(number)};
    for (const Knob& knob : study.knobs) {
      trial.config.push_back(random() % knob.values.size());
    }
    if (number % 50 == 0) {
      trial.status = all_statuses.at(1 + random() % (all_statuses.size() - 1));
      trial.log = "it failed";
    } else {
      trial.time_s = 2 / std::uniform_real_distribution(10.0, 230.0)(random);
      trial.samples_s = {0.99 * trial.time_s, trial.time_s, 1.02 * trial.time_s};
    }
    count_trial(study, trial);
    library.append(study, trial);
  }
  study.state = store::State::done;
  library.update(study);
  return study.id;
}

void write_cache_file(const std::filesystem::path& path) {
  std::vector<std::string> entries;
  for (int x = 8; x <= 256; x *= 2) {
    for (int y = 1; y <= 8 && x * y <= 512; y *= 2) {
      for (int tile = 1; tile <= 5; ++tile) {
        for (const std::string kind : {"<b>a</b>", "=b c"}) {
          const double time_ms = std::pow(x > 64 ? 2.3 : 2.0, std::abs(std::log2(x / 64.0))) *
                                 std::pow(y > 2 ? 1.37 : 1.3, std::abs(std::log2(y / 2.0))) *
                                 std::pow(1.011, tile - 1) * (kind[0] == '<' ? 1 : 1.07);
          entries.push_back(fmt::format(
              R"("{0},{1},{2},{3}": {{"x": {0}, "y": {1}, "tile": {2}, "kind": "{3}", "time": {4}}})", x, y,
              tile, kind, x == 8 && y == 8 ? R"("RuntimeFailedConfig")" : fmt::format("{}", time_ms)));
        }
      }
    }
  }
  write_file(
      path,
      R"({"device_name": "Card", "kernel_name": "sample", "tune_params_keys": ["x", "y", "tile", "kind"],
"tune_params": {"x": [8, 16, 32, 64, 128, 256], "y": [1, 2, 4, 8], "tile": [1, 2, 3, 4, 5],
"kind": ["<b>a</b>", "=b c"]}, "objective": "time", "cache": {)" +
          join(entries, ",\n") + "}}");
}

} // namespace ridgeline::samples
