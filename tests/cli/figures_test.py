"""A kernel has one figure in every output, and a machine that is too busy is reported."""

import os
import subprocess
import sys
import unittest

from harness import MATMUL, ProgramTest


class Figures(ProgramTest):
    def test_every_output_gives_the_best_trials_time(self):
        for words in (("tune", *MATMUL), ("resume", 1)):
            best = self.json(*words, "--trials", 12)["best"]
            times = {trial["number"]: trial["time_s"] for trial in self.json("trials", 1) if trial["time_s"]}
            self.assertEqual(times[best["trial"]], best["time_s"])
            self.assertEqual(min(times.values()), best["time_s"])
            self.assertEqual(self.json("studies")[0]["best"], best)
            self.assertEqual(self.json("best")[0]["best"], best)
            points = self.json("explain", 1)["roofline"]["trials"]
            self.assertAlmostEqual(max(point["gflops"] for point in points) / best["gflops"], 1)

    def test_a_core_that_is_always_shared_is_reported(self):
        def pin():
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

        with subprocess.Popen([sys.executable, "-c", "while True: pass"], preexec_fn=pin) as neighbour:
            try:
                words = ["--threads", 1, "--trials", 3, "--repeat", 2, "--min-repeat-ms", 100]
                out, err = self.start("tune", *MATMUL, *words, preexec_fn=pin).communicate()
            finally:
                neighbour.kill()
        self.assertIn("too busy", out, err)
        study = self.json("studies")[0]
        self.assertTrue(study["busy"])
        self.assertNotIn("×", out.split("\n", 1)[1])
        self.assertTrue(all(trial["metrics"]["disturbed"] > 0 for trial in self.json("trials", 1)))


if __name__ == "__main__":
    unittest.main()
