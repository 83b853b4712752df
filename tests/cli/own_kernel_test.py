"""Users' kernels, described in comments or in T1 files, from the command line."""

import json
import subprocess
import unittest

import numpy as np
from harness import ROOT, ProgramTest

EXAMPLES = ROOT / "resources" / "examples"

# With STEP=4 and 8 it skips the last elements.
SCALE = """\
// ridgeline: kernel scale
// ridgeline: define FACTOR = 3
// ridgeline: knob STEP = 1, 2, 4, 8
// ridgeline: input f32 x = "x.npy"
// ridgeline: output f32 y[102] expect "y.npy"
void scale(const float* x, float* y) {
  for (int i = 0; i < 102 / STEP * STEP; ++i) y[i] = FACTOR * x[i];
}
"""


class OwnKernelTest(ProgramTest):
    def need(self, device):
        if device not in [found["name"] for found in self.json("devices")]:
            self.skipTest(f"there is no {device}")

    def tune_example(self, name, device, *constants):
        self.need(device)
        study = self.json("tune", EXAMPLES / name, *constants, "--trials", 4, "--seed", 1)
        self.assertEqual((study["device"], study["trials"], study["ok"]), (device, 4, 4))

    def test_the_c_and_cpp_examples_tune_on_cpu(self):
        self.tune_example("transpose.c", "cpu", "rows=75", "columns=33")
        self.tune_example("histogram.cpp", "cpu")

    def test_the_opencl_examples_tune(self):
        self.tune_example("matmul.cl", "opencl:0", "n=50")
        self.tune_example("reduction.cl", "opencl:0", "n=100003")

    def test_the_cuda_example_tunes(self):
        self.tune_example("stencil.cu", "cuda:0", "n=333")

    def test_a_config_that_skips_elements_is_wrong_and_the_best_becomes_a_header(self):
        x = np.arange(102, dtype=np.float32)
        np.save(self.folder / "x.npy", x)
        np.save(self.folder / "y.npy", 3 * x)
        (self.folder / "scale.c").write_text(SCALE)
        best = self.json("tune", "scale.c")["best"]["config"]["STEP"]
        statuses = {trial["config"]["STEP"]: trial["status"] for trial in self.json("trials", 1)}
        self.assertEqual(statuses, {1: "ok", 2: "ok", 4: "wrong_answer", 8: "wrong_answer"})

        self.ridgeline("export", 1, "--format", "defines", "-o", "tuned.h")
        subprocess.run(["cc", "-c", "-include", "tuned.h", "scale.c"], cwd=self.folder, check=True)
        (self.folder / "scale.c").unlink()
        self.assertIn(
            f"#define STEP {best}\n",
            self.ridgeline("export", 1, "--format", "defines", "-o", "-")[0],
        )

    def test_a_t1_problem_tunes_against_its_reference_argument(self):
        self.need("opencl:0")
        (self.folder / "add.cl").write_text(
            "__kernel void add(__global const int* a, __global int* b, int n) {\n"
            "  const int i = get_global_id(0);\n"
            "  if (i < n - short_by) b[i] += a[i];\n}\n"
        )
        vector = {"Type": "int32", "MemoryType": "Vector", "Size": 1000}
        knobs = [
            {"Name": "width", "Values": "[16, 64]"},
            {"Name": "short_by", "Values": "[1, 0]", "Default": 0},
        ]
        specification = {
            "Language": "OpenCL",
            "KernelName": "add",
            "KernelFile": "add.cl",
            "GlobalSize": {"X": "1000"},
            "LocalSize": {"X": "width"},
            "Arguments": [
                {
                    **vector,
                    "AccessType": "ReadOnly",
                    "FillType": "Generator",
                    "DataSource": "i",
                },
                {**vector, "Name": "b", "FillType": "Constant", "FillValue": 5},
                {"Type": "int32", "MemoryType": "Scalar", "FillValue": 1000},
            ],
            "ReferenceArguments": [{"TargetName": "b", "FillType": "Generator", "DataSource": "i + 5"}],
        }
        problem = {
            "ConfigurationSpace": {"TuningParameters": knobs},
            "KernelSpecification": specification,
        }
        (self.folder / "add.json").write_text(json.dumps(problem))
        self.json("tune", "add.json")
        statuses = [(trial["config"]["short_by"], trial["status"]) for trial in self.json("trials", 1)]
        self.assertEqual(sorted(statuses), [(0, "ok")] * 2 + [(1, "wrong_answer")] * 2)

    def test_a_header_is_found_from_the_kernels_folder_and_is_part_of_the_kernel(self):
        home = self.folder / "l'été 1"
        (home / "my inc").mkdir(parents=True)
        header = home / "my inc" / "value.h"
        for study, flags in enumerate(('"-Imy inc"', '-I "my inc"'), 1):
            header.write_text("#define VALUE 1\n")
            (home / "k.c").write_text(
                f"/* ridgeline\n kernel f\n knob A = 1, 2, 3\n output i32 y[1] expect 1\n flags {flags}\n*/\n"
                '#include "value.h"\nvoid f(int* y) { *y = VALUE; }\n'
            )
            self.assertEqual(self.json("tune", home / "k.c", "--trials", 1)["ok"], 1)
            header.write_text("#define VALUE (3 - 2)\n")
            self.assertIn(
                "changed since",
                self.ridgeline("resume", study, "--trials", 1, status=2)[1],
            )
            self.assertIn(
                "since it was changed",
                self.ridgeline("best", home / "k.c", status=1)[1],
            )

    def test_a_config_that_is_right_only_on_its_first_call_does_not_win(self):
        # It is far too slow to lead, so only the final race checks it again.
        (self.folder / "k.c").write_text(
            "/* ridgeline\n kernel f\n knob ONCE = 0, 1\n output i32 y[1] expect 1\n*/\n"
            "void f(int* y) {\n  static int calls;\n  for (volatile int i = 0; i < ONCE * 9000000; ++i) {}\n"
            "  *y = ONCE ? ++calls : 1;\n}\n"
        )
        out, _ = self.ridgeline("tune", "k.c", "--objective", "max:ONCE + 1", "--jobs", 1)
        self.assertIn("config  ONCE=0", out)
        self.assertIn("compared with the declared answer for y.", out)

    def test_the_knobs_of_a_generated_kernels_stages_become_macros_too(self):
        study = self.json(
            "tune",
            "--expr",
            "S[i] += X[i,j]; Y[i,j] = X[i,j] / S[i]",
            "i=8",
            "j=16",
            "--trials",
            1,
        )
        header, _ = self.ridgeline("export", 1, "--format", "defines", "-o", "-")
        self.assertIn(f"#define Y_lanes {study['best']['config']['Y.lanes']}\n", header)

    def test_faults_name_the_file_and_the_line(self):
        source = (EXAMPLES / "transpose.c").read_text()
        (self.folder / "k.c").write_text(source.replace("require   UNROLL", "require   UNROL"))
        self.assertIn(
            "k.c, line 12, column 25: unknown name",
            self.ridgeline("tune", "k.c", status=2)[1],
        )
        self.assertEqual(self.json("studies"), [])
        (self.folder / "k.c").write_text(source.replace("return a < b ? a : b;", "return a < b ? a;"))
        line = source[: source.index("return a < b")].count("\n") + 1
        self.assertIn(f"k.c:{line}:", self.ridgeline("tune", "k.c", status=1)[1])


if __name__ == "__main__":
    unittest.main()
