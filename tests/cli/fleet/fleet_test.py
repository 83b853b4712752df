"""Each kind of study on `--device fleet:KEY`, with real builds and timings."""

import json
import signal
import unittest

import numpy
from fleet_harness import FleetTest
from harness import MATMUL, ROOT, wait_until
from network_studies_test import two_products

KERNEL = """/* ridgeline
   kernel  scale
   let     n = 300000
   knob    WRONG = 0, 1, 2
   input   f32 x[n] = "x.npy"
   output  f32 y[n] expect "y.npy"
*/
#include "parts/factor.h"
void scale(const float* x, float* y) {
  for (int i = 0; i < 300000; ++i) y[i] = FACTOR * x[i] + (WRONG == 1);
}
"""
EXAMPLES = ROOT / "resources/examples"
CPU = ["--device", "fleet:box", "--threads", 1]


class Studies(FleetTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def test_an_operator_is_tuned_on_two_workers_and_then_resumed_checked_profiled_and_exported(self):
        for name in ("one", "two"):
            self.worker("box", "--device", "cpu", "--name", name)
        study = self.json("tune", *MATMUL, *CPU, "--trials", 24)
        self.assertEqual((study["device"], study["trials"], study["ok"]), ("fleet:box", 24, 24))
        self.assertEqual({trial["worker"] for trial in self.trials()}, {"one/cpu", "two/cpu"})
        self.assertEqual(self.json("resume", 1, "--trials", 3)["trials"], 27)
        self.assertEqual([best["study"] for best in self.json("best")], [1])
        self.assertIn("the time of the stored build", self.ridgeline("check", 1, "--tolerance", 900)[0])

        self.ridgeline("profile", "-o", "best.trace", "--", self.server.args[0], "rerun", 1, "--calls", 7)
        ranges = {row["name"] for row in self.json("stats", "best.trace", "--report", "nvtx")["rows"]}
        self.assertLessEqual({"Trial", "Check"}, ranges)
        self.ridgeline("export", 1, "--format", "lib", "-o", "out")
        self.assertTrue((self.folder / "out/libmatmul.so").exists())

    def test_a_kernel_takes_its_headers_and_data_along_and_they_are_sent_once(self):
        self.worker("box", "--device", "cpu")
        x = numpy.random.default_rng(1).random(300000, numpy.float32)
        numpy.save(self.folder / "x.npy", x)
        numpy.save(self.folder / "y.npy", 3 * x)
        (self.folder / "parts").mkdir()
        (self.folder / "parts/factor.h").write_text("#define FACTOR 3\n")
        (self.folder / "scale.c").write_text(KERNEL)
        for study in (1, 2):
            self.json("tune", "scale.c", *CPU)
            statuses = {trial["config"]["WRONG"]: trial["status"] for trial in self.trials(study)}
            self.assertEqual(statuses, {0: "ok", 1: "wrong_answer", 2: "ok"})
        stored = sum(path.stat().st_size for path in (self.home / "store").rglob("*.blk"))
        self.assertEqual(stored // x.nbytes, 2)
        copies = {path.name for path in (self.folder / "cache/ridgeline/objects").rglob("*.*")}
        self.assertLessEqual({"x.npy", "y.npy", "factor.h"}, copies)

    def test_a_header_that_a_macro_names_is_found(self):
        self.worker("box", "--device", "cpu")
        (self.folder / "one.h").write_text("#define ONE 1\n")
        (self.folder / "one.c").write_text(
            '/* ridgeline\nkernel one\nknob A = 0\noutput f32 y[1]\n*/\n#define H "one.h"\n#include H\n'
            "void one(float* y) { *y = ONE; }\n"
        )
        self.assertEqual(self.json("tune", "one.c", "--device", "fleet:box")["ok"], 1)

    def test_a_networks_time_is_the_sum_of_its_tasks(self):
        self.worker("box", "--device", "cpu")
        (self.folder / "net.onnx").write_bytes(two_products())
        study = self.json("tune", "net.onnx", *CPU, "--trials", 4)
        self.assertTrue(study["estimated"])
        self.assertAlmostEqual(study["best"]["time_s"], sum(row["time_s"] for row in study["layers"]), 12)
        self.ridgeline("export", study["study"], "--format", "lib", "-o", "lib")

    def test_a_sparse_matrix_and_a_bandwidth_sweep(self):
        self.worker("box", "--device", "cpu")
        matrix = self.folder / "a pattern.mtx"
        matrix.write_text("%%MatrixMarket matrix coordinate pattern general\n8 8 3\n1 1\n3 2\n8 8\n")
        self.assertEqual(
            self.json("tune", "bsr_dense", "m=4", f"matrix={matrix}", *CPU, "--trials", 2)["ok"], 2
        )
        sweep = self.json(
            "bandwidth", *CPU, "--xo", 4, "--k", 4, "--xi", 1024, "--bx", "1,2", "--tx", 1, "--vec", 4
        )
        self.assertEqual([cell["status"] for cell in sweep["cells"]], ["ok", "ok"])

    def test_an_opencl_worker_builds_for_itself(self):
        if not any(device["name"] == "opencl:0" for device in self.json("devices")):
            self.skipTest("there is no OpenCL device")
        self.worker("gpu", "--device", "opencl:0")
        self.assertEqual(self.json("tune", *MATMUL, "--device", "fleet:gpu", "--trials", 2)["ok"], 2)
        self.ridgeline("export", 1, "--format", "opencl", "-o", "out")
        _, err = self.ridgeline("tune", EXAMPLES / "transpose.c", "--device", "fleet:gpu", status=2)
        self.assertIn("which fleet:gpu does not run", err)

    def test_a_task_that_cannot_be_set_up_ends_with_its_cause(self):
        self.worker("box", "--device", "cpu")
        (self.folder / "bad.c").write_text(
            "// ridgeline: knob A = 1, 2\n// ridgeline: kernel f\n// ridgeline: output f32 y[1]\n"
            "void f(float* y) { *y = z; }\n"
        )
        self.assertRegex(self.ridgeline("tune", "bad.c", *CPU, status=1)[1], r"bad\.c:4:\d+: error")

    def test_a_key_with_no_worker_lists_those_that_exist(self):
        self.worker("box", "--device", "cpu")
        self.replayer("a")
        _, err = self.ridgeline("tune", *MATMUL, "--device", "fleet:v100", status=2)
        self.assertRegex(err, "no worker offers fleet:v100 .* the keys that exist are: box, sim")
        self.assertIn("only replays", self.ridgeline("tune", *MATMUL, "--device", "fleet:sim", status=2)[1])
        self.assertIn(
            "cannot be a fleet's key", self.ridgeline("tune", *MATMUL, "--device", "fleet:*", status=2)[1]
        )

    def test_different_models_under_one_key_get_a_warning(self):
        self.worker("box", "--device", "cpu")
        self.worker("box", "--device", "cpu")
        self.worker("box", "--device", "replay")
        out, err = self.ridgeline("tune", *MATMUL, *CPU, "--trials", 4, "--json")
        self.assertIn("fleet:box has different models", err)
        self.assertEqual(json.loads(out)["ok"], 4)

    def test_status_shows_workers_and_queues_and_two_studies_share_a_device(self):
        worker = self.replayer("a\x1b[31m")
        space = self.recorded_space(5000, 20)
        words = ["tune", space, "--device", "fleet:sim", "--strategy", "grid", "--trials", 5000]
        studies = [self.start(*words, "--priority", priority) for priority in (5, 20)]

        def busy():
            status = self.json("fleet", "status")
            queues = status["queues"]
            return (
                len(queues) == 2
                and all(queue["trials"] > 0 for queue in queues)
                and status["workers"][0]["trials_per_s"] > 0
                and status
            )

        status = wait_until(busy, "both studies")
        self.assertEqual(sorted(queue["priority"] for queue in status["queues"]), [5, 20])
        self.assertEqual([(key["key"], key["workers"]) for key in status["keys"]], [("sim", 1)])
        text = self.ridgeline("fleet", "status")[0]
        self.assertIn("fleet:sim: 1 worker", text)
        self.assertNotIn("\x1b", text)
        for process in (*studies, worker):
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 0 if process is worker else 130)
        self.assertEqual(self.json("fleet", "status")["keys"], [])


if __name__ == "__main__":
    unittest.main()
