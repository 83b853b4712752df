"""Tunes, runs and exports small networks, on each kind of device, against ONNX Runtime's answers."""

import ctypes
import importlib.util
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

import numpy as np
from harness import IS_SANITISED, ProgramTest, wait_until
from stand_in import use_stand_in

PYTHON = os.environ.get("RIDGELINE_TEST_PYTHON")
NAME = 'in */ "put"'
ONE = ["--shape", f"{NAME}=1x16x9x8"]


class NetworkTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        if not PYTHON or subprocess.run([PYTHON, "-c", "import onnx, onnxruntime"]).returncode != 0:
            raise unittest.SkipTest("RIDGELINE_TEST_PYTHON names no Python that has onnx and onnxruntime")
        cls.cases = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.cases)
        script = Path(__file__).with_name("network_tuning_cases.py")
        subprocess.run([PYTHON, "-B", script, cls.cases], check=True)

    def use(self, case):
        self.model = shutil.copy(self.cases / case / "model", self.folder / f"my {case}.onnx")
        (self.input,) = np.load(self.cases / case / "inputs.npz").values()
        self.expected = list(np.load(self.cases / case / "expected.npz").values())

    def tune(self, *words, status=0):
        return self.json("tune", self.model, "--seed", 1, *words, status=status)

    def compare(self, outputs, batch=1):
        self.assertEqual(len(outputs), len(self.expected))
        for got, whole in zip(outputs, self.expected, strict=True):
            wanted = whole[:batch] if len(self.input) > 1 else whole
            self.assertEqual((got.shape, got.dtype), (wanted.shape, wanted.dtype))
            np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-4 * np.abs(wanted).max())

    def run_and_compare(self, *words, batch=1):
        np.save(self.folder / "x.npy", self.input[:batch])
        result = self.json("run", *words, "--input", "x.npy", "-o", "out")
        self.compare([np.load(self.folder / output["file"]) for output in result["outputs"]], batch)
        return result

    def export(self, study):
        self.ridgeline("export", study, "--format", "lib", "-o", "lib", "--name", "net")
        return self.folder / "lib"

    def check_export(self, study):
        """In a process of its own, which has the test's drivers."""
        np.save(self.folder / "x.npy", self.input[:1])
        code = (
            "import net, numpy as np; y = net.run(np.load('../x.npy'));"
            "np.savez('../y.npz', *(y if isinstance(y, tuple) else [y]))"
        )
        subprocess.run([PYTHON, "-B", "-c", code], cwd=self.export(study), env=self.environment, check=True)
        self.compare(list(np.load(self.folder / "y.npz").values()))

    def give_to_vendor(self, study, vendors):
        """Which is faster is up to the machine, so this writes the outcome that the test is about."""
        with closing(sqlite3.connect(self.folder / "library.db")) as library, library:
            (report,) = library.execute("SELECT source FROM artefacts WHERE study = ?", (study,)).fetchone()
            for operator, vendor in vendors.items():
                report = re.sub(rf'("task":"{operator} [^{{}}]*"by":")\w+', rf"\g<1>{vendor}", report)
            library.execute("UPDATE artefacts SET source = ? WHERE study = ?", (report, study))


class OnTheProcessor(NetworkTest):
    def test_tasks_are_distinct_and_can_be_tuned(self):
        self.use("blocks")
        tasks = self.json("tasks", self.model, *ONE)
        block = "conv2d ic=16 h=9 w=8 oc=16 kh=3 kw=3 pad=1 bias=1 residual=1 act=relu dtype=f32 const=W,Bias"
        self.assertEqual((tasks[0]["task"], tasks[0]["count"]), (block, 2))
        self.assertEqual(tasks[0]["flops"], 16 * 9 * 8 * (2 * 16 * 9 + 3))
        self.assertIn("act=relu6", tasks[1]["task"])
        self.assertEqual(self.json("tune", *tasks[1]["task"].split(), "--trials", 2)["ok"], 2)
        unfused = self.json("tasks", self.model, *ONE, "--no-fuse")
        self.assertEqual(unfused[0]["task"], block.replace(" residual=1 act=relu", ""))
        self.assertEqual(sum(task["count"] for task in unfused) - sum(task["count"] for task in tasks), 6)

    def test_every_layout_gives_the_same_answers(self):
        self.use("blocks")
        for layout, pattern in {"nchw": "nchw", "nhwc": "nhwc", "blocked": r"nchw\d+c"}.items():
            with self.subTest(layout=layout):
                study = self.tune(*ONE, "--layout", layout, "--trials", 2)
                for layer in study["layers"]:
                    if layer["op"].startswith("Conv"):
                        self.assertRegex(layer["layout"], f"^{pattern}$")
                self.assertEqual(self.run_and_compare(self.model)["study"], study["study"])
        self.run_and_compare(self.model, *ONE, "--no-fuse")

    def test_a_study_spends_its_budget_resumes_and_names_what_is_untuned(self):
        self.use("blocks")
        out, err = self.ridgeline("tune", self.model, *ONE, "--trials", 1)
        self.assertRegex(out, r"Latency +[\d.]+ .s")
        self.assertRegex(err, r"\d+ of \d+ layers run with an untuned config: .*Softmax")
        before = self.json("explain", 1)
        tuned = [layer for layer in before["layers"] if layer["by"] == "tuned"]
        self.assertEqual(len({layer["study"] for layer in tuned}), 1)
        after = self.json("resume", 1, "--trials", 40)
        self.assertEqual((after["layer_trials"], after["state"], after["best"]["raced"]), (41, "done", True))
        children = [study for study in self.json("studies") if study["parent"] == 1]
        self.assertEqual(sum(study["trials"] for study in children), 41)
        self.assertEqual(len({study["task"] for study in children}), len(children))
        self.assertIn("untuned", after["alternatives_s"])
        self.run_and_compare(1)

    def test_a_task_that_the_user_has_tuned_is_used_and_left_alone(self):
        self.use("blocks")
        task = self.json("tasks", self.model, *ONE)[0]["task"]
        own = self.json("tune", *task.split(), "--trials", 3)
        study = self.tune(*ONE, "--layout", "nchw", "--trials", 6)
        self.assertEqual(
            [(row["by"], row["study"]) for row in study["layers"][:2]], [("tuned", own["study"])] * 2
        )
        self.assertEqual([each["trials"] for each in self.json("studies") if each["task"] == task], [3])

    def test_an_interrupted_study_has_a_result_and_goes_on(self):
        self.use("blocks")
        process = self.start("tune", self.model, *ONE, "--time", 600)
        wait_until(lambda: any(each["parent"] and each["ok"] for each in self.json("studies")), "a trial")
        process.send_signal(signal.SIGINT)
        self.assertIn("ridgeline resume 1", process.communicate()[1])
        self.assertEqual(process.returncode, 130)
        self.run_and_compare(1)
        self.assertEqual(self.json("resume", 1, "--trials", 2)["state"], "done")

    def test_tasks_whose_configs_all_time_out_do_not_end_the_study(self):
        self.use("products")
        out, err = self.ridgeline("tune", self.model, "--trials", 60, "--timeout", 1e-6, status=1)
        self.assertGreater(err.count("is not tuned further"), 1)
        self.assertIn("the network does not run", err)
        self.assertIn("untuned", out)

    def test_an_export_takes_any_batch_size(self):
        self.use("blocks")
        study = self.tune("--shape", f"{NAME}=?x16x9x8", "--batches", "4,2", "--trials", 2)
        self.assertEqual({layer["batch"] for layer in study["layers"]}, {2, 4})
        self.run_and_compare(self.model, batch=7)
        folder = self.export(study["study"])
        self.model.unlink()
        specification = importlib.util.spec_from_file_location("net", folder / "net.py")
        module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        with module.Kernel() as network:
            for batch in range(1, 8):
                self.compare(network(self.input[:batch]), batch)
            self.compare(network.bind(self.input[:3])(), 3)
            with self.assertRaisesRegex(ValueError, r"must have shape \(2, 16, 9, 8\)"):
                network(self.input[:2, :8].copy())
        (folder / "main.c").write_text(
            '#include "net.h"\n#include <stdio.h>\nstatic float x[3 * 1152], y[30], z[3 * 2304];\n'
            "int main(void) { net *n = net_create(); if (fread(x, sizeof x, 1, stdin) != 1) return 2;\n"
            "  int bad = net_run(n, x, y, z) || net_run_batch(n, 3, x, y, z) \n"
            "    || !net_run_batch(n, 0, x, y, z) || !net_run(n, x, 0, z);\n"
            "  fwrite(y, sizeof y, 1, stdout); net_destroy(n); return bad; }\n"
        )
        command = ["cc", "-Wall", "-Wextra", "-Werror", "main.c", "libnet.a", "-lm", "-pthread", "-o", "main"]
        subprocess.run(command, cwd=folder, check=True)
        done = subprocess.run(
            folder / "main", input=self.input[:3].tobytes(), stdout=subprocess.PIPE, check=True
        )
        np.testing.assert_allclose(
            np.frombuffer(done.stdout, np.float32), self.expected[0][:3].ravel(), atol=1e-5
        )
        self.assertFalse(hasattr(ctypes.CDLL(str(folder / "libnet.so")), "rl_session_run"))
        self.assertNotIn(b"libdnnl", (folder / "libnet.so").read_bytes())

    def test_inputs_that_share_the_batchs_symbol_share_the_batch(self):
        case, words = self.cases / "shared_batch", []
        for name, array in np.load(case / "inputs.npz").items():
            np.save(self.folder / name, array)
            words += ["--input", f"{name}={name}.npy"]
        self.ridgeline("run", case / "model", "--shape", "x=?x4", "--batches", "1,2", *words, "-o", "y.npy")
        (expected,) = np.load(case / "expected.npz").values()
        np.testing.assert_allclose(np.load(self.folder / "y.npy"), expected, atol=1e-6)

    def test_what_would_give_wrong_answers_is_refused(self):
        for name, shape, message in [
            ("softmax", ["--shape", "x=?x4"], "(Softmax) works across the batch"),
            ("centred", ["--shape", "x=?x4"], "(Sub) works across the batch"),
            ("mean", ["--shape", "x=?x4"], "has the shape 1x4, which does not start with the batch"),
            ("second", ["--shape", "x=?x4"], "the input 'z' has the shape 4x3"),
            ("moved", ["--shape", "x=2x4x3"], "(Transpose) works across the batch"),
            ("truncates", [], "ReduceMean of integers"),
            ("shapeless", [], "Frobnicate and the layers after it"),
        ]:
            with self.subTest(name=name):
                self.assertIn(
                    message, self.ridgeline("run", self.cases / f"{name}.onnx", *shape, status=2)[1]
                )

    def test_run_takes_the_last_studys_settings_only_while_the_file_is_the_same(self):
        self.use("blocks")
        study = self.tune(*ONE, "--threads", 1, "--no-fuse", "--trials", 1)
        self.assertEqual(self.run_and_compare(self.model)["study"], study["study"])
        tuned = self.model
        self.use("products")
        shutil.copy(self.model, tuned)
        self.assertIsNone(self.run_and_compare(tuned)["study"])

    def test_a_stored_plan_runs_as_it_was_tuned_and_follows_its_model(self):
        self.use("blocks")
        study = self.tune(*ONE, "--trials", 3)["study"]
        tuned = self.json("explain", study)["layers"]
        # The plan needs neither its layers' studies nor a lowering that gives the same tasks.
        self.sql("DELETE FROM studies WHERE parent = ?", study)
        Path(self.model).rename(self.folder / "moved.onnx")
        self.assertIn("library locate", self.ridgeline("run", study, "--input", "x.npy", status=2)[1])
        other = self.cases / "products/model"
        self.assertIn("no study has", self.ridgeline("library", "locate", other, status=2)[1])
        result = self.run_and_compare("moved.onnx")
        self.assertEqual(result["study"], study)
        for now, then in zip(result["layers"], tuned, strict=True):
            self.assertEqual((now["by"], now["config"]), (then["by"], then["config"]))
        self.check_export(study)

    def test_a_profile_has_a_time_and_a_range_for_each_layer(self):
        self.use("blocks")
        result = self.run_and_compare(self.model, *ONE, "--profile")
        names = {layer["name"] for layer in result["layers"]}
        self.assertIn('first "conv" */ \\', names)
        self.assertTrue(all(layer["time_s"] > 0 for layer in result["layers"]))
        self.assertEqual(
            {row["name"] for row in self.json("stats", "run.trace", "--report", "nvtx")["rows"]}, names
        )

    def test_onednn_competes_and_can_take_every_layer(self):
        if "oneDNN" not in self.json("devices")[0]["vendors"]:
            self.skipTest("this build has no oneDNN")
        self.use("products")
        for layout in "nchw", "nhwc", "blocked":
            study = self.tune("--allow-vendor", "--layout", layout, "--trials", 1)
            self.assertTrue(all(row["vendor_s"] for row in study["layers"] if row["op"] != "Layout"))
            self.give_to_vendor(study["study"], dict.fromkeys(("conv2d", "matmul", "dense"), "oneDNN"))
            layers = self.run_and_compare(study["study"])["layers"]
            self.assertEqual([row["by"] for row in layers if row["op"] != "Layout"], ["oneDNN"] * 4)
        self.check_export(study["study"])

    def test_unsupported_operators_are_named_together_and_the_rest_is_tuned(self):
        self.model = self.cases / "unknown.onnx"
        message = r"not supported: Det \(2 nodes, from '\w+'\); Frobnicate \(node '\w+'\)"
        self.assertRegex(self.ridgeline("tasks", self.model)[1], message)
        study = self.tune("--trials", 2, status=1)
        self.assertRegex(study["message"], message)
        self.assertIn("tuned", [layer["by"] for layer in study["layers"]])
        self.assertRegex(self.ridgeline("run", self.model, status=2)[1], message)

    def test_bad_input_names_the_cause_and_what_to_pass(self):
        self.use("products")
        np.save(self.folder / "small.npy", self.input[:, :, :3])
        np.save(self.folder / "wide.npy", self.input.astype(float))
        for words, message in [
            (
                ["run"],
                "the input 'x' needs an array of float32 with the shape 1x16x6x5; pass --input x=X.npy",
            ),
            (["run", "--input", "small.npy"], "has the shape 1x16x3x5, but the input 'x' takes 1x16x6x5"),
            (["run", "--input", "wide.npy"], "holds float64, but the input 'x' takes float32"),
            (["run", "--input", "y=wide.npy"], "unknown input 'y'"),
            (["run", "--input", "a.npy", "--input", "b.npy"], "no input is left for b.npy"),
            (["tune", "--batches", "1,4"], "--batches needs to know which inputs have a batch"),
            (["tune", "--shape", "x=1x?"], "only the first size, the batch, may be '?'"),
            (["tune", "--shape", "1x16"], "--shape takes an input's name and its sizes"),
            (["tune", "--layout", "nwhc"], "unknown layout 'nwhc'"),
            (["tune", "--config", "mr=4"], "--config is for one task, not a network"),
            (["space"], "is a whole network"),
        ]:
            with self.subTest(words=words):
                self.assertIn(message, self.ridgeline(words[0], self.model, *words[1:], status=2)[1])
        self.assertIn(
            "is for a network", self.ridgeline("tune", "outer", "m=4", "n=4", "--no-fuse", status=2)[1]
        )
        self.assertEqual(self.json("studies"), [])
        self.tune("--trials", 1)
        shutil.copy(self.cases / "moves/model", self.model)
        for words in ["resume", 1], ["export", 1, "--format", "lib", "-o", "lib"]:
            self.assertIn("has changed since study 1 tuned it", self.ridgeline(*words, status=2)[1])


class OnAGpu(NetworkTest):
    def check_device(self, device):
        for case in "moves", "products":
            with self.subTest(case=case):
                self.use(case)
                study = self.tune("--device", device, "--trials", 1)
                self.run_and_compare(study["study"], "--profile")
                self.check_export(study["study"])

    def test_opencl(self):
        if not any(device["name"] == "opencl:0" for device in self.json("devices")):
            self.skipTest("there is no OpenCL device")
        self.check_device("opencl:0")

    @unittest.skipIf(IS_SANITISED, "Python cannot load a sanitised stand-in")
    def test_cuda_and_its_vendors(self):
        use_stand_in(self)
        self.check_device("cuda:0")
        for layout in "nchw", "nhwc":
            study = self.tune("--device", "cuda:0", "--allow-vendor", "--layout", layout, "--trials", 1)
            self.assertTrue(all(row["vendor_s"] for row in study["layers"] if row["op"] != "Layout"))
        self.give_to_vendor(study["study"], {"conv2d": "cuDNN", "matmul": "cuBLAS", "dense": "cuBLAS"})
        self.check_export(study["study"])


if __name__ == "__main__":
    unittest.main()
