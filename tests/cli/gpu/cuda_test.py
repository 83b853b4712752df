"""The CUDA path with no GPU: through the stand-in driver, and through the real NVRTC."""

import re
import shutil
import unittest

from harness import MATMUL, ROOT, ProgramTest
from stand_in import FOLDER, use_stand_in

STENCIL = ROOT / "resources/examples/stencil.cu"
# The larger block does a quarter of the work, and the stand-in GPU draws a watt for each thread.
THRIFT = """/* ridgeline
   kernel  spin
   knob    THREADS = 1, 256
   output  f32 y[1]
   grid    1
   block   THREADS
   metric  joules_per_thread = energy_j / THREADS
*/
__global__ void spin(float* y) {
  for (volatile int i = 0; threadIdx.x == 0 && i < (THREADS == 1 ? 2000000 : 500000); i = i + 1) {}
  y[0] = 1;
}
"""


class StandInGpu(ProgramTest):
    def setUp(self):
        super().setUp()
        use_stand_in(self)

    def tune(self, *words):
        study = self.json("tune", *words, "--device", "cuda:0")
        self.assertEqual(study["ok"], study["trials"])
        return study, self.json("trials", study["study"])

    def test_devices_gives_the_gpus_limits_and_rating(self):
        gpu = next(device for device in self.json("devices") if device["name"] == "cuda:0")
        self.assertEqual(
            (gpu["model"], gpu["isa"], gpu["shared_bytes"]),
            ("Stand-in GPU", "sm_90", 232448),
        )
        self.assertEqual((gpu["rated_gib_s"], gpu["vendors"]), (1000, ["cuBLAS", "cuDNN"]))

    def test_a_missing_gpu_comes_with_why_and_how(self):
        for setting, value, reason, remedy in (
            ("STAND_IN_INIT", "100", "finds no GPU", "CUDA_VISIBLE_DEVICES"),
            ("STAND_IN_INIT", "803", "different versions", "Restart"),
            ("STAND_IN_INIT", "34", "stub", "LD_LIBRARY_PATH"),
            ("STAND_IN_VERSION", "11080", "for CUDA 11.8", "Upgrade"),
            (
                "STAND_IN_OLD_NVRTC",
                "1",
                "cannot build for the Stand-in GPU, which is sm_90",
                "a newer CUDA",
            ),
        ):
            with self.subTest(value):
                self.environment[setting] = value
                missing = next(device for device in self.json("devices", "--all") if device["name"] == "cuda")
                self.assertIn(reason, missing["reason"])
                self.assertIn(remedy, missing["remedy"])
                self.assertIn(
                    reason,
                    self.ridgeline("tune", *MATMUL, "--device", "cuda:0", status=2)[1],
                )
                self.assertTrue(all(device["available"] for device in self.json("devices")))
                del self.environment[setting]

    def test_the_vendor_libraries_are_called_so_that_they_give_the_right_answer(self):
        conv = "conv2d n=2 ic=4 h=9 w=7 oc=6 kh=3 kw=2 pad=1,0,1,0 stride=2,1 dilation=1,2 groups=2"
        for task, vendor in (
            ("matmul m=24 n=20 k=9 batch=2", "cuBLAS"),
            ("dense m=24 n=20 k=9", "cuBLAS"),
            (conv, "cuDNN"),
            (conv + " layout=nhwc", "cuDNN"),
        ):
            with self.subTest(task):
                study, _ = self.tune(*task.split(), "--trials", 1)
                self.assertEqual(study["vendor"]["name"], vendor)
                self.assertGreater(study["best"]["vendor_time_s"], 0)

    def test_more_calls_than_a_stream_holds_do_not_deadlock_with_or_without_the_gate(
        self,
    ):
        for setting in ("", "1"):
            self.environment["STAND_IN_NO_WAIT"] = setting
            _, trials = self.tune(
                "--expr",
                "Y[i] = 2 * X[i]",
                "i=8",
                "--trials",
                1,
                "--number",
                1500,
                "--repeat",
                1,
            )
            self.assertEqual(len(trials[0]["samples_s"]), 1)

    def test_a_launch_that_waits_for_the_device_does_not_deadlock_behind_the_gate(self):
        for setting in ("CUDA_LAUNCH_BLOCKING", "STAND_IN_LAUNCH_WAITS"):
            with self.subTest(setting):
                self.environment[setting] = "1"
                _, trials = self.tune("--expr", "Y[i] = 2 * X[i]", "i=8", "--trials", 1, "--repeat", 3)
                self.assertEqual(len(trials[0]["samples_s"]), 3)

    def test_the_toolkit_in_cuda_home_comes_before_a_newer_one_on_the_path(self):
        (self.folder / "lib64").mkdir()
        shutil.copy(FOLDER / "libcuda.so.1", self.folder / "lib64/libnvrtc.so.12")
        self.environment.update(CUDA_HOME=str(self.folder), LD_DEBUG="files", LD_DEBUG_OUTPUT="loads")
        self.json("devices")
        loads = "".join(path.read_text() for path in self.folder.glob("loads.*"))
        self.assertEqual(
            re.findall(r"calling init: (.*libnvrtc.*)", loads),
            [f"{self.folder}/lib64/libnvrtc.so.12"],
        )

    def test_constants_templates_and_shared_memory_past_48_kib(self):
        config = "BX=256,BY=4,ROWS=16"
        _, trials = self.tune(STENCIL, "n=70", "--config", config, "--flush-cache", "--repeat", 2)
        self.assertEqual(trials[0]["metrics"]["blocks"], 2)

    def test_sensors_are_kept_and_throttling_is_told(self):
        self.environment["STAND_IN_HOT"] = "1"
        out, _ = self.ridgeline("tune", *MATMUL, "--device", "cuda", "--trials", 1)
        self.assertIn("throttled by power or heat in 1 trial", out)
        metrics = self.json("trials", 1)[0]["metrics"]
        self.assertGreaterEqual(metrics["power_w"], 1)  # The mean of the last second is 0.1.
        self.assertEqual(
            (metrics["sm_clock_mhz"], metrics["temperature_c"], metrics["throttled"]),
            (1500, 61, 1),
        )

    def test_the_objective_energy_picks_the_thriftiest(self):
        path = self.folder / "spin.cu"
        path.write_text(THRIFT)
        study, trials = self.tune(path, "--objective", "energy")
        self.assertEqual(study["best"]["config"], {"THREADS": 1})
        for trial in trials:
            metrics, threads = trial["metrics"], trial["config"]["THREADS"]
            self.assertAlmostEqual(metrics["power_w"] / threads, 1, delta=0.1)
            self.assertEqual(metrics["cost"], metrics["energy_j"])
            self.assertAlmostEqual(metrics["joules_per_thread"], metrics["energy_j"] / threads)
        self.environment["STAND_IN_NO_NVML"] = "1"
        self.assertIn(
            "energy counter",
            self.ridgeline("tune", path, "--objective", "energy", status=2)[1],
        )

    def test_a_study_resumes(self):
        study, _ = self.tune(*MATMUL, "--trials", 1)
        self.assertEqual(self.json("resume", study["study"], "--trials", 1)["ok"], 2)


class CompileOnly(ProgramTest):
    def setUp(self):
        super().setUp()
        process = self.start("space", *MATMUL, "--device", "cuda:sm_90")
        if "is not installed" in process.communicate()[1]:
            self.skipTest("NVRTC is not installed")

    def builds(self, *words, device="cuda:sm_90", status=0):
        return self.json("tune", *words, "--device", device, "--compile-only", status=status)["builds"]

    def test_reports_resources_and_no_time_and_stores_nothing(self):
        builds = self.builds(*MATMUL, "--trials", 3)
        self.assertEqual([build["status"] for build in builds], ["ok"] * 3)
        for build in builds:
            self.assertTrue(8 <= build["registers"] <= 255 and 0 < build["occupancy"] <= 1, build)
            self.assertFalse([field for field in build if field.endswith("_s") or field == "gflops"])
        self.assertEqual(self.json("studies"), [])

    def test_shared_memory_is_held_against_the_architecture(self):
        config = ["--config", "BX=256,BY=4,ROWS=16"]
        (build,) = self.builds(STENCIL, *config)
        self.assertEqual((build["status"], build["shared_bytes"]), ("ok", 260 * 68 * 4))
        (build,) = self.builds(STENCIL, *config, device="cuda:sm_75", status=1)
        self.assertEqual(build["status"], "invalid")

    def test_spills_static_shared_memory_and_registers_show(self):
        path = self.folder / "heavy.cu"
        path.write_text(
            "/* ridgeline\n kernel heavy\n knob BOUND = 128, 1024\n knob THREADS = 128, 1024\n"
            " knob WORDS = 100, 20000\n input f32 x[9]\n output f32 y[9]\n grid 1\n block THREADS\n*/\n"
            "__global__ void __launch_bounds__(BOUND) heavy(const float* x, float* y) {\n"
            "  __shared__ volatile float s[WORDS]; float a[120];\n"
            "#pragma unroll\n  for (int i = 0; i < 120; ++i) a[i] = x[i];\n"
            "  for (int t = 0; t < x[0]; ++t)\n"
            "#pragma unroll\n    for (int i = 0; i < 120; ++i) a[i] = a[i] * a[(i + 7) % 120] + s[t];\n"
            "#pragma unroll\n  for (int i = 0; i < 120; ++i) y[i] = a[i];\n}\n"
        )
        builds = {tuple(build["config"].values()): build for build in self.builds(path)}
        self.assertEqual(
            (
                builds[128, 128, 100]["spill_bytes"],
                builds[128, 128, 100]["shared_bytes"],
            ),
            (0, 400),
        )
        self.assertGreater(builds[1024, 128, 100]["spill_bytes"], 0)
        self.assertRegex(builds[128, 1024, 100]["log"], r"with 1\d\d registers each")
        self.assertEqual(builds[128, 128, 20000]["status"], "invalid")

    def test_nvrtc_reports_errors_and_wrong_parameters_at_their_line(self):
        path = self.folder / "bad.cu"
        head = "/* ridgeline\n kernel f\n knob A = 1\n output f32 y[9]\n grid 1\n block 9\n*/\n"
        for text, cause in (
            (
                "__global__ void f(float* y) {\n y[0] = nothing;\n}\n",
                r"bad.cu\(9\): error.*nothing",
            ),
            (
                "typedef double real;\n__global__ void f(real* y) {}\n",
                r"bad.cu\(\d\): error.*parameter 1 of f is not y",
            ),
        ):
            path.write_text(head + text)
            self.assertRegex(self.builds(path, status=1)[0]["log"], cause)

    def test_a_kernel_may_include_the_usual_c_headers_beside_cudas(self):
        plain = [
            "assert",
            "float",
            "limits",
            "math",
            "stddef",
            "stdint",
            "stdio",
            "stdlib",
            "string",
        ]
        names = [f"{name}.h" for name in plain] + [f"c{name}" for name in plain]
        names += [
            "cuda.h",
            "cuda_runtime.h",
            "cuda_fp16.h",
            "cooperative_groups.h",
            "cuda/std/cstdint",
        ]
        path = self.folder / "usual.cu"
        for order in (names, names[::-1]):
            path.write_text(
                "/* ridgeline\n kernel f\n knob A = 1\n input u32 x[9]\n output f32 y[9]\n"
                " grid 1\n block 9\n*/\n"
                + "".join(f"#include <{name}>\n" for name in order)
                + "static_assert(sizeof(std::int64_t) == 8 && uint8_t(-1) == UINT8_MAX && INT_MIN < 0);\n"
                "__global__ void f(const uint32_t* x, float* y) {\n  assert(y != NULL);\n"
                "  y[0] = x[0] ? std::sqrt(y[1]) * M_PI : fmaxf(-FLT_MAX, -INFINITY);\n}\n"
            )
            self.assertEqual(self.builds(path)[0]["status"], "ok")
        (self.folder / "math.h").write_text("#error the kernel's own\n")
        self.assertIn("the kernel's own", self.builds(path, status=1)[0]["log"])

    def test_an_architecture_is_no_gpu(self):
        self.assertIn(
            "--compile-only",
            self.ridgeline("tune", *MATMUL, "--device", "cuda:sm_90", status=2)[1],
        )
        self.assertIn(
            "cuda:sm_90",
            self.ridgeline("tune", *MATMUL, "--device", "cuda:sm_91", status=2)[1],
        )


if __name__ == "__main__":
    unittest.main()
