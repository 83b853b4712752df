"""Values that are easy to get wrong, through `run`, on the CPU and on OpenCL.

The answers to expect are written out here, or come from NumPy in f64.
"""

import json
import os
import subprocess
import unittest

import numpy as np
from harness import DATA, ProgramTest

PYTHON = os.environ.get("RIDGELINE_TEST_PYTHON")
NAN, INF = np.nan, np.inf
RANDOM = np.random.default_rng(0)
PARSE = """import json, sys, onnx
path, text = json.load(sys.stdin)
onnx.save(onnx.parser.parse_model(text), path)"""


def f32(*values):
    return np.array(values, np.float32)


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def softmax(scores):
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


class OnTheCpu(ProgramTest):
    device = "cpu"

    def write_model(self, text, opset=20):
        if not PYTHON:
            self.skipTest("RIDGELINE_TEST_PYTHON names no Python that has onnx")
        whole = f'<ir_version: 9, opset_import: ["": {opset}]> g {text}'
        order = json.dumps(["model.onnx", whole])
        subprocess.run([PYTHON, "-c", PARSE], input=order, text=True, cwd=self.folder, check=True)

    def run_model(self, *inputs, words=(), model="model.onnx", status=0):
        """Gives the only output, or the error."""
        for i, array in enumerate(inputs):
            np.save(self.folder / f"{i}.npy", array)
            words = [*words, "--input", f"{i}.npy"]
        _, err = self.ridgeline("run", model, "--device", self.device, *words, "-o", "y.npy", status=status)
        return np.load(self.folder / "y.npy") if status == 0 else err

    def assert_gives(self, text, inputs, expected, rtol=0, opset=20):
        self.write_model(text, opset)
        got = self.run_model(*inputs)
        kind = np.uint8 if expected.dtype == bool else expected.dtype
        self.assertEqual((got.dtype, got.shape), (kind, expected.shape))
        if rtol:
            np.testing.assert_allclose(got, expected, rtol=rtol)
        else:
            np.testing.assert_array_equal(got, expected)

    def test_where_takes_nothing_from_the_other_side(self):
        text = """(float[3] x) => (float y) <float zero = {0.0}> {
            is = Greater(x, zero) root = Sqrt(x) y = Where(is, root, zero) }"""
        self.assert_gives(text, [f32(-1, 4, NAN)], f32(0, 2, 0))

    def test_a_causal_mask_of_minus_infinity_gives_finite_values(self):
        scores, keep = normal(5, 5), np.tril(np.ones((5, 5), bool))
        text = """(float[5,5] s, bool[5,5] keep) => (float y) <float zero = {0.0}, float minus = {-1.0}> {
            low = Div(minus, zero) masked = Where(keep, s, low) y = Softmax(masked) }"""
        self.assert_gives(text, [scores, keep], softmax(np.where(keep, scores, -INF)), rtol=1e-5)

    def test_a_row_of_attention_that_is_all_masked_gives_zeros(self):
        q, k, v = (normal(1, 2, 4, 8) for _ in range(3))
        keep = np.tril(np.ones((4, 4), bool), -1)
        expected = softmax(np.where(keep, q @ k.swapaxes(2, 3) / np.float32(8**0.5), -1e9)) @ v
        expected[:, :, 0] = 0
        for kind, mask in (("bool", keep), ("float", np.where(keep, 0, -INF).astype(np.float32))):
            head = "float[1,2,4,8]"
            text = (
                f"({head} q, {head} k, {head} v, {kind}[4,4] m) => (float y) {{ y = Attention(q, k, v, m) }}"
            )
            self.write_model(text, opset=23)
            np.testing.assert_allclose(self.run_model(q, k, v, mask), expected, atol=1e-5)

    def test_integers_are_exact(self):
        for kind, large in (("int32", 20_000_000), ("int64", 2**60)):
            a, b = np.array([large + 1, large], kind), np.array([large, large], kind)
            head = f"({kind}[2] a, {kind}[2] b)"
            self.assert_gives(head + " => (bool y) { y = Equal(a, b) }", [a, b], a == b)
            self.assert_gives(head + f" => ({kind} y) {{ y = Sub(a, b) }}", [a, b], a - b)
        table, picks = np.array([5, 123456789, -(2**62) - 1]), np.array([1, -1, 0, 1])
        text = "(int64[3] t, int64[4] i) => (int64 y) { y = Gather(t, i) }"
        self.assert_gives(text, [table, picks], table[picks])

    def test_a_nan_is_not_dropped(self):
        a, b = f32(NAN, 1, 7, -2), f32(0, NAN, 3, 5)
        two = "(float[4] a, float[4] b) => (float y) "
        self.assert_gives(two + "{ y = Max(a, b) }", [a, b], f32(NAN, NAN, 7, 5))
        self.assert_gives(two + "{ y = Min(a, b) }", [a, b], f32(NAN, NAN, 3, -2))
        one = "(float[4] a) => (float y) <float low = {0.0}, float high = {6.0}> "
        self.assert_gives(one + "{ y = Clip(a, low, high) }", [a], f32(NAN, 1, 6, 0))
        self.assert_gives(one + "{ y = Relu(a) }", [a], f32(NAN, 1, 7, 0))
        rows = normal(3, 70)
        rows[0, 0] = rows[1, 69] = NAN
        for op, reduce in (("ReduceMax", np.max), ("ReduceMin", np.min)):
            text = f"(float[3,70] x) => (float y) <int64[1] axis = {{1}}> {{ y = {op}(x, axis) }}"
            self.assert_gives(text, [rows], reduce(rows, 1, keepdims=True))

    def test_relu6_after_a_product_keeps_a_nan(self):
        x, w = f32([NAN, 1], [9, 1]), f32([1, 0], [0, -1])
        text = """(float[2,2] x, float[2,2] w) => (float y) <float low = {0.0}, float high = {6.0}> {
            p = MatMul(x, w) y = Clip(p, low, high) }"""
        self.assert_gives(text, [x, w], f32([NAN, NAN], [6, 0]))

    def test_infinities_compare(self):
        a, b = f32(-INF, INF, INF, NAN), f32(-INF, INF, -INF, NAN)
        for op, expected in (("Equal", a == b), ("Greater", a > b), ("LessOrEqual", a <= b)):
            self.assert_gives(f"(float[4] a, float[4] b) => (bool y) {{ y = {op}(a, b) }}", [a, b], expected)

    def test_a_backward_slice_that_starts_before_the_first_element_takes_it(self):
        text = """(float[4] x) => (float y)
            <int64[1] from = {-9}, int64[1] to = {-99}, int64[1] axis = {0}, int64[1] step = {-1}> {
            y = Slice(x, from, to, axis, step) }"""
        self.assert_gives(text, [f32(1, 2, 3, 4)], f32(1))

    def test_softplus_keeps_its_small_values(self):
        x = f32(-17, -80, 0, 100)
        expected = np.logaddexp(0, x.astype(float)).astype(np.float32)
        self.assert_gives("(float[4] x) => (float y) { y = Softplus(x) }", [x], expected, rtol=1e-6)

    def test_casts_overflow_round_and_wrap(self):
        text = "(float[3] x) => (float y) { h = Cast<to = 10>(x) y = Cast<to = 1>(h) }"
        self.assert_gives(text, [f32(1e5, -1e5, 2049)], f32(INF, -INF, 2048))
        text = """(int8[1] x) => (int8 y) <int64[1] c = {200}> { b = Cast<to = 3>(c) y = Add(x, b) }"""
        self.assert_gives(text, [np.int8([0])], np.int8([-56]))
        whole = np.array([200, -129, 2**40 + 3])
        self.assert_gives("(int64[3] x) => (int8 y) { y = Cast<to = 3>(x) }", [whole], np.int8([-56, 127, 3]))
        text = "(float[3] x) => (int32 y) { y = Cast<to = 6>(x) }"
        self.assert_gives(text, [f32(-1.9, 2.9, 16777218)], np.int32([-1, 2, 16777218]))

    def test_an_index_out_of_range_is_an_error(self):
        table = normal(3, 5)
        self.write_model("(float[3,5] t, int64[2] i) => (float y) { y = Gather(t, i) }")
        np.testing.assert_array_equal(self.run_model(table, np.array([-3, 2])), table[[0, 2]])
        for bad in (3, -4, 2**32):
            self.assertIn("out of range", self.run_model(table, np.array([0, bad]), status=2))

    def test_samples_of_a_batch_do_not_depend_on_their_place(self):
        dynamic = "(float[n,2] x) => (float y) <int64[1] zero = {0}, int64[1] one = {1}, "
        dynamic += "float[80,1] table = {" + ",".join(f"{i}.0" for i in range(80)) + "}> { "
        count = "shape = Shape(x) n = Slice(shape, zero, one) "
        for steps in (
            count + "rows = Slice(table, zero, n) y = Add(x, rows)",
            "first = Slice(x, zero, one) y = Sub(x, first)",
            count + "size = Cast<to = 1>(n) y = Div(x, size)",
        ):
            self.write_model(dynamic + steps + " }")
            error = self.run_model(normal(5, 2), words=["--shape", "x=?x2", "--batches", "1,2"], status=2)
            self.assertIn("give --shape a number", error)
        fixed = "(float[1,2] x) => (float y) <int64 zero = {0}, int64[2] twice = {2, 1}> { "
        for steps in ("Tile(x, twice)", "Gather(x, zero)", "Concat<axis = 0>(x, x)", "ReduceSum(x)"):
            self.write_model(f"{fixed} y = {steps} }}")
            error = self.run_model(normal(3, 2), words=["--shape", "x=3x2"], status=2)
            self.assertIn("export it with a dynamic batch", error)

    def test_the_shared_cases(self):
        if not (DATA / "cases").exists():
            self.skipTest(f"{DATA}/cases is absent")
        for name in ("clip", "equal_i32", "guarded_sqrt", "max"):
            inputs = map(np.load, sorted(DATA.glob(f"cases/{name}.in.*.npy")))
            got = self.run_model(*inputs, model=DATA / f"cases/{name}.onnx")
            np.testing.assert_array_equal(got, np.load(DATA / f"cases/{name}.expected.npy"), name)


class OnOpencl(OnTheCpu):
    device = "opencl"

    def setUp(self):
        super().setUp()
        if not any(device["name"].startswith("opencl") for device in self.json("devices")):
            self.skipTest("there is no OpenCL device")


if __name__ == "__main__":
    unittest.main()
