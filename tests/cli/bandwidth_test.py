"""Bandwidth sweeps, with sizes that nothing divides. Every cell is checked against a plain kernel."""

import itertools
import json
import math
import unittest

from harness import ProgramTest
from stand_in import use_stand_in

SIZES = ["--xo", 7, "--k", 11, "--xi", 100]
ONE_CELL = ["--bx", 3, "--vec", 4]


class BandwidthTest(ProgramTest):
    def need_opencl(self):
        if "opencl:0" not in [device["name"] for device in self.json("devices")]:
            self.skipTest("there is no opencl:0")

    def sweep(self, *words):
        result = self.json("bandwidth", *words)
        self.assertEqual({cell["status"] for cell in result["cells"]}, {"ok"}, words)
        return result

    def check_every_kind(self, *device):
        for pattern, arrays in {"read": 1, "write": 1, "copy": 2, "triad": 3}.items():
            result = self.sweep(*device, *SIZES, *ONE_CELL, "--pattern", pattern)
            self.assertEqual(result["bytes"], arrays * 7 * 11 * 100 * 4)
        for dtype, size, xi in [
            ("f64", 8, 100),
            ("f16", 2, 100),
            ("bf16", 2, 100),
            ("i8", 1, 101),
            ("f32", 4, 99),
        ]:
            result = self.sweep(*device, "--xo", 7, "--k", 11, "--xi", xi, *ONE_CELL, "--dtype", dtype)
            self.assertEqual(result["bytes"], 7 * 12 * xi * size)
        cells = self.sweep(*device, "--pattern", "cache", "--kib", "5,300")["cells"]
        self.assertEqual([cell["size_bytes"] for cell in cells], [5 << 10, 300 << 10])

    def test_a_sweep_measures_every_combination(self):
        result = self.sweep(*SIZES, "--bx", "2,9", "--tx", "1,2", "--vec", "1,8")
        cells = {(cell["bx"], cell["tx"], cell["vec"]): cell for cell in result["cells"]}
        self.assertEqual(sorted(cells), list(itertools.product([2, 9], [1, 2], [1, 8])))
        for (bx, tx, vec), cell in cells.items():
            self.assertEqual(cell["blocks"], bx * math.ceil(100 / (tx * vec)))
            self.assertAlmostEqual(cell["gib_s"], (7 * 11 * 100 + 7 * 100) * 4 / cell["time_s"] / 2**30)
        self.assertEqual(result["best"], max(result["cells"], key=lambda cell: cell["gib_s"]))

    def test_every_pattern_and_type_is_right_on_cpu(self):
        self.check_every_kind("--tx", 2)

    def test_streaming_stores_are_right(self):
        self.sweep("--pattern", "write", "--xo", 300, "--bx", 7, "--tx", 1, "--vec", "4,16")

    def test_every_pattern_and_type_is_right_on_opencl(self):
        self.need_opencl()
        self.check_every_kind("--device", "opencl:0", "--tx", 8)
        cells = self.sweep("--device", "opencl:0", "--pattern", "transfer", "--kib", 64)["cells"]
        self.assertEqual(
            {(cell["direction"], cell["memory"]) for cell in cells},
            set(itertools.product(["to_device", "to_host"], ["pinned", "pageable"])),
        )

    def test_every_pattern_is_right_as_cuda_text_on_the_stand_in_gpu(self):
        use_stand_in(self)
        for pattern in ("sum", "read", "write", "copy", "triad"):
            self.sweep("--device", "cuda:0", "--pattern", pattern, *SIZES, *ONE_CELL, "--tx", 8)
        self.sweep("--device", "cuda:0", "--pattern", "transfer", "--kib", 64)

    def test_every_cuda_kernel_compiles(self):
        for keys in [
            "dtype=f16",
            "dtype=bf16 xi=99",
            "pattern=read",
            "pattern=triad dtype=u8",
            "pattern=cache kib=64",
        ]:
            task = ["bandwidth", "language=cuda", "bx=8", "tx=64", "vec=4", *keys.split()]
            process = self.start("tune", *task, "--device", "cuda:sm_90", "--compile-only", "--json")
            out, err = process.communicate()
            if process.returncode != 0 and "is not installed" in err:
                self.skipTest("there is no NVRTC")
            (build,) = json.loads(out)["builds"]
            self.assertEqual((build["status"], build["spill_bytes"]), ("ok", 0), keys)

    def test_a_block_over_the_limit_is_invalid(self):
        self.need_opencl()
        result = self.json("bandwidth", "--device", "opencl:0", *SIZES, *ONE_CELL, "--tx", "8,1048576")
        self.assertEqual([cell["status"] for cell in result["cells"]], ["ok", "invalid"])
        self.assertIsNone(result["cells"][1]["gib_s"])

    def test_a_sweep_is_stored_shown_compared_and_exported(self):
        first = self.sweep(*SIZES, *ONE_CELL, "--tx", 1)
        self.assertEqual(self.json("bandwidth", 1), first)
        second = self.sweep(*SIZES, *ONE_CELL, "--tx", "1,2", "--dtype", "f64", "--against", 1)
        self.assertAlmostEqual(
            second["cells"][0]["ratio"], second["cells"][0]["gib_s"] / first["best"]["gib_s"]
        )
        self.assertIsNone(second["cells"][1]["ratio"])
        self.assertRegex(
            self.ridgeline("bandwidth", 2)[0], r"vec=4\nbx \\ tx +1 +2\n +3 +\*?[\d.]+ +\*?[\d.]+\n"
        )
        self.assertEqual(len(self.ridgeline("export", 2, "--format", "csv", "-o", "-")[0].splitlines()), 3)
        self.assertIn("not both", self.ridgeline("bandwidth", 1, "--xo", 4, status=2)[1])


if __name__ == "__main__":
    unittest.main()
