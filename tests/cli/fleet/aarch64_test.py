"""Kernels that are cross-compiled here and run by the light AArch64 worker, under qemu-user."""

import os
import shutil
import subprocess
import unittest

from fleet_harness import FleetTest
from harness import MATMUL, ROOT

WORKER = ROOT / "build-aarch64/bin/ridgeline-worker"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
ARM = ["--device", "fleet:arm"]
BYTES = ["matmul", "m=13", "n=20", "k=36", "dtype=u8", "wtype=i8"]
CALLER = """#include "gemm.h"
#include <stdio.h>
int main(void) {
  static float a[48 * 33], b[33 * 40], c[48 * 40];
  for (int i = 0; i < 48 * 33; ++i) a[i] = i % 7;
  for (int i = 0; i < 33 * 40; ++i) b[i] = i % 5;
  gemm* kernel = gemm_create();
  if (kernel == NULL || gemm_run(kernel, a, b, c) != 0) return 1;
  for (int i = 0; i < 48 * 40; ++i) printf("%g\\n", c[i]);
}
"""


@unittest.skipUnless(WORKER.exists() and shutil.which(QEMU[0]), "`./dev aarch64` has not built the worker")
class AArch64(FleetTest):
    def board(self, key="arm", processor="cortex-a53"):
        emulator = [*QEMU, "-cpu", processor]
        worker = subprocess.Popen(
            [*emulator, WORKER, "--creds", self.fleet["worker_creds"], "--key", key, "--device", "cpu"],
            env={**self.environment, "RIDGELINE_EMULATOR": " ".join(emulator)},
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(worker.__exit__, None, None, None)
        self.addCleanup(worker.kill)
        self.joined(worker)

    def assert_right(self, *words, trials):
        study = self.json("tune", *words, "--trials", trials, "--repeat", 1, "--number", 1)
        failures = [(t["config"], t["log"]) for t in self.trials(study["study"]) if t["status"] != "ok"]
        self.assertEqual((failures, study["isa"], study["emulated"]), ([], "neon", True), words)
        return study["study"]

    def assert_multiplies(self, folder):
        (self.folder / "caller.c").write_text(CALLER)
        command = [
            "aarch64-linux-gnu-gcc",
            "caller.c",
            "-I",
            folder,
            f"{folder}/libgemm.a",
            "-lm",
            "-pthread",
        ]
        subprocess.run(command, cwd=self.folder, check=True)
        out = subprocess.run([*QEMU, "./a.out"], cwd=self.folder, check=True, capture_output=True).stdout
        expected = [
            sum((i * 33 + k) % 7 * ((k * 40 + j) % 5) for k in range(33))
            for i in range(48)
            for j in range(40)
        ]
        self.assertEqual(list(map(float, out.split())), expected)

    def test_a_matmul_and_a_conv_are_right_and_their_times_are_kept_out_of_the_bests(self):
        self.serve()
        self.board()
        matmul = self.assert_right(*MATMUL, *ARM, trials=8)
        conv = "conv2d ic=8 h=9 w=11 oc=10 kh=3 kw=3 pad=1 bias=1 act=relu const=W"
        self.assert_right(*conv.split(), *ARM, trials=8)
        self.assert_right(ROOT / "resources/examples/transpose.c", *ARM, trials=2)
        self.assertEqual(self.json("best"), [])
        self.assertIn("fleet:arm (emulated)", self.ridgeline("resume", matmul, "--trials", 1)[0])
        self.assertIn("fmla", self.ridgeline("export", matmul, "--format", "asm", "-o", "-")[0])
        self.ridgeline("export", matmul, "--format", "lib", "--name", "gemm", "-o", "tuned")
        self.assert_multiplies("tuned")

    def test_other_types_and_operators_are_right_in_random_configs(self):
        self.serve()
        self.board()
        for task in (
            "dense m=9 n=17 k=34 dtype=bf16",
            "matmul m=7 n=19 k=9 dtype=f64",
            "pool2d c=3 h=9 w=21 kh=3 kw=3 stride=2 pad=1 dtype=f16",
            "map n=101 fn=gelu",
        ):
            trials = 3 * int(os.environ.get("RIDGELINE_TEST_SEEDS", 1))
            self.assert_right(*task.split(), *ARM, "--strategy", "random", "--seed", 1, trials=trials)

    def test_each_processor_gets_the_dot_product_that_it_has(self):
        self.serve()
        for processor, instruction in (("cortex-a53", "sadalp"), ("cortex-a76", "sdot"), ("max", "usdot")):
            self.board(processor, processor)
            study = self.assert_right(
                *BYTES, "--device", f"fleet:{processor}", "--only", "algorithm=dots", trials=2
            )
            text = self.ridgeline("export", study, "--format", "asm", "-o", "-")[0]
            self.assertEqual(
                [each for each in ("sadalp", "sdot", "usdot") if f"\t{each}\t" in text], [instruction]
            )

    def test_target_builds_with_no_device(self):
        builds = self.json("tune", *MATMUL, "--target", "aarch64", "--compile-only", "--trials", 2)
        self.assertEqual([build["status"] for build in builds["builds"]], ["ok", "ok"])
        self.assertIn(
            "add --compile-only", self.ridgeline("tune", *MATMUL, "--target", "neon_dot", status=2)[1]
        )
        self.json("tune", *MATMUL, "--trials", 2)
        export = ["export", 1, "--format", "lib", "--name", "gemm", "-o", "arm", "--target"]
        self.assertIn("did you mean 'aarch64'", self.ridgeline(*export, "arch64", status=2)[1])
        self.ridgeline(*export, "aarch64")
        self.assertIn("not measured", (self.folder / "arm/gemm.h").read_text())
        self.assert_multiplies("arm")


if __name__ == "__main__":
    unittest.main()
