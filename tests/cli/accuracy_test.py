"""Fast algorithms keep the accuracy rule of docs/accuracy.md, in the kernels that users export."""

import runpy
import unittest

import numpy as np
from harness import DATA, MATMUL, ProgramTest

RANDOM = np.random.default_rng(0)
CONV = ["conv2d", "ic=64", "h=28", "w=28", "oc=64", "kh=3", "kw=3", "pad=1"]
STRASSEN = ["matmul", "m=1024", "n=1024", "k=1024", "--only", "algorithm=strassen1"]
SPARSE = ["bsr_dense", "m=8", "n=32", "k=32", "block=4x4", "density=0.5"]
SOFTMAX = """// ridgeline: kernel softmax
// ridgeline: knob SHORTCUT = 0, 1
// ridgeline: input f32 x[64] = FILL
// ridgeline: output f32 y[64]
#include <math.h>
void softmax(const float* x, float* y) {
  float top = SHORTCUT ? 0 : -INFINITY, sum = 0;
  for (int i = 0; i < 64 && !SHORTCUT; ++i) top = fmaxf(top, x[i]);
  for (int i = 0; i < 64; ++i) sum += y[i] = expf(x[i] - top);
  for (int i = 0; i < 64; ++i) y[i] /= sum;
}
"""
LUCKY = """// ridgeline: kernel k
// ridgeline: knob SHORTCUT = 0, 1
// ridgeline: input {0} x[128]
// ridgeline: output {0} y[2]
void k(const {1}* x, {1}* y) {{
  for (int row = 0; row < 2; ++row, x += 64) {2}
  for (volatile int i = 0; i < 20000 * !SHORTCUT; ++i) {{}}
}}
"""


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def convolve(x, w):
    padded = np.pad(x[0].astype(float), [(0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    return np.tensordot(w.astype(float), windows, ([1, 2, 3], [0, 3, 4]))[None]


def row_error(got, expected):
    return (np.linalg.norm(got - expected, axis=1) / np.linalg.norm(expected, axis=1)).max()


class AccuracyTest(ProgramTest):
    def tune(self, *words, trials=1):
        return self.json("tune", *words, "--trials", trials, "--repeat", 1, "--number", 1)

    def export(self, study, *words):
        """Its Python module, and its header."""
        folder = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        self.ridgeline("export", study["study"], "--format", "lib", "-o", folder, "--name", "k", *words)
        return runpy.run_path(folder / "k.py"), (folder / "k.h").read_text()


class Guards(AccuracyTest):
    def test_strassen_spares_small_rows_unless_accuracy_is_fast(self):
        study = self.tune(*STRASSEN)
        guarded, header = self.export(study)
        bare, bare_header = self.export(study, "--accuracy", "fast")
        self.assertRegex(header, r"Error: +\d\.\de-0[67] .*as accurate as the plain formula")
        self.assertIn("--accuracy fast", bare_header)
        a, b = normal(1024, 1024), normal(1024, 1024)
        # Ordinary inputs pass the guard.
        np.testing.assert_array_equal(guarded["run"](a, b), bare["run"](a, b))
        a[:512] *= 1e6
        expected = a.astype(float) @ b
        self.assertLess(row_error(guarded["run"](a, b), expected), 2e-6)
        self.assertGreater(row_error(bare["run"](a, b), expected), 0.01)
        # Rows and columns of one size, where only the steps of one factor differ.
        blocks, uneven = normal(1024, 1024), b * np.float32([1e6, 1]).repeat(512)[:, None]
        blocks[:512, 512:] = blocks[512:, :512] = 0
        for left, right in ((blocks, uneven), (uneven.T.copy(), blocks)):
            expected = left.astype(float) @ right
            self.assertLess(np.quantile(np.abs(guarded["run"](left, right) / expected - 1), 0.9), 1e-5)
        a, b[3, 5] = normal(1024, 1024), np.nan
        self.assertEqual(np.isnan(guarded["run"](a, b)).sum(), 1024)

    def test_winograd_keeps_a_huge_pixel_and_a_nan_in_their_windows(self):
        for algorithm in ("winograd2", "winograd4"):
            run = self.export(self.tune(*CONV, "--only", f"algorithm={algorithm}"))[0]["run"]
            x, w = normal(1, 64, 28, 28), normal(64, 64, 3, 3) / 24
            x[0, 5, 13, 13] = 1e6
            errors = np.abs(run(x, w) - convolve(x, w))
            errors[..., 12:15, 12:15] = 0
            self.assertLess(errors.max(), 1e-5)
            x[0, 5, 13, 13] = np.nan
            self.assertEqual(np.isnan(run(x, w)).sum(), 576)

    def test_q4_0_matches_its_blocks_and_8_bit_activations_are_never_called_exact(self):
        task = ["dense", "m=5", "n=19", "k=96", "wtype=q4_0", "const=W"]
        scales = (normal(19, 3, 1) / 10).astype(np.float16)
        packed = RANDOM.integers(0, 256, (19, 3, 16), dtype=np.uint8)
        levels = np.concatenate([packed & 15, packed >> 4], -1) - 8.0
        blocks = np.concatenate([scales.view(np.uint8), packed], -1).reshape(19, -1)
        x = normal(5, 96)
        expected = x @ (levels * scales).reshape(19, 96).T
        exact = self.export(self.tune(*task))[0]["Kernel"](blocks)
        self.assertLess(row_error(exact(x), expected), 2e-6)
        self.assertLess(row_error(exact(x * 2.0**122).astype(float) / 2.0**122, expected), 2e-6)
        fast = self.tune(*task, "--accuracy", "fast", "--only", "algorithm=quantised")
        self.assertTrue(1e-4 < row_error(self.export(fast)[0]["Kernel"](blocks)(x), expected) < 0.02)
        words = fast["study"], "--format", "lib", "-o", self.folder / "exact", "--accuracy", "default"
        self.assertIn("rounds its activations", self.ridgeline("export", *words, status=2)[1])

    def test_fast_results_and_default_ones_are_kept_apart(self):
        fast = self.tune(*CONV, "--only", "algorithm=winograd4", "--accuracy", "fast")
        self.assertEqual(fast["accuracy"], "fast")
        self.assertEqual(self.json("resume", fast["study"], "--trials", 1)["accuracy"], "fast")
        self.assertEqual(self.tune(*CONV, "--skip-tuned")["accuracy"], "default")
        self.assertEqual(sorted(study["accuracy"] for study in self.json("best")), ["default", "fast"])
        x, w = normal(1, 64, 28, 28), normal(64, 64, 3, 3)
        x[0, 5, 13, 13] = np.nan
        self.assertGreater(np.isnan(self.export(fast)[0]["run"](x, w)).sum(), 576)
        self.assertEqual(np.isnan(self.export(fast, "--accuracy", "default")[0]["run"](x, w)).sum(), 576)
        self.assertIn("default or fast", self.ridgeline("tune", *CONV, "--accuracy", "low", status=2)[1])

    def test_every_algorithm_ignores_what_lies_outside_a_sparse_pattern(self):
        knobs = self.json("space", *SPARSE)["knobs"]
        self.assertGreater(len(knobs[0]["values"]), 1)
        for algorithm in knobs[0]["values"]:
            module, _ = self.export(self.tune(*SPARSE, "--only", f"algorithm={algorithm}"))
            blocks = np.zeros((8, 8), bool)
            blocks[np.repeat(np.arange(8), np.diff(module["W_INDPTR"])), module["W_INDICES"]] = True
            inside = blocks.repeat(4, 0).repeat(4, 1)
            x, w = normal(8, 32), np.where(inside, normal(32, 32), np.float32(np.nan))
            np.testing.assert_allclose(module["run"](x, w), x @ np.where(inside, w, 0).T, atol=1e-5)
            x[2, 9] = np.inf
            np.testing.assert_array_equal(np.isfinite(module["run"](x, w)[2]), ~inside[:, 9], algorithm)


class Language(AccuracyTest):
    def test_an_export_reports_an_index_out_of_range(self):
        study = self.tune("--expr", "Y[i,j] = T[I[i],j]", "i=3", "j=5", "T=i64:4x5", "I=i32")
        run = self.export(study)[0]["run"]
        table, picks = np.arange(20).reshape(4, 5) + 2**60, np.int32([3, -4, 1])
        with self.assertRaises(IndexError):
            run(table, picks + 1)
        np.testing.assert_array_equal(run(table, picks), table[picks])

    def test_arithmetic_on_indices_is_exact(self):
        run = self.export(self.tune("--expr", "Y[i] = X[i] + i * i; S += i * 3", "i=50000"))[0]["run"]
        squares, total = run(np.zeros(50000, np.float32))
        np.testing.assert_array_equal(squares, (np.arange(50000) ** 2).astype(np.float32))
        self.assertEqual(total, 3 * sum(range(50000)))

    def test_tensors_have_types_of_their_own(self):
        text = "Keep[i] = X[i] > 0 && Mask[i]; Count[i] = i16(i) * N"
        run = self.export(self.tune("--expr", text, "i=40", "X=f16", "Mask=bool", "N=i16"))[0]["run"]
        x, mask = normal(40).astype(np.float16), RANDOM.random(40) < 0.5
        keep, count = run(x, mask, np.array(3, np.int16))
        self.assertEqual(keep.dtype, bool)
        np.testing.assert_array_equal(keep, (x > 0) & mask)
        np.testing.assert_array_equal(count, 3 * np.arange(40))


class Checks(AccuracyTest):
    def test_each_trial_records_its_error(self):
        study = self.tune(*MATMUL, trials=3)
        errors = [trial["relative_error"] for trial in self.json("trials", study["study"])]
        self.assertTrue(all(1e-8 < error < 1e-6 for error in errors), errors)
        self.assertEqual(study["best"]["relative_error"], errors[study["best"]["trial"] - 1])
        self.assertEqual(self.json("best")[0]["best"]["relative_error"], study["best"]["relative_error"])
        self.assertEqual(self.tune(*MATMUL, "dtype=i8")["best"]["relative_error"], 0)

    def test_inputs_are_chosen_so_that_every_element_can_be_compared(self):
        self.assertIn("Every element", self.tune("--expr", "Y[i] = log(X[i]) / X[i]", "i=999")["check"])
        text = "Y[i] = select(i < 7, 1 / (exp(log(X[i])) - X[i]), X[i])"
        check = self.tune("--expr", text, "i=999")["check"]
        self.assertNotIn("Every element", check)
        self.assertRegex(check, "[1-7] of them any value")

    def statuses(self, kernel):
        study = self.json("tune", kernel)
        self.assertIn("its own only reference", study["check"])
        return {
            sum(trial["config"].values()): trial["status"] for trial in self.json("trials", study["study"])
        }

    def test_a_users_kernel_meets_wider_inputs_unless_it_states_a_range(self):
        for stated, status in (("random", "wrong_answer"), ("random(-5, 5)", "ok")):
            (self.folder / "softmax.c").write_text(SOFTMAX.replace("FILL", stated))
            self.assertEqual(self.statuses("softmax.c"), {0: "ok", 1: status})

    def test_a_users_kernel_meets_negative_rows_and_large_bytes(self):
        top = "{ y[row] = SHORTCUT ? 0 : *x; for (int i = 0; i < 64; ++i) if (x[i] > y[row]) y[row] = x[i]; }"
        mean = (
            "{ int s = 0; for (int i = 0; i < 64; ++i) s += SHORTCUT ? x[i] & 127 : x[i]; y[row] = s / 64; }"
        )
        for words in (("f32", "float", top), ("u8", "unsigned char", mean)):
            (self.folder / "k.c").write_text(LUCKY.format(*words))
            self.assertEqual(self.statuses("k.c"), {0: "ok", 1: "wrong_answer"})

    @unittest.skipUnless((DATA / "cases").exists(), "the shared data is absent")
    def test_the_shared_kernel_that_is_lucky(self):
        self.assertEqual(self.statuses(DATA / "cases/lucky_inputs.c"), {0: "ok", 1: "wrong_answer"})


if __name__ == "__main__":
    unittest.main()
