"""`ridgeline run` against ONNX Runtime and LiteRT's reference kernels, on small random models."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import ProgramTest

PYTHON = os.environ.get("RIDGELINE_TEST_PYTHON")


class Answers(ProgramTest):
    def made_by(self, script, *packages):
        """The folders of the cases that a script writes."""
        if not PYTHON or subprocess.run([PYTHON, "-c", f"import {', '.join(packages)}"]).returncode != 0:
            self.skipTest(f"RIDGELINE_TEST_PYTHON names no Python that has {' and '.join(packages)}")
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        subprocess.run([PYTHON, "-B", Path(__file__).with_name(script), folder], check=True)
        cases = sorted(folder.iterdir())
        self.assertTrue(cases)
        return cases

    def check(self, case):
        details = json.loads((case / "case.json").read_text())
        inputs, expected = np.load(case / "inputs.npz"), np.load(case / "expected.npz")
        words = []
        for name, array in inputs.items():
            np.save(case / f"{name}.npy", array)
            words += ["--input", f"{name}={case / name}.npy"]
            if details["is_resized"]:
                words += ["--shape", f"{name}={'x'.join(map(str, array.shape))}"]
        results = case / "results"
        results.mkdir()
        self.ridgeline("run", case / "model", *words, "-o", results)
        for name, wanted in expected.items():
            with self.subTest(output=name):
                got = np.load(results / f"{name}.npy")
                wanted = wanted.astype(np.uint8) if wanted.dtype == bool else wanted
                self.assertEqual((got.shape, got.dtype), (wanted.shape, wanted.dtype))
                largest = np.abs(wanted.astype(float)).max()
                bound = 1e-4 * largest if wanted.dtype.kind == "f" else details["levels"]
                np.testing.assert_allclose(got.astype(float), wanted, rtol=0, atol=bound, equal_nan=False)

    def test_onnx(self):
        for case in self.made_by("onnx_cases.py", "onnx", "onnxruntime"):
            with self.subTest(case=case.name):
                self.check(case)

    def test_tflite(self):
        for case in self.made_by("tflite_cases.py", "ai_edge_litert"):
            with self.subTest(case=case.name):
                self.check(case)


if __name__ == "__main__":
    unittest.main()
