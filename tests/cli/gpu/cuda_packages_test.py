"""CUDA's libraries and headers in the folders of Python's nvidia-* packages, as PyTorch installs them."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import IS_SANITISED, MATMUL, PROGRAM, ProgramTest
from stand_in import FOLDER, use_stand_in

TOOLKIT = Path("/usr/local/cuda")
TENSOR_CORES = """/* ridgeline
   kernel  f
   knob    A = 1
   output  f32 y[256]
   grid    1
   block   32
*/
#include <mma.h>
#ifndef FROM_THE_PACKAGE
#error crt/mma.h came from another installation
#endif
__global__ void f(float* y) {
  using namespace nvcuda::wmma;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 1);
  store_matrix_sync(y, sums, 16, mem_row_major);
}
"""


@unittest.skipIf(IS_SANITISED, "a sanitiser refuses the way that the stand-in loads CUPTI")
class Libraries(ProgramTest):
    """The driver is for CUDA 12, and only the packages have libraries of that release."""

    def setUp(self):
        super().setUp()
        use_stand_in(self)
        if list(TOOLKIT.glob("lib64/libnvrtc.so.12")) or not (FOLDER / "libcupti.so.13").exists():
            self.skipTest("it needs the toolkit of CUDA 13, with CUPTI")
        self.packages = self.folder / "site packages"
        for package, name, stand_in in (
            ("cuda_nvrtc", "libnvrtc.so.12", "libcuda.so.1"),
            ("cublas", "libcublas.so.12", "libcuda.so.1"),
            ("cuda_cupti", "libcupti.so.12", "libcupti.so.13"),
        ):
            folder = self.packages / "nvidia" / package / "lib"
            folder.mkdir(parents=True, exist_ok=True)
            link = ["cc", "-shared", f"-Wl,-soname,{name},--no-as-needed", FOLDER / stand_in]
            subprocess.run([*link, "-o", folder / name], check=True)
        (folder / "libnvperf_host.so").symlink_to(next(TOOLKIT.resolve().rglob("libnvperf_host.so")))
        self.environment.update(PYTHONPATH=str(self.packages), STAND_IN_VERSION="12080")

    def loaded(self, *words):
        """The packages' files that a command's processes load."""
        self.environment.update(LD_DEBUG="files", LD_DEBUG_OUTPUT=str(self.folder / "loads"))
        self.ridgeline(*words)
        loads = "".join(path.read_text() for path in self.folder.glob("loads.*"))
        return set(re.findall(rf"calling init: {re.escape(str(self.packages))}/.*/(.*)", loads))

    def test_a_study_finds_nvrtc_cublas_and_cupti_with_its_helper(self):
        self.assertEqual(
            self.loaded("tune", *MATMUL, "--device", "cuda:0", "--trials", 1, "--counters"),
            {"libnvrtc.so.12", "libcublas.so.12", "libcupti.so.12", "libnvperf_host.so"},
        )
        self.assertEqual(self.json("studies")[0]["vendor"]["name"], "cuBLAS")
        self.assertEqual(self.json("trials", 1)[0]["metrics"]["dram_read_bytes"], 4096)

    def test_a_profiled_program_finds_cupti(self):
        program = Path(PROGRAM).with_name("nvtx_program")
        self.assertEqual(self.loaded("profile", "--", program, "gpu"), {"libcupti.so.12"})


@unittest.skipUnless((TOOLKIT / "lib64/libnvrtc.so.13").exists(), "the toolkit of CUDA 13 is not installed")
class Headers(ProgramTest):
    def test_tensor_cores_build_wherever_the_packages_put_crt(self):
        (self.folder / "kernel.cu").write_text(TENSOR_CORES)
        for nvrtc, runtime, crt in (
            ("nvidia/cu13", "nvidia/cu13", "triton/backends/nvidia"),
            ("nvidia/cuda_nvrtc", "nvidia/cuda_runtime", "nvidia/cuda_nvcc"),
        ):
            with self.subTest(crt):
                packages = self.folder / "packages"
                shutil.rmtree(packages, ignore_errors=True)
                for folder in (f"{nvrtc}/lib", f"{runtime}/include", f"{crt}/include/crt"):
                    (packages / folder).mkdir(parents=True)
                for pattern, folder in (
                    ("lib64/libnvrtc*", f"{nvrtc}/lib"),
                    ("include/*.h*", f"{runtime}/include"),
                    ("include/crt/*", f"{crt}/include/crt"),
                ):
                    for file in TOOLKIT.glob(pattern):
                        os.symlink(file, packages / folder / file.name)
                header = packages / crt / "include/crt/mma.h"
                header.unlink()
                header.write_text(f'#define FROM_THE_PACKAGE\n#include "{TOOLKIT}/include/crt/mma.h"\n')
                self.environment["CUDA_HOME"] = str(packages / nvrtc)
                self.environment["XDG_CACHE_HOME"] = str(packages / "cache")
                study = self.json("tune", "kernel.cu", "--device", "cuda:sm_90", "--compile-only")
                self.assertEqual(study["builds"][0]["status"], "ok")


if __name__ == "__main__":
    unittest.main()
