"""`--counters`, on machines that have them and on those that do not."""

import subprocess
import unittest
from unittest.mock import ANY

from harness import IS_SANITISED, MATMUL, ProgramTest
from stand_in import FOLDER, use_stand_in

# Stands in for the processor's counters, which virtual machines lack. Each one that is opened is a pipe whose
# readings rise by 6e9 events, over a time of which it ran for half. With $NO_COUNTERS, none opens.
PERF_EVENTS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
long stand_in(long number, long a, long b, long c, long d, long e, long f) {
  if (number != SYS_perf_event_open) {
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
  }
  int ends[2];
  if (getenv("NO_COUNTERS") || pipe(ends)) return errno = EACCES, -1;
  for (long i = 0; i < 100; ++i) {
    long reading[] = {6000000000 * i, 2 * i, i};
    if (write(ends[1], reading, sizeof reading) < 0) return -1;
  }
  close(ends[1]);
  return ends[0];
}
__asm__(".globl syscall\n.set syscall, stand_in");
"""
NAMES = {"cycles", "instructions", "l1_misses", "cache_misses", "branch_misses"}


class Processor(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "perf.c").write_text(PERF_EVENTS)
        build = ["cc", "-shared", "-fPIC", "perf.c", "-o", "perf.so", "-ldl"]
        subprocess.run(build, cwd=self.folder, check=True)
        self.environment["LD_PRELOAD"] = str(self.folder / "perf.so")

    def test_each_trial_gets_them_scaled_to_the_whole_time_and_a_resume_goes_on(self):
        # A flushed sample is one call.
        self.json("tune", *MATMUL, "--counters", "--flush-cache", "--trials", 2)
        self.json("resume", 1, "--trials", 1)
        counts = {**dict.fromkeys(NAMES, 12e9), "relative_error": ANY}
        self.assertEqual([trial["metrics"] for trial in self.json("trials", 1)], [counts] * 3)
        self.assertRegex(self.ridgeline("explain", 1)[0], r"instructions a cycle +1\.00")

    def test_they_are_read_only_when_asked_for(self):
        self.json("tune", *MATMUL, "--trials", 1)
        self.assertEqual(set(self.json("trials", 1)[0]["metrics"]), {"relative_error"})
        self.assertEqual(set(self.json("rerun", 1, "--counters")["metrics"]) - {"relative_error"}, NAMES)

    def test_without_them_tuning_goes_on_and_says_why(self):
        self.environment["NO_COUNTERS"] = "1"
        _, err = self.ridgeline("tune", *MATMUL, "--counters", "--trials", 1)
        self.assertRegex(err, "--counters: .*perf_event_paranoid.*goes on without them")
        self.assertIn("perf_event_paranoid", self.ridgeline("rerun", 1, "--counters", status=1)[1])


@unittest.skipUnless((FOLDER / "libcupti.so.13").exists(), "CUPTI 13 is not installed")
@unittest.skipIf(IS_SANITISED, "a sanitiser refuses the way that the stand-in loads CUPTI")
class Gpu(ProgramTest):
    def tune(self):
        use_stand_in(self)
        self.environment["STAND_IN_CHIP"] = "GH100"
        _, err = self.ridgeline("tune", *MATMUL, "--device", "cuda:0", "--counters", "--trials", 2)
        return err, [trial["metrics"].get("dram_read_bytes") for trial in self.json("trials", 1)]

    def test_each_trial_gets_them(self):
        self.assertEqual(self.tune()[1], [4096, 4096])

    def test_without_permission_tuning_goes_on_and_says_why(self):
        self.environment["STAND_IN_NO_PERMISSION"] = "1"
        err, counts = self.tune()
        self.assertRegex(err, "only administrators.*goes on without them")
        self.assertEqual(counts, [None, None])


if __name__ == "__main__":
    unittest.main()
