"""An exported Python module in a program that reloads, copies, forks or trains."""

import os
import subprocess
import sys
import textwrap
import unittest
from pathlib import Path

from harness import PROGRAM, ProgramTest

START = f"""
import copy, gc, importlib, os, pickle, subprocess, sys, threading, unittest
import numpy as np
import k

check = unittest.TestCase()
same = np.testing.assert_array_equal
ones = lambda n: np.ones((n, n), np.float32)

def export(*studies):
    words = ["export", *studies, "--format", "lib", "-o", ".", "--name", "k"]
    subprocess.run([{PROGRAM!r}, *words], check=True, capture_output=True)
"""
# The benchmarks' environment has PyTorch, which is too large for the tests' own.
TEST_PYTHON = Path(os.environ.get("RIDGELINE_TEST_PYTHON", sys.executable))
TORCH_PYTHONS = [TEST_PYTHON, TEST_PYTHON.parent / "../../bench-venv/bin/python"]


class Module(ProgramTest):
    def tune(self, size, *words):
        self.json("tune", "matmul", *(f"{key}={size}" for key in "mnk"), *words, "--trials", 1)

    def run_script(self, script, python=sys.executable):
        self.ridgeline("export", 1, "--format", "lib", "-o", ".", "--name", "k")
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [python, "-c", START + textwrap.dedent(script)]
        result = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_reload_takes_the_new_export_and_older_kernels_keep_theirs(self):
        self.tune(16)
        self.tune(32)
        self.run_script("""
            old = k.Kernel()
            step = old.bind(ones(16), ones(16))
            for studies, n in ((["2"], 32), (["1"], 16), (["1", "2"], 32)):
                export(*studies)
                importlib.reload(k)
                same(k.run(ones(n), ones(n)), n * ones(n))
                if len(studies) == 1:
                    same(old(ones(16), ones(16)), 16 * ones(16))
                    same(step(), 16 * ones(16))
            same(old(ones(16), ones(16)), 16 * ones(16))
            old.close()
        """)

    def test_each_export_gets_a_later_second_so_that_no_cached_bytecode_fits_it(self):
        self.tune(16)
        self.run_script("""
            later = int(os.stat("k.py").st_mtime) + 100
            os.utime("k.py", (later, later))
            export("1")
            check.assertGreaterEqual(os.stat("k.py").st_mtime, later + 1)
        """)

    def test_a_copy_outlives_its_original(self):
        self.tune(16, "const=B")
        self.run_script("""
            first = k.Kernel(2 * ones(16))
            twins = [copy.copy(first), copy.deepcopy({"layer": first})["layer"]]
            check.assertRaisesRegex(TypeError, "cannot be pickled", pickle.dumps, first)
            first.close()
            del first
            gc.collect()
            for twin in twins:
                with twin:
                    same(twin(ones(16)), 32 * ones(16))
        """)

    def test_a_child_forked_during_a_call_can_call_the_kernel(self):
        self.tune(256)
        self.run_script("""
            import signal
            kernel, a = k.Kernel(), ones(256)
            def spin(call):
                while True:
                    call(a, a)
            for call in (kernel, k.run):
                threading.Thread(target=spin, args=[call], daemon=True).start()
            for _ in range(30):
                if (child := os.fork()) == 0:
                    signal.alarm(60)  # Only so that a failure does not hang.
                    os._exit(0 if all((call(a, a) == 256).all() for call in (kernel, k.run)) else 1)
                check.assertEqual(os.waitpid(child, 0)[1], 0)
            os._exit(0)
        """)

    def test_a_tensor_that_requires_grad_is_refused(self):
        self.tune(16)
        self.run_script("""
            class torch:
                is_grad_enabled = lambda: True
                class Tensor:
                    is_cpu = requires_grad = True
            sys.modules["torch"] = torch
            check.assertRaisesRegex(ValueError, "B requires grad", k.run, ones(16), torch.Tensor())
        """)

    def test_pytorch_gets_the_right_gradient_or_an_error(self):
        probe = ["-c", "import importlib.util as u; exit(not u.find_spec('torch'))"]
        found = [
            each for each in TORCH_PYTHONS if each.exists() and subprocess.run([each, *probe]).returncode == 0
        ]
        if not found:
            self.skipTest("PyTorch is not installed")
        self.tune(16)
        script = """
            import torch
            x, w = torch.ones(16, 16, requires_grad=True), torch.ones(16, 16)
            check.assertRaisesRegex(ValueError, "A requires grad", k.run, x, w)
            check.assertRaisesRegex(ValueError, "C requires grad", k.run, w, w, out=x)
            for mode in (torch.inference_mode, torch.no_grad):
                with mode():
                    same(k.run(x, w, out=torch.empty(16, 16)), 16 * w)
                    step = k.Kernel().bind(x, w)
                    same(step(), 16 * w)
            check.assertRaisesRegex(ValueError, "A requires grad", step)

            class Product(torch.autograd.Function):
                forward = staticmethod(lambda context, x: k.run(x, w))
                backward = staticmethod(lambda context, gradient: gradient @ w.T)
            (x + Product.apply(x)).sum().backward()
            same(x.grad, 17 * w)

            saved = torch.ones(16, 16)
            loss = (x * saved).sum()
            k.run(w, w, out=saved)
            check.assertRaisesRegex(RuntimeError, "modified by an inplace operation", loss.backward)
        """
        self.run_script(script, found[0])


if __name__ == "__main__":
    unittest.main()
