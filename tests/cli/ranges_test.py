"""A range of sizes: one study, and one export that is right at every size."""

import importlib.util
import signal
import subprocess
import unittest

import numpy as np
from harness import ProgramTest, wait_until

DENSE = ["dense", "m=1..40", "n=24", "k=19", "const=W"]
CALLER = """
#include "k.h"
#include <stdio.h>

int main(void) {
  static float w[24 * 19], x[41 * 19], y[41 * 24];
  for (int i = 0; i < 24 * 19; ++i) w[i] = 1;
  for (int i = 0; i < 41 * 19; ++i) x[i] = 2;
  k* kernel = k_create(w);
  const int64_t outside[] = {0, -1, 41, INT64_MAX};
  for (int i = 0; i < 4; ++i) printf("%d ", k_run(kernel, outside[i], x, y));
  printf("%g ", y[0]);
  printf("%d ", k_run(kernel, 7, x, y));
  printf("%g %g", y[7 * 24 - 1], y[7 * 24]);
  k_destroy(kernel);
}
"""


def uniform(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def attention(q, k, v, is_causal=False):
    scores = q.astype(np.float64) @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1])
    if is_causal:
        scores = np.where(np.tri(q.shape[-2], dtype=bool), scores, -np.inf)
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True) @ v


class RangeTest(ProgramTest):
    def tune(self, *words, trials=4):
        return self.json("tune", *words, "--trials", trials, "--seed", 1)

    def module(self, study=1):
        folder = self.folder / f"export{study}"
        self.ridgeline("export", study, "--format", "lib", "--name", "k", "-o", folder)
        spec = importlib.util.spec_from_file_location("k", folder / "k.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def assert_close(self, found, expected):
        self.assertEqual(found.shape, expected.shape)
        np.testing.assert_allclose(found, expected, rtol=0, atol=2e-5)

    def refusal(self, *words):
        return self.ridgeline(*words, status=2)[1]


class Study(RangeTest):
    def test_it_prints_one_object_whose_pieces_cover_the_range(self):
        study = self.tune(*DENSE, trials=24)
        self.assertEqual((study["study"], study["state"], study["size_trials"]), (1, "done", 24))
        self.assertEqual(study["ranges"], [{"key": "m", "low": 1, "high": 40}])
        self.assertEqual(study["rejected"], [])
        covered = [m for piece in study["pieces"] for m in range(piece["low"]["m"], piece["high"]["m"] + 1)]
        self.assertEqual(covered, list(range(1, 41)))
        self.assertEqual({p["kernel"] for p in study["pieces"]}, {k["kernel"] for k in study["kernels"]})
        self.assertEqual([sizes["m"] for sizes in study["tuned_sizes"]], [1, 6, 40])
        untuned = [point for point in study["points"] if point["sizes"] not in study["tuned_sizes"]]
        losses = [1 - point["single_size_time_s"] / point["time_s"] for point in untuned]
        self.assertAlmostEqual(study["worst_loss"], max(losses))

        listed = self.json("studies")
        self.assertEqual(
            [(each["range"], each["parent"]) for each in listed], [(True, None)] + 3 * [(False, 1)]
        )
        self.assertEqual(self.json("explain", 1), study)
        self.assertIn("on the sizes that were not tuned", self.ridgeline("explain", 1)[0])
        self.assertEqual(self.json("best", *DENSE)[0]["study"], 1)
        self.assertEqual(self.json("library", "verify")["faults"], [])

    def test_resume_tunes_more_sizes_in_the_same_study(self):
        before = self.tune(*DENSE)
        after = self.json("resume", 1, "--trials", 16)
        self.assertEqual((after["study"], after["size_trials"], after["trials"]), (1, 20, 2))
        self.assertGreater(len(after["tuned_sizes"]), len(before["tuned_sizes"]))

    def test_an_interrupted_study_says_how_to_go_on_and_does(self):
        process = self.start("tune", *DENSE, "--time", 600)
        wait_until(lambda: any(each["parent"] and each["ok"] for each in self.json("studies")), "a trial")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        self.assertIn("ridgeline resume 1", self.refusal("export", 1, "--format", "lib", "-o", "out"))
        self.assertEqual(self.json("resume", 1, "--trials", 2)["state"], "done")
        x, w = uniform(11, 19), uniform(24, 19)
        self.assert_close(self.module().Kernel(w)(x), x @ w.T)

    def test_a_stop_request_ends_it_with_kernels_for_the_whole_range(self):
        process = self.start("tune", *DENSE, "--time", 600)
        wait_until(lambda: any(each["parent"] and each["ok"] for each in self.json("studies")), "a trial")
        self.ridgeline("steer", 1, "--stop")
        process.communicate()
        study = self.json("explain", 1)
        self.assertEqual((study["state"], study["pieces"][-1]["high"]), ("stopped", {"m": 40}))

    def test_it_exports_from_another_library_without_the_studies_of_its_sizes(self):
        self.tune(*DENSE)
        self.ridgeline("library", "delete", 2, 3)
        source = self.environment["RIDGELINE_DB"]
        self.environment["RIDGELINE_DB"] = str(self.folder / "other.db")
        self.ridgeline("library", "merge", source)
        x, w = uniform(33, 19), uniform(24, 19)
        self.assert_close(self.module().Kernel(w)(x), x @ w.T)

    def test_commands_for_one_size_say_so(self):
        self.tune(*DENSE)
        for words in (
            ["rerun", 1],
            ["explain", 1, "--code", "asm"],
            ["resume", 1, "--only", "mr=1"],
            ["export", 1, "--format", "asm", "-o", "out.s"],
            ["export", 1, 2, "--format", "lib", "-o", "out"],
        ):
            self.assertIn("study 1 has a range of sizes", self.refusal(*words))

    def test_damaged_pieces_are_reported(self):
        self.tune(*DENSE)
        self.sql("UPDATE artefacts SET object = x'00' WHERE study = 1")
        self.assertIn(
            "pieces of study 1 are damaged", self.refusal("export", 1, "--format", "lib", "-o", "out")
        )

    def test_bad_ranges_store_no_study(self):
        for words, message in (
            (["matmul", "m=512..1", "n=4", "k=4"], "the range is reversed, so it is empty; write m=1..512"),
            (["matmul", "m=..", "n=4", "k=4"], "needs both of its ends"),
            (["dense", "m=4", "n=1..8", "k=4", "const=W"], "a dimension of the constant input W"),
            ([*DENSE, "--only", "mr=1"], "--only is for one size"),
            ([*DENSE, "--device", "cuda:sm_80"], "is no machine, so m=1..40 cannot be timed on it"),
        ):
            self.assertIn(message, self.refusal("tune", *words))
        self.assertEqual(self.json("studies"), [])


class Export(RangeTest):
    def test_python_reads_the_size_from_the_arrays_and_refuses_one_outside(self):
        self.tune(*DENSE, "--threads", 2, trials=16)
        w = uniform(24, 19)
        kernel = self.module().Kernel(w)
        for m in range(1, 41):
            x, room = uniform(m, 19), np.full((m + 1, 24), 7, np.float32)
            self.assert_close(kernel(x), x @ w.T)
            self.assert_close(kernel.bind(x, out=room[:m])(), x @ w.T)
            self.assertTrue((room[m] == 7).all())
        for m in (0, 41):
            with self.assertRaisesRegex(ValueError, rf"m is {m} in dimension 0 of X.* serves m=1\.\.40"):
                kernel(uniform(m, 19))
        with self.assertRaisesRegex(ValueError, r"Y must have shape \(3, 24\), not \(4, 24\)"):
            kernel(uniform(3, 19), out=uniform(4, 24))
        with self.assertRaisesRegex(TypeError, "X must be a NumPy array"):
            kernel([[1.0]])

    def test_c_takes_the_size_after_the_handle_and_refuses_one_outside(self):
        self.tune(*DENSE)
        self.module()
        (self.folder / "main.c").write_text(CALLER)
        command = ["cc", "-Wall", "-Werror", "main.c", "-Iexport1", "export1/libk.a", "-lm", "-pthread"]
        subprocess.run(command, cwd=self.folder, check=True)
        printed = subprocess.check_output([self.folder / "a.out"], text=True)
        self.assertEqual(printed, "1001 1001 1001 1001 0 0 38 0")

    def test_two_ranges_of_which_one_is_summed_over(self):
        self.tune("matmul", "m=1..9", "n=20", "k=2..35")
        run = self.module().run
        for m in range(1, 10):
            for k in range(2, 36):
                a, b = uniform(m, k), uniform(k, 20)
                self.assert_close(run(a, b), a @ b)
        with self.assertRaisesRegex(ValueError, r"B must have shape \(5, 20\), not \(6, 20\)"):
            run(uniform(2, 5), uniform(6, 20))

    def test_a_size_that_only_the_output_has(self):
        self.tune("--expr", "Y[i,j] = X[j] * i", "i=1..20", "j=5")
        run, x = self.module().run, uniform(5)
        self.assert_close(run(x, out=uniform(13, 5)), np.outer(np.arange(13), x))
        with self.assertRaisesRegex(TypeError, "no input has the size i; pass Y as `out`"):
            run(x)

    def test_a_layer_norm(self):
        self.tune("layernorm", "m=1..30", "n=37")
        run, gain, bias = self.module().run, uniform(37), uniform(1, 37)[0]
        for m in range(1, 31):
            x = uniform(m, 37)
            expected = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + bias
            self.assert_close(run(x, gain, bias), expected)

    def test_causal_attention_over_any_length(self):
        self.tune("attention", "h=2", "s=1..35", "d=8", "causal=1")
        run = self.module().run
        for s in range(1, 36):
            q, k, v = uniform(3, 1, 2, s, 8)
            self.assert_close(run(q, k, v), attention(q, k, v, is_causal=True))

    def test_one_query_on_any_number_of_keys(self):
        self.tune("attention", "h=2", "s=1", "t=1..70", "d=8")
        run, q = self.module().run, uniform(1, 2, 1, 8)
        for t in range(1, 71):
            k, v = uniform(2, 1, 2, t, 8)
            self.assert_close(run(q, k, v), attention(q, k, v))


if __name__ == "__main__":
    unittest.main()
