"""A range of sizes on OpenCL, and on CUDA through the stand-in driver."""

import ctypes
import subprocess
import unittest

import numpy as np
from harness import ProgramTest
from stand_in import use_stand_in

MATMUL = ["matmul", "m=1..9", "n=20", "k=2..35"]


class GpuRanges(ProgramTest):
    def tune(self, device):
        study = self.json("tune", *MATMUL, "--device", device, "--trials", 2, "--seed", 1)
        self.assertEqual((study["state"], study["rejected"]), ("done", []))
        self.assertIsNotNone(study["worst_loss"])

    def test_an_opencl_export_is_right_at_every_size(self):
        if not any(device["name"] == "opencl:0" for device in self.json("devices")):
            self.skipTest("there is no OpenCL device")
        self.tune("opencl:0")
        self.ridgeline("export", 1, "--format", "opencl", "--name", "k", "-o", "out")
        command = ["cc", "-shared", "-fPIC", "out/k.c", "-lOpenCL", "-o", "libk.so"]
        subprocess.run(command, cwd=self.folder, check=True)
        library = ctypes.CDLL(self.folder / "libk.so")
        library.k_create.restype = ctypes.c_void_p
        library.k_run.argtypes = [ctypes.c_void_p, *[ctypes.c_int64] * 2, *[ctypes.c_void_p] * 3]
        handle = library.k_create()
        random = np.random.default_rng(1)
        for m in range(1, 10):
            for k in range(2, 36):
                a, b = (random.integers(-9, 9, shape).astype(np.float32) for shape in ((m, k), (k, 20)))
                c = np.full((m + 1, 20), 7, np.float32)
                self.assertEqual(library.k_run(handle, m, k, a.ctypes.data, b.ctypes.data, c.ctypes.data), 0)
                np.testing.assert_array_equal(c, np.vstack([a @ b, np.full(20, 7)]))

    def test_a_cuda_study_exports_as_cuda_and_not_as_a_library(self):
        use_stand_in(self)
        self.tune("cuda:0")
        self.ridgeline("export", 1, "--format", "cuda", "--name", "k", "-o", "out")
        self.assertIn("int k_run(k *, int64_t m, int64_t k_size, ", (self.folder / "out/k.h").read_text())
        _, error = self.ridgeline("export", 1, "--format", "lib", "-o", "lib", status=2)
        self.assertIn("for cuda:0, so it does not export as lib; use one of: cuda, json, csv", error)


if __name__ == "__main__":
    unittest.main()
