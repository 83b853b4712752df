"""`rerun`, the GPU's counters, and the NVTX ranges of workers and exports."""

import subprocess
import unittest

from harness import IS_SANITISED, MATMUL, PROGRAM, ROOT, ProgramTest
from stand_in import FOLDER, use_stand_in

TRANSPOSE = ROOT / "resources/examples/transpose.c"
SEVEN_CALLS = """#include "gemm.h"
int main(void) {
  static float A[48 * 33], B[33 * 40], C[48 * 40];
  gemm *kernel = gemm_create();
  int wrong = 0;
  for (int i = 0; i < 7; ++i) wrong |= gemm_run(kernel, A, B, C);
  gemm_destroy(kernel);
  return wrong; }
"""


class Ranges(ProgramTest):
    def ranges_of(self, *command):
        self.ridgeline("profile", "-o", "run.trace", "--", *command)
        report = self.json("stats", "run.trace", "--report", "nvtx")
        self.assertEqual(report["warnings"], [])
        return {row["name"]: row["count"] for row in report["rows"]}

    def test_a_trial_runs_again_with_its_own_config_and_nothing_is_stored(self):
        self.json("tune", *MATMUL, "--trials", 3)
        before = self.json("trials", 1)
        again = self.json("rerun", 1, "--trial", 2, "--calls", 5)
        self.assertEqual((again["number"], again["status"], again["config"]), (2, "ok", before[1]["config"]))
        self.assertEqual(len(again["samples_s"]), 5)
        self.assertEqual(self.json("rerun", 1)["config"], self.json("studies")[0]["best"]["config"])
        self.assertEqual((self.json("trials", 1), len(self.json("studies"))), (before, 1))

    def test_what_cannot_run_again_is_refused(self):
        kernel = self.folder / "transpose.c"
        kernel.write_text(TRANSPOSE.read_text())
        self.json("tune", kernel, "--trials", 1)
        self.assertIn("the median of 20 calls", self.ridgeline("rerun", 1)[0])
        self.assertIn("no trial 9; it has 1", self.ridgeline("rerun", 1, "--trial", 9, status=2)[1])
        kernel.write_text(TRANSPOSE.read_text() + "int changed;\n")
        self.assertIn("cannot be run again: its kernel has been", self.ridgeline("rerun", 1, status=2)[1])

    def test_workers_show_their_work_and_each_call(self):
        self.json("tune", *MATMUL, "--trials", 1)
        counts = self.ranges_of(PROGRAM, "rerun", 1, "--calls", 6)
        self.assertEqual(
            [counts[name] for name in ("Build", "Trial", "Check on hard inputs", "Sample")], [1, 1, 1, 6]
        )
        self.assertGreaterEqual(counts["Part of step 1"], counts["Kernel"])

    def test_an_export_shows_each_call_and_still_links_statically(self):
        self.json("tune", *MATMUL, "--trials", 1, "--threads", 1)
        self.ridgeline("export", 1, "--format", "lib", "-o", "out", "--name", "gemm")
        (self.folder / "main.c").write_text(SEVEN_CALLS)
        link = ["cc", "main.c", "-Iout", "out/libgemm.a", "-lm", "-pthread", "-Wl,--fatal-warnings"]
        subprocess.run([*link, "-o", "usual"], cwd=self.folder, check=True)
        subprocess.run([*link, "-static", "-o", "static"], cwd=self.folder, check=True)
        self.assertEqual(self.ranges_of("./usual")["gemm"], 7)
        self.assertEqual(self.ranges_of("./static"), {})


@unittest.skipUnless((FOLDER / "libcupti.so.13").exists(), "CUPTI 13 is not installed")
@unittest.skipIf(IS_SANITISED, "a sanitiser refuses the way that the stand-in loads CUPTI")
class Counters(ProgramTest):
    def setUp(self):
        super().setUp()
        use_stand_in(self)
        self.json("tune", *MATMUL, "--device", "cuda:0", "--trials", 1)

    def test_they_add_up_over_kernels_and_their_names_are_known_on_each_chip(self):
        for chip in ("TU104", "GA100", "AD102", "GH100", "GB100"):
            self.environment["STAND_IN_CHIP"] = chip
            metrics = self.json("rerun", 1, "--counters")["metrics"]
            names = ("dram_read_bytes", "dram_written_bytes", "l2_hit_rate", "achieved_occupancy")
            self.assertEqual([metrics[name] for name in names], [4096, 1024, 0.75, 0.5], chip)

    def test_missing_permission_comes_with_its_remedy(self):
        self.environment["STAND_IN_NO_PERMISSION"] = "1"
        _, err = self.ridgeline("rerun", 1, "--counters", status=1)
        self.assertRegex(err, "only administrators.*NVreg_RestrictProfilingToAdminUsers=0")
        self.assertEqual(self.json("rerun", 1)["status"], "ok")


if __name__ == "__main__":
    unittest.main()
