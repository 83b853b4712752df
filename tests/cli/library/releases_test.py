"""What earlier releases wrote still opens, whole. A folder in `releases` is never changed.

`0.1` has a library with a matmul, a C kernel, an import and a network, all for SSE2; that network's model; a
captured trace; and the JSON that the release printed for them. `0.1-convnet` has a tuned network with fused
layers, a softmax and a layout change, and winners that break today's accuracy rule.
"""

import gzip
import json
import platform
import runpy
import shutil
import sqlite3
import unittest
from contextlib import closing

import numpy as np
from harness import PROGRAM, RELEASES, ProgramTest

WRITTEN_IN = "/tmp/release"
ON_X86 = unittest.skipUnless(platform.machine() == "x86_64", "its kernels are for x86-64")


class ReleaseTest(ProgramTest):
    def unpack(self, release):
        shutil.copytree(RELEASES / release, self.folder, dirs_exist_ok=True)
        (self.folder / "library.db").write_bytes(self.unzipped("library.db.gz"))
        self.environment["RIDGELINE_ISA"] = "sse2"

    def unzipped(self, name):
        return gzip.decompress((self.folder / name).read_bytes())

    def assert_keeps(self, now, then, place):
        """An object may have gained fields."""
        if isinstance(then, dict):
            for name, value in then.items():
                self.assert_keeps(now[name], value, f"{place}.{name}")
        elif isinstance(then, list):
            for i, pair in enumerate(zip(now, then, strict=True)):
                self.assert_keeps(*pair, f"{place}[{i}]")
        else:
            self.assertEqual(now, then, place)

    def assert_prints_all_that_it_did(self):
        for command, then in json.loads(self.unzipped("printed.json.gz")).items():
            self.assert_keeps(self.json(*command.split()), then, command)
        self.ridgeline("library", "verify")

    def module(self, study, *words):
        self.ridgeline("export", study, "--format", "lib", "-o", "out", "--name", "kept", *words)
        return runpy.run_path(self.folder / "out/kept.py")

    def exported(self, study, *words):
        return self.module(study, *words)["Kernel"]()


class Release(ReleaseTest):
    def setUp(self):
        super().setUp()
        self.unpack("0.1")

    def test_all_that_it_printed_is_printed_still(self):
        self.assert_prints_all_that_it_did()

    @ON_X86
    def test_its_kernel_exports_and_resumes(self):
        a = np.arange(64, dtype=np.float32).reshape(8, 8)
        np.testing.assert_array_equal(self.exported(1)(a, a), a @ a)
        with closing(sqlite3.connect(self.folder / "library.db")) as database, database:
            database.execute("UPDATE studies SET device_model = ? WHERE id = 1", [self.model_here()])
        said = self.ridgeline("resume", 1, "--trials", 2)[1]
        self.assertIn("study 1 goes on as study 7, from its best configs", said)
        self.assertEqual([len(self.json("trials", study)) for study in (1, 7)], [3, 2])

    @ON_X86
    def test_its_network_resumes_with_its_own_instruction_set_and_one_new_study_for_each_layer(self):
        del self.environment["RIDGELINE_ISA"]
        self.sql("UPDATE studies SET device_model = ? WHERE id >= 4", self.model_here())
        self.ridgeline("library", "locate", "net.onnx")
        self.json("resume", 4, "--trials", 8)
        added = self.sql("SELECT task, isa, trials FROM studies WHERE id > 6")
        self.assertEqual(len({task for task, _, _ in added}), len(added))
        self.assertEqual({isa for _, isa, _ in added}, {"sse2"})
        self.assertEqual(sum(trials for _, _, trials in added), 8)

    @ON_X86
    def test_each_of_its_trials_exports(self):
        a = np.arange(64, dtype=np.float32).reshape(8, 8)
        for trial in (1, 2, 3):
            np.testing.assert_array_equal(self.exported(1, "--trial", trial)(a, a), a @ a)

    def model_here(self):
        return self.json("devices")[0]["model"]

    @ON_X86
    def test_its_network_exports(self):
        with closing(sqlite3.connect(self.folder / "library.db")) as database, database:
            database.execute("UPDATE studies SET task = replace(task, ?, ?)", [WRITTEN_IN, str(self.folder)])
        x = np.arange(8 * 32, dtype=np.float32).reshape(8, 32)
        w, v = (
            np.arange(rows * columns).reshape(rows, columns) % 7 - 3 for rows, columns in ((32, 24), (24, 16))
        )
        np.testing.assert_array_equal(self.exported(4)(x), x @ w @ v)


@ON_X86
class ConvNet(ReleaseTest):
    def setUp(self):
        super().setUp()
        self.unpack("0.1-convnet")
        self.x = np.random.default_rng(0).standard_normal((1, 3, 16, 16)).astype(np.float32)

    def test_all_that_it_printed_is_printed_still(self):
        self.assert_prints_all_that_it_did()

    def test_its_strassen_gains_a_guard_unless_accuracy_is_fast(self):
        a = np.ones((1024, 1024), np.float32)
        b = a.copy()
        a[0, 0] = np.nan
        self.assertEqual(np.isnan(self.exported(2)(a, b)).sum(), 1024)
        self.assertGreater(np.isnan(self.exported(2, "--accuracy", "fast")(a, b)).sum(), 1024)

    def test_its_winograd_gains_a_guard(self):
        kernel = self.module(1)["Kernel"](np.ones((16, 16, 3, 3), np.float32), np.ones(16, np.float32))
        x, residual = np.ones((2, 1, 16, 16, 16), np.float32)
        x[0, 7, 7, 0] = np.nan
        self.assertEqual(np.isnan(kernel(x, residual)).sum(), 9 * 16)

    def test_its_maximum_keeps_a_nan(self):
        x = np.ones((4, 40), np.float32)
        x[1, 0] = x[2, 39] = np.nan
        np.testing.assert_array_equal(self.exported(3)(x), [1, np.nan, np.nan, 1])

    def test_its_sparse_product_ignores_what_is_outside_the_pattern(self):
        module = self.module(4)
        y = module["run"](np.ones((4, 16), np.float32), np.ones((16, 16), np.float32))
        np.testing.assert_array_equal(y[0], 4 * np.diff(module["W_INDPTR"]).repeat(4))

    def test_each_untuned_kernel_is_checked_before_it_ships(self):
        self.ridgeline("library", "locate", "convnet.onnx")
        export = [PROGRAM, "export", 5, "--format", "lib", "-o", "out"]
        self.ridgeline("profile", "-o", "export.trace", "--", *export)
        rows = self.json("stats", "export.trace", "--report", "nvtx")["rows"]
        counts = {row["name"]: row["count"] for row in rows}
        self.assertGreaterEqual(counts["Check on hard inputs"], 5)

    def test_its_network_stays_tuned_and_gives_the_corrected_answers(self):
        self.sql("UPDATE studies SET task = replace(task, ?, ?)", WRITTEN_IN, str(self.folder / "gone"))
        self.assertIn(
            "library locate", self.ridgeline("export", 5, "--format", "lib", "-o", "o", status=2)[1]
        )
        self.assertEqual(self.json("library", "locate", "convnet.onnx")["studies"], [5])
        features, shares, roots = self.exported(5)(self.x)
        self.assertTrue(np.isfinite(roots).all() and (roots == 0).any() and (roots > 0).any())
        # Both come from the same logits.
        self.assertAlmostEqual(np.ptp(np.log(shares[roots > 0]) - roots[roots > 0] ** 2), 0, 4)

        self.sql("UPDATE studies SET device_model = ?", self.json("devices")[0]["model"])
        np.save(self.folder / "x.npy", self.x)
        layers = {layer["name"]: layer for layer in self.json("run", 5, "--input", "x.npy")["layers"]}
        for then in json.loads(self.unzipped("printed.json.gz"))["explain 5"]["layers"]:
            if then["by"] == "tuned":
                now = layers[then["name"]]
                self.assertEqual((now["by"], now["config"]), ("tuned", then["config"]))
        self.environment["RIDGELINE_DB"] = str(self.folder / "empty.db")
        self.ridgeline("run", "convnet.onnx", "--input", "x.npy", "-o", "untuned")
        np.testing.assert_allclose(features, np.load(self.folder / "untuned/features.npy"), atol=1e-4)


if __name__ == "__main__":
    unittest.main()
