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

    def test_powers_of_integers_are_exact_and_wrap(self):
        bases = [10, 2, 3, 2, -3, 3, 2, 0, -1, 1, 5]
        exponents = [14, 47, 30, 62, 39, 2**40 + 1, 64, 0, -3, -2, -1]
        pairs = zip(bases, exponents, strict=True)
        powers = [pow(x, e, 2**64) if e >= 0 or abs(x) == 1 else 0 for x, e in pairs]
        for kind in ("int64", "int32"):
            expected = np.array(powers, np.uint64).astype(kind)
            text = f"({kind}[11] x, int64[11] e) => ({kind} y) {{ y = Pow(x, e) }}"
            self.assert_gives(text, [np.array(bases, kind), np.array(exponents)], expected)
        text = "(int32[3] x, int32[3] e) => (int32 y) { y = Pow(x, e) }"
        self.assert_gives(
            text, [np.int32([7, -1, 3]), np.int32([11, -5, 21])], np.int32([7**11, -1, 1870418611])
        )
        text = """(int64[3] x) => (int64 y) <int64 two = {2}, int64[3] e = {48, 53, 62}> {
            p = Pow(two, e) y = Add(x, p) }"""
        self.assert_gives(text, [np.array([0, 1, 0])], np.array([2**48, 2**53 + 1, 2**62]))
        text = "(int64[3] x, float[3] e) => (int64 y) { y = Pow(x, e) }"
        self.assert_gives(text, [np.array([3, 9, 10]), f32(39, 0.5, 0.5)], np.array([3**39, 3, 3]))

    def test_lengths_and_scaled_products_of_integers_are_exact_or_refused(self):
        x = np.int32([[30_000_000, 1], [60_000, 80_000], [2**31 - 2, 65_535], [2, 2]])
        text = "({0}[4,2] x) => ({0} y) <int64[1] axis = {{1}}> {{ y = ReduceL2<keepdims = 0>(x, axis) }}"
        self.assert_gives(text.format("int32"), [x], np.int32([30_000_000, 100_000, 2**31 - 2, 2]))
        self.write_model(text.format("int64"))
        self.assertIn("ReduceL2 of i64, whose squares", self.run_model(x.astype(np.int64), status=2))
        text = """(int64[1,2] x) => (int64 y) <int64[2,1] w = {{1, 3}}, int64[1] c = {{20000001}}> {{
            y = Gemm<alpha = {}, beta = 3.0>(x, w, c) }}"""
        x = np.array([[20_000_001, 2]])
        self.assert_gives(text.format(2.0), [x], np.array([[2 * 20_000_007 + 3 * 20_000_001]]))
        self.write_model(text.format(0.5))
        self.assertIn("Gemm of integers with an alpha or beta", self.run_model(x, status=2))

    def test_a_constant_of_uint64_can_be_cast(self):
        text = """({0}[2] x) => ({0} y) <uint64[2] c = {{7, 9223372036854775808}}> {{
            d = Cast<to = {1}>(c) y = Add(x, d) }}"""
        self.assert_gives(text.format("float", 1), [f32(1, 0)], f32(8, 2**63))
        self.assert_gives(text.format("int64", 7), [np.array([1, 1])], np.array([8, 1 - 2**63]))
        self.write_model("(uint64[2] x) => (uint64 y) { y = Add(x, x) }")
        self.assertIn("Add in u64", self.run_model(np.uint64([1, 2]), status=2))

    def test_a_scale_is_not_folded_into_weights_that_cannot_hold_it(self):
        head = (
            "(float[1,2] x) => (float y) <float[2,2] w = {{{0}, {0}, -{0}, {0}}}, float[2] s = {{{1}, 1.0}}"
        )
        for x, w, scale in ((1e-20, 1e20, 1e20), (1e30, 1e-30, 1e-30)):
            numbers = head.format(f"{w:.1e}", f"{scale:.1e}")
            text = numbers + "> { p = MatMul(x, w) y = Mul(p, s) }"
            self.assert_gives(text, [f32([3 * x, x])], f32([2 * scale, 4]), rtol=1e-5)
            text = numbers + f"> {{ y = Gemm<alpha = {scale:.1e}>(x, w) }}"
            self.assert_gives(text, [f32([3 * x, x])], f32([2 * scale, 4 * scale]), rtol=1e-5)
        numbers = head.format(1.0, 0.0) + ", float[2] one = {1.0, 1.0}> { p = MatMul(x, w) "
        self.assert_gives(numbers + "large = Div(one, s) y = Mul(p, large) }", [f32([3, 1])], f32([INF, 4]))
        text = numbers + "y = BatchNormalization<epsilon = 0.0>(p, one, one, one, s) }"
        self.assert_gives(text, [f32([3, 1])], f32([INF, 4]))

    def test_a_huge_or_tiny_element_does_not_spoil_its_neighbours(self):
        x = np.tile(f32(1e-5, 1e7, 0.01, 1e-3), 256)
        for op, function in (("Sin", np.sin), ("Cos", np.cos)):
            self.assert_gives(f"(float[1024] x) => (float y) {{ y = {op}(x) }}", [x], function(x), rtol=1e-5)
        x = np.tile([3, 1e-310, 0.01, 1e308], 256)
        text = "(double[1024] x, double[1024] e) => (double y) { y = Pow(x, e) }"
        self.assert_gives(text, [x, np.ones(1024)], x, rtol=1e-12)

    def test_equal_products_cancel(self):
        text = """(float[64] a, float[64] b) => (float y) {
            p = Mul(a, a) q = Mul(b, b) gap = Sub(p, q) y = Sqrt(gap) }"""
        self.assert_gives(text, [normal(64)] * 2, np.zeros(64, np.float32))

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

    def write_batch_model(self, steps, shape="n,4"):
        """`n` is the batch size, and `ns` a list of it. The table's first 100 rows are equal."""
        table = ",".join(["0.0"] * 100 + ["1.0"] * 20)
        scalars = "".join(f"int64 c{i} = {{{i}}}, int64[1] l{i} = {{{i}}}, " for i in (0, 1, 2, 4, 100))
        self.write_model(
            f"""(float[{shape}] x) => (float y) <{scalars} int64[1] back = {{-100}}, int64[1] open = {{-1}},
            int64[1] end = {{{2**63 - 1}}}, int64[2] rows = {{-1, 4}}, float[120,1] table = {{{table}}}> {{
            shape = Shape(x) n = Gather(shape, c0) ns = Unsqueeze(n, l0) {steps} }}"""
        )

    def test_what_differs_only_at_some_batch_sizes_is_refused(self):
        scale = " f = Cast<to = 1>(k) y = Mul(x, f)"
        for op, steps in (
            ("Min", "k = Min(n, c2)" + scale),
            ("Max", "k = Max(n, c100)" + scale),
            ("Div", "k = Div(n, c100)" + scale),
            ("Equal", "is = Equal(n, c1) minus = Neg(x) y = Where(is, x, minus)"),
            ("Slice", "part = Slice(table, l0, ns) y = Add(x, part)"),
            ("Slice", "y = Slice(x, l0, l100)"),
            ("Slice", "y = Slice(x, back, end)"),
            ("Gather", "row = Gather(table, n) y = Add(x, row)"),
            ("Gather", "each = Range(c0, n, c1) part = Gather(table, each) y = Add(x, part)"),
            ("Div", "each = Range(c0, n, c1) late = Div(each, c100) k = Unsqueeze(late, l1)" + scale),
            ("ReduceSum", "ones = Expand(c1, ns) count = ReduceSum(ones) k = Min(count, c2)" + scale),
            ("Slice", "part = Slice(x, l0, l2) k = Size(part)" + scale),
        ):
            with self.subTest(steps=steps):
                self.write_batch_model(steps)
                error = self.run_model(normal(5, 4), words=["--shape", "x=?x4"], status=2)
                self.assertIn(f"({op}) depends on the size of the batch", error)
        self.write_batch_model("z = LayerNormalization(x, x) y = Relu(z)")
        error = self.run_model(normal(5, 4), words=["--shape", "x=?x4"], status=2)
        self.assertIn("(LayerNormalization) is not supported at every batch size", error)
        for shape, given in (("n,2,2", "x=?x2x2"), ("1,2,2", "x=5x2x2")):
            self.write_batch_model("s = Squeeze(x) p = Softmax<axis = 1>(s) y = Reshape(p, rows)", shape)
            error = self.run_model(normal(5, 2, 2), words=["--shape", given], status=2)
            self.assertIn("(Squeeze) names no axes", error)

    def test_the_batch_size_may_be_the_extent_of_a_shape(self):
        x = normal(5, 4)
        for steps, expected in (
            ("k = Mul(ns, l4) flat = Reshape(x, k) r = Relu(flat) y = Reshape(r, shape)", np.maximum(x, 0)),
            ("k = Size(x) w = Div(k, n) f = Cast<to = 1>(w) y = Mul(x, f)", 4 * x),
            (
                "is = Equal(shape, open) k = Where(is, l1, shape) ones = Expand(c1, k) "
                "f = Cast<to = 1>(ones) y = Add(x, f)",
                x + 1,
            ),
            ("y = Slice(x, l0, ns)", x),
            (
                "each = Range(c0, n, c1) k = Mul(each, c4) flat = Reshape(x, open) y = Gather(flat, k)",
                x[:, 0],
            ),
            ("s = Squeeze(x) r = Neg(s) y = Reshape(r, rows)", -x),
        ):
            with self.subTest(steps=steps):
                self.write_batch_model(steps)
                got = self.run_model(x, words=["--shape", "x=?x4", "--batches", "1,4"])
                np.testing.assert_array_equal(got, expected)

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
