"""The formats that other tools and people read, and libraries of several kernels."""

import importlib.util
import json
import os
import subprocess
import unittest
from html.parser import HTMLParser

import numpy as np
from harness import MATMUL, ProgramTest

PYTHON = os.environ.get("RIDGELINE_TEST_PYTHON")
MARKUP = '<script>alert("@TITLE@")</script>'
TABLE = """tile,scale,fast,=mode,status,time_s
8,0.5,True,<b>,ok,0.002
16,2,False,"a,b",ok,0.001
32,2,False,<b>,invalid,
4,2,True,<b>,wrong_answer,
2,2,True,<b>,build_timeout,
"""
REPLAY = """
import json, sys, kernel_tuner
header = json.load(open("cache.json"))
cached = set(header["cache"])
results, _ = kernel_tuner.tune_kernel(
    header["kernel_name"], "__global__ void kernel() {}", 64, [], header["tune_params"],
    restrictions=lambda p: ",".join(str(p[name]) for name in header["tune_params_keys"]) in cached,
    cache="cache.json", simulation_mode=True, quiet=True)
print(json.dumps(sorted(r["time"] for r in results if isinstance(r.get("time"), float))))
"""
VALIDATE = """
import json, jsonschema, kernel_tuner, pathlib
schema = pathlib.Path(kernel_tuner.__file__).parent / "schema/T4/1.0.0/results-schema.json"
jsonschema.validate(json.load(open("t4.json")), json.loads(schema.read_text()))
"""
BY_SHAPE = """#include "gemm.h"
int main(void) {
  static float A[64 * 33], B[33 * 40], C[64 * 40];
  A[63 * 33] = 2, B[0] = 3;
  gemm *large = gemm_create(64, B), *small = gemm_create(48, B);
  int wrong = gemm_create(50, B) != 0 || gemm_run(small, A, C) != 0 || C[63 * 40] != 0;
  wrong |= gemm_run(large, A, C) != 0 || C[63 * 40] != 6;
  gemm_destroy(large), gemm_destroy(small);
  return wrong; }
"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags += [tag, *(name for name, _ in attributes)]

    def handle_data(self, data):
        self.text += data


class Exchange(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "t.csv").write_text(TABLE)
        self.json("import", "t.csv")
        self.json("tune", *MATMUL, "--trials", 12)

    def trials(self, *words):
        return [
            (trial["status"], trial["config"], trial["time_s"] and f"{trial['time_s']:.9e}")
            for trial in self.json("trials", *words)
        ]

    def test_export_then_import_gives_back_the_same_trials(self):
        for study in (1, 2):
            for kind in ("kernel-tuner", "t4", "csv", "json"):
                library = ("--db", f"{kind}{study}.db")
                self.ridgeline("export", study, "--format", kind, "-o", "out")
                self.assertEqual(self.ridgeline("import", "out", *library)[1], "")
                self.assertEqual(self.trials(1, *library), self.trials(study), kind)
                if study == 2 and kind in ("csv", "json"):
                    best = self.json("best", *library)[0]["best"]
                    self.assertAlmostEqual(best["gflops"] * best["time_s"] * 1e9 / (2 * 48 * 40 * 33), 1)

    @unittest.skipUnless(PYTHON, "RIDGELINE_TEST_PYTHON names no Python that has Kernel Tuner")
    def test_kernel_tuner_replays_the_cache_and_the_t4_schema_holds(self):
        (self.folder / "u.csv").write_text(TABLE.replace("=mode", "mode").replace("tile", "block_size_x"))
        self.json("import", "u.csv")
        self.ridgeline("export", 3, "--format", "kernel-tuner", "-o", "cache.json")
        done = subprocess.run([PYTHON, "-c", REPLAY], cwd=self.folder, stdout=subprocess.PIPE, check=True)
        self.assertEqual(json.loads(done.stdout.splitlines()[-1]), [1.0, 2.0])
        for study in (1, 2):
            self.ridgeline("export", study, "--format", "t4", "-o", "t4.json")
            subprocess.run([PYTHON, "-c", VALIDATE], cwd=self.folder, check=True)

    def test_the_report_fetches_nothing_and_keeps_text_as_text(self):
        for study, wanted in ((1, ("<b>", "1.00 ms", "Recorded")), (2, ("GFLOPS", "undisturbed time"))):
            self.ridgeline("library", "rename", study, MARKUP)
            page = Page(self.ridgeline("export", study, "--format", "html", "-o", "-")[0])
            self.assertFalse({"script", "link", "src", "href"} & set(page.tags))
            self.assertGreater(page.tags.count("svg"), 1)
            for text in (MARKUP, *wanted):
                self.assertIn(text, page.text)


class Family(ProgramTest):
    def tune(self, m, *words):
        return self.json("tune", "matmul", f"m={m}", "n=40", "k=33", *words, "--trials", 1)

    def test_one_library_picks_by_shape_and_prefers_wider_instructions(self):
        self.environment["RIDGELINE_ISA"] = "sse2"
        self.tune(48, "const=B")
        del self.environment["RIDGELINE_ISA"]
        isa = self.tune(48, "const=B")["isa"]
        self.tune(64, "const=B")
        self.ridgeline("export", "1-3", "--format", "lib", "-o", "out", "--name", "gemm")
        members = [line for line in (self.folder / "out/gemm.h").read_text().splitlines() if "m=48; " in line]
        self.assertEqual([line.split("; ")[1] for line in members], [isa, "sse2"])
        (self.folder / "main.c").write_text(BY_SHAPE)
        link = ["cc", "-Wall", "-Werror", "main.c", "-Iout", "out/libgemm.a", "-lm", "-pthread"]
        subprocess.run(link, cwd=self.folder, check=True)
        subprocess.run([self.folder / "a.out"], check=True)

    def test_numpy_picks_by_the_arrays_and_unlike_studies_are_refused(self):
        for m in (48, 64):
            self.tune(m)
        self.ridgeline("export", 1, 2, "--format", "lib", "-o", "out")
        spec = importlib.util.spec_from_file_location("matmul", self.folder / "out/matmul.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        a, b = (np.random.default_rng(1).random(shape, np.float32) for shape in ((64, 33), (33, 40)))
        for m in (48, 64):
            np.testing.assert_allclose(module.run(a[:m], b), a[:m] @ b, rtol=1e-4)
        np.testing.assert_allclose(module.Kernel(m=64)(a, b), a @ b, rtol=1e-4)
        self.assertRaisesRegex(ValueError, "no kernel fits", module.run, a[:50], b)
        self.tune(8, "dtype=f64")
        self.assertIn(
            "differ in dtype", self.ridgeline("export", 1, 3, "--format", "lib", "-o", "x", status=2)[1]
        )
        self.assertIn(
            "several studies", self.ridgeline("export", 1, 2, "--format", "csv", "-o", "x", status=2)[1]
        )


if __name__ == "__main__":
    unittest.main()
