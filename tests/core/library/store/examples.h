// Studies, trials and processes for the store's tests.
#pragma once

#include "core/base/files/file.h"
#include "core/library/store/library.h"

#include <sys/wait.h>
#include <unistd.h>

namespace ridgeline::store {

inline Study example_study() {
  Study study;
  study.created_unix_s = 1700000000.5;
  study.task = "matmul m=8 n=8 k=8 dtype=f32";
  study.title = "matmul 8×8×8 f32";
  study.flops = 1024;
  study.device = "cpu";
  study.device_model = "A CPU";
  study.target = {.isa = "avx2", .threads = 3, .l1_bytes = 1, .l2_bytes = 2, .l3_bytes = 4};
  study.generator = "cpu-1";
  study.knobs = {{"mr", {std::int64_t{2}, std::int64_t{4}}, "rows"},
                 {"mixed", {1.0, true, std::string("1")}, ""}};
  study.space_size = {6, true};
  study.strategy = "grid";
  study.seed = UINT64_MAX;
  study.jobs = 5;
  study.timing = {7, 8, 9.5, true, 10.5, 11.5};
  study.budget = {.trials = 12, .early_stop = 13};
  return study;
}

inline Trial example_trial(std::int64_t number) {
  return {number,          {1, 2}, Status::ok, 0.1,          0.01, {0.1, 1.0 / 3},
          {{"bytes", 64}}, "",     "local",    {1, 2, 3, 4}, 5.5};
}

// The statements that make the fixture of a schema version.
inline std::string fixture(int version) {
  return version == 0
             ? ""
             : fixture(version - 1) + read_file(FIXTURES "/version_" + std::to_string(version) + ".sql");
}

// Runs `work` in a new process, which then exits unless `work` has killed it.
template <typename Work>
pid_t in_child(Work work) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      work();
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
      _exit(1);
    }
    _exit(0);
  }
  return child;
}

inline int end_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

} // namespace ridgeline::store
