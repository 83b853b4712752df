"""Exported libraries, called as their users call them: from C, C++, CMake and NumPy."""

import importlib.util
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import MATMUL, ProgramTest

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]

TEN_LINES = """#include "gemm.h"
int main(void) {
  static float A[48 * 33], B[33 * 40], C[48 * 40];
  for (int i = 0; i < 48 * 33; ++i) A[i] = (float)(i / 33);
  for (int i = 0; i < 33 * 40; ++i) B[i] = (float)(i % 40);
  gemm *kernel = gemm_create();
  int wrong = gemm_run(kernel, A, B, C) != 0 || gemm_run(kernel, A, 0, C) == 0;
  gemm_destroy(kernel);
  for (int i = 0; i < 48 * 40; ++i) wrong |= C[i] != (float)(33 * (i / 40) * (i % 40));
  return wrong; }
"""

# The second export's name is also the prefix of the runtime's own functions.
TWO_EXPORTS = """#include "gemm.h"
#include "rl.h"
int main() {
  static float A[48 * 33], B[33 * 40], C[48 * 40];
  double W[] = {1, 2, 3, 4, 5, 6}, X[] = {1, 10, 100}, Y[2];
  A[0] = 2, B[0] = 3;
  gemm *first = gemm_create();
  rl *second = rl_create(W);
  W[0] = -1;
  int status = gemm_run(first, A, B, C) + rl_run(second, X, Y);
  gemm_destroy(first);
  rl_destroy(second);
  return status != 0 || C[0] != 6 || Y[0] != 321 || Y[1] != 654;
}
"""

CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(gemm CONFIG REQUIRED)
add_executable(static main.c)
target_link_libraries(static PRIVATE gemm::gemm)
add_executable(shared main.c)
target_link_libraries(shared PRIVATE gemm::gemm_shared)
"""


def random_array(*shape, dtype=np.float32):
    """Starts one element past a 64-byte boundary, so that no vector load of it is aligned."""
    count, size = int(np.prod(shape)), np.dtype(dtype).itemsize
    raw = np.random.default_rng(count).uniform(-1, 1, count + 32).astype(dtype)
    start = -raw.ctypes.data % 64 // size + 1
    return raw[start : start + count].reshape(shape)


class Export(ProgramTest):
    def export(self, name, *task):
        study = self.json("tune", *task, "--trials", 3)["study"]
        self.ridgeline("export", study, "--format", "lib", "-o", "out", "--name", name)
        spec = importlib.util.spec_from_file_location(name, self.folder / "out" / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def tool(self, *command):
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, f"{command}: {result.stdout}{result.stderr}")
        return result.stdout

    def test_a_ten_line_c_program_gets_right_answers(self):
        self.export("gemm", *MATMUL)
        (self.folder / "main.c").write_text(TEN_LINES)
        for library in (["out/libgemm.a", "-lm", "-pthread"], ["-Lout", "-lgemm", "-Wl,-rpath,out"]):
            self.tool("cc", "-std=c99", *STRICT, "-Iout", "main.c", *library, "-o", "main")
            self.tool("./main")

        (self.folder / "CMakeLists.txt").write_text(CMAKE_PROJECT)
        self.tool("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.folder}/out")
        self.tool("cmake", "--build", "build")
        self.tool("build/static")
        self.tool("build/shared")

    def test_two_exports_link_into_one_program(self):
        self.export("gemm", *MATMUL)
        self.export("rl", "dense", "m=1", "n=2", "k=3", "const=W", "dtype=f64")
        (self.folder / "main.cpp").write_text(TWO_EXPORTS)
        self.tool(
            "c++", *STRICT, "-Iout", "main.cpp", "out/libgemm.a", "out/librl.a", "-pthread", "-o", "main"
        )
        self.tool("./main")
        symbols = self.tool("nm", "--extern-only", "--defined-only", "out/libgemm.a").split()[3::3]
        self.assertEqual(symbols, ["gemm_create", "gemm_destroy", "gemm_run"])

    def test_numpy_gets_right_answers_from_unaligned_arrays(self):
        gemm = self.export("gemm", "matmul", "m=131", "n=67", "k=259")
        a, b, c = random_array(131, 259), random_array(259, 67), random_array(131, 67)
        expected = a.astype(np.float64) @ b
        c[:] = np.nan
        a.flags.writeable = False
        self.assertIs(gemm.run(a, b, out=c), c)
        np.testing.assert_allclose(c, expected, atol=1e-4)
        with ThreadPoolExecutor(4) as pool:
            for result in pool.map(lambda call: call(a, b), [gemm.run, gemm.Kernel()] * 20):
                np.testing.assert_array_equal(result, c)

    def test_a_bound_call_reads_what_its_arrays_hold_now(self):
        gemm = self.export("gemm", *MATMUL)
        a = random_array(48, 33)
        step = gemm.Kernel().bind(a, np.full((33, 40), 2, np.float32))
        for value in (1, 3):
            a[:] = value
            np.testing.assert_array_equal(step(), np.full((48, 40), 66 * value))

    def test_numpy_arrays_that_do_not_fit_are_refused(self):
        gemm = self.export("gemm", "matmul", "m=8", "n=8", "k=8")
        a, b, frozen = (np.ones((8, 8), np.float32) for _ in range(3))
        frozen.flags.writeable = False
        with gemm.Kernel() as closed:
            pass
        for call, message in [
            (lambda: gemm.run(a), r"expected 2 inputs \(A, B\), got 1"),
            (lambda: gemm.run(a, b[:4]), r"B must have shape \(8, 8\), not \(4, 8\)"),
            (lambda: gemm.run(a.astype(np.float64), b), "A must be float32, not float64"),
            (lambda: gemm.run(a.astype(">f4"), b), "A must be float32"),
            (lambda: gemm.run(a, b.T), "B must be C-contiguous"),
            (lambda: gemm.run(a.tolist(), b), "A must be a NumPy array or a PyTorch tensor, not list"),
            (lambda: gemm.run(a, b, out=frozen), "C is read-only"),
            (lambda: gemm.run(a, b, out=b), "C must not overlap B"),
            (lambda: closed(a, b), "the kernel is closed"),
        ]:
            with self.subTest(message), self.assertRaisesRegex((TypeError, ValueError), message):
                call()

    def test_constants_are_copied_when_the_kernel_is_made(self):
        keys = ["n=1", "ic=5", "h=7", "w=9", "oc=19", "kh=3", "kw=3", "pad=1", "const=W"]
        conv = self.export("conv", "conv2d", *keys)
        x, w = random_array(1, 5, 7, 9), random_array(19, 5, 3, 3)
        padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
        expected = np.einsum("nchwij,ocij->nohw", windows, w.astype(np.float64))
        kernel = conv.Kernel(w)
        w[:] = np.nan
        np.testing.assert_allclose(kernel(x), expected, atol=1e-4)
        with self.assertRaisesRegex(TypeError, "has constant inputs"):
            conv.run(x)

    def test_tensors_may_be_named_like_keywords_and_be_several_outputs(self):
        expression = "return[i] += int[i,k] * self[k]; class[i] max= int[i,k]; pair[] += I[i] * NULL[i]"
        pair = self.export("pair", "--expr", expression, "i=5", "k=7")
        a, v, p, q = random_array(5, 7), random_array(7), random_array(5), random_array(5) + 1
        for result, expected in zip(pair.run(a, v, p, q), (a @ v, a.max(axis=1), p @ q), strict=True):
            np.testing.assert_allclose(result, expected, atol=1e-5)
        for language in ("c", "c++"):
            self.tool("cc", "-x", language, *STRICT, "-include", "complex.h", "-fsyntax-only", "out/pair.h")

    def test_any_trial_exports_as_llvm_and_assembly(self):
        best = self.json("tune", *MATMUL, "--trials", 2, "--strategy", "random", "--seed", 1)["best"]["trial"]
        texts = [self.ridgeline("export", 1, "--format", "llvm", "-o", "-", "--trial", n)[0] for n in (1, 2)]
        self.assertNotEqual(texts[0], texts[1])
        self.assertEqual(self.ridgeline("export", 1, "--format", "llvm", "-o", "-")[0], texts[best - 1])
        self.ridgeline("export", 1, "--format", "asm", "-o", "kernel.s")
        self.assertIn("ridgeline_kernel:", (self.folder / "kernel.s").read_text())


if __name__ == "__main__":
    unittest.main()
