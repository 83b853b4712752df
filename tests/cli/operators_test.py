"""Each operator means what its documentation says: its export agrees with the same formula in NumPy."""

import importlib.util
import math
import unittest

import numpy as np
from harness import ProgramTest
from numpy.lib.stride_tricks import sliding_window_view

RANDOM = np.random.default_rng(1)


def uniform(*shape):
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def whole(dtype, *shape):
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def windows(x, taps, pad, fill=0):
    """Over the last axes of x, with the taps as new last axes."""
    padded = np.pad(x, [(0, 0)] * (x.ndim - len(taps)) + [(pad, pad)] * len(taps), constant_values=fill)
    return sliding_window_view(padded, taps, tuple(range(-len(taps), 0)))


def in_blocks(x, block):
    n, c, h, w = x.shape
    return np.ascontiguousarray(x.reshape(n, c // block, block, h, w).transpose(0, 1, 3, 4, 2))


def attention(q, k, v, scale, seen=True):
    weights = np.exp(q.astype(float) @ k.swapaxes(-1, -2) * scale) * seen
    return weights / weights.sum(-1, keepdims=True) @ v


def conv_gradients(x, weights, dy, stride, dilation, pad):
    """Each product of the forward convolution hands its share of dY to both of its factors."""
    x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    dx, dw = np.zeros(x.shape), np.zeros(weights.shape)
    groups = x.shape[1] // weights.shape[1]
    for oc, ic, kh, kw in np.ndindex(weights.shape):
        channel = oc // (len(weights) // groups) * weights.shape[1] + ic
        rows, columns = (
            slice(tap * dilation, tap * dilation + stride * size, stride)
            for tap, size in zip((kh, kw), dy.shape[2:], strict=True)
        )
        dx[:, channel, rows, columns] += dy[:, oc] * weights[oc, ic, kh, kw]
        dw[oc, ic, kh, kw] = (dy[:, oc] * x[:, channel, rows, columns]).sum()
    return dx[:, :, pad : x.shape[2] - pad, pad : x.shape[3] - pad], dw


class Operators(ProgramTest):
    def export(self, task):
        study = self.json("tune", *task.split(), "--trials", 1, "--threads", 1)["study"]
        name = f"kernel{study}"
        self.ridgeline("export", study, "--format", "lib", "-o", name, "--name", name)
        spec = importlib.util.spec_from_file_location(name, self.folder / name / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def check(self, task, inputs, expected, tolerance=1e-4):
        with self.subTest(task):
            found = self.export(task).Kernel()(*inputs)
            self.assertEqual(found.shape, expected.shape)
            np.testing.assert_allclose(found.astype(float), expected, rtol=0, atol=tolerance)

    def test_products(self):
        a, b, c = uniform(9, 4, 5), uniform(4, 7), uniform(5, 7)
        self.check("mttkrp m=9 n=7 k=4 l=5", [a, b, c], np.einsum("mkl,kn,ln->mn", a, b, c))
        self.check("--einsum abk,kc->acb a=9 b=4 k=5 c=7", [a, c], np.einsum("abk,kc->acb", a, c))
        self.check("outer m=7 n=5", [b[0], a[0, 0]], np.outer(b[0], a[0, 0]))

    def test_passes(self):
        x = uniform(3, 5, 21)
        self.check("transpose batch=3 m=5 n=21", [x], x.transpose(0, 2, 1))
        self.check("softmax m=5 n=21", [x[0] + 100], np.exp(x[0]) / np.exp(x[0]).sum(1, keepdims=True))
        self.check("map n=315 fn=erf", [x.ravel()], np.vectorize(math.erf)(x.ravel()))
        half = x.ravel().astype(np.float16)
        self.check("map n=315 fn=relu dtype=f16", [half], np.maximum(half, 0), 0)

    def test_windows(self):
        x, w = uniform(1, 3, 5, 6, 7), uniform(4, 3, 2, 3, 3)
        expected = np.einsum("ncdhwijk,ocijk->nodhw", windows(x, (2, 3, 3), 1), w)[:, :, ::2]
        self.check("conv3d ic=3 d=5 h=6 w=7 oc=4 kd=2 kh=3 kw=3 pad=1 stride=2,1,1", [x, w], expected)
        pool = "pool2d n=3 c=5 h=6 w=7 kh=3 kw=3 pad=1"
        self.check(pool, [x[0] - 2], windows(x[0] - 2, (3, 3), 1, -np.inf).max((-1, -2)))
        self.check(f"{pool} mode=avg", [x[0]], windows(x[0], (3, 3), 1).mean((-1, -2)))
        image = uniform(9, 20)
        self.check("blur h=9 w=20 k=5", [image], windows(image, (5, 5), 2).mean((-1, -2)))
        bell = np.exp(-((np.arange(5) - 2) ** 2) / (2 * 1.5**2))
        self.check(
            "blur h=9 w=20 k=5 sigma=1.5", [image], windows(image, (5, 5), 2) @ bell @ bell / bell.sum() ** 2
        )

    def test_attention(self):
        q, k, v = uniform(2, 6, 5, 8), uniform(2, 2, 9, 8), uniform(2, 2, 9, 8)
        grouped = "attention b=2 h=6 kv_heads=2 s=5 t=9 d=8"
        self.check(grouped, [q, k, v], attention(q, k.repeat(3, 1), v.repeat(3, 1), 8**-0.5))
        seen = np.tri(5, 9, 4, bool)
        expected = attention(q, k.repeat(3, 1), v.repeat(3, 1), 2, seen)
        self.check(f"{grouped} causal=1 scale=2", [q, k, v], expected)
        expected = attention(k[:1], k[1:], v[:1], 8**-0.5, np.tri(9, dtype=bool))
        self.check("attention h=2 s=9 d=8 causal=1", [k[:1], k[1:], v[:1]], expected)

    def test_norms(self):
        x, residual, gain, bias = uniform(5, 21), uniform(5, 21), uniform(21), uniform(21)

        def rms(rows, eps):
            return rows / np.sqrt((rows.astype(float) ** 2).mean(1, keepdims=True) + eps) * gain

        def centred(rows):
            return rows - rows.mean(1, keepdims=True, dtype=float)

        self.check("rmsnorm m=5 n=21", [x / 1000, gain], rms(x / 1000, 1e-6))
        self.check("rmsnorm m=5 n=21 residual=1 eps=1", [x, gain, residual], rms(x + residual, 1))
        self.check("layernorm m=5 n=21", [x / 300, gain, bias], rms(centred(x / 300), 1e-5) + bias)
        # With this offset, the mean of the squares less the square of the mean would have no digit left.
        self.check("layernorm m=5 n=21", [x + 3000, gain, bias], rms(centred(x + 3000), 1e-5) + bias)
        self.check("layernorm m=5 n=21", [np.full_like(x, 1000000.1), gain, bias], np.tile(bias, (5, 1)), 0)
        expected = rms(centred(x + residual), 0) + bias
        self.check("layernorm m=5 n=21 residual=1 eps=0", [x, gain, bias, residual], expected)

    def test_rotary_embedding(self):
        x, turn = uniform(2, 3, 5, 12), np.exp(3j * uniform(5, 6)).astype(np.complex64)
        inputs = [x, turn.real.copy(), turn.imag.copy()]
        halves = (x[..., :6] + 1j * x[..., 6:]) * turn
        self.check("rotary b=2 h=3 s=5 d=12", inputs, np.concatenate([halves.real, halves.imag], -1))
        self.check(
            "rotary b=2 h=3 s=5 d=12 interleaved=1", inputs, (x.view(np.complex64) * turn).view(np.float32)
        )

    def test_gated_mlp(self):
        x, gate, up, down = inputs = uniform(5, 7), uniform(19, 7), uniform(19, 7), uniform(7, 19)
        g, u = x @ gate.T, x @ up.T
        self.check("gated_mlp m=5 n=19 k=7", inputs, (g / (1 + np.exp(-g)) * u) @ down.T)
        self.check("gated_mlp m=5 n=19 k=7 act=relu", inputs, (np.maximum(g, 0) * u) @ down.T)

    def test_gradients_and_transposed_convolution(self):
        for (h, w), stride, dilation, pad, groups, layout in (
            ((6, 7), 1, 2, 1, 2, "nchw"),
            ((8, 6), 2, 1, 1, 1, "nchw"),
            ((7, 9), 2, 1, 0, 2, "nhwc"),
            ((9, 11), 3, 2, 4, 1, "nchw"),
        ):
            oh, ow = (
                (side + 2 * pad - (taps - 1) * dilation - 1) // stride + 1 for side, taps in ((h, 3), (w, 2))
            )
            x, weights, dy = uniform(2, 4, h, w), uniform(6, 4 // groups, 3, 2), uniform(2, 6, oh, ow)
            dx, dw = conv_gradients(x, weights, dy, stride, dilation, pad)
            bias = uniform(4)
            y = np.maximum(dx + bias[:, None, None], 0)
            if layout == "nhwc":
                x, dy, dx, y = (np.ascontiguousarray(each.transpose(0, 2, 3, 1)) for each in (x, dy, dx, y))
            keys = (
                f"n=2 kh=3 kw=2 stride={stride} dilation={dilation} pad={pad} groups={groups} layout={layout}"
            )
            self.check(f"conv2d ic=4 oc=6 h={h} w={w} {keys} grad=input", [dy, weights], dx)
            self.check(f"conv2d ic=4 oc=6 h={h} w={w} {keys} grad=weight", [dy, x], dw)
            extra = [(side + 2 * pad - (taps - 1) * dilation - 1) % stride for side, taps in ((h, 3), (w, 2))]
            keys += " output_pad={},{} bias=1 act=relu".format(*extra)
            self.check(f"conv_transpose2d ic=6 oc=4 h={oh} w={ow} {keys}", [dy, weights, bias], y)

    def test_layers_refuse_keys_that_do_not_fit(self):
        conv = "ic=4 oc=4 h=5 w=5 kh=3 kw=3"
        for task, cause in {
            "attention h=6 kv_heads=4 s=3 d=8": "kv_heads=4 must divide h=6",
            "attention h=1 s=5 t=3 d=8 causal=1": "t must be at least s",
            "attention h=1 s=5 d=8 scale=nan": "scale must be a number",
            "layernorm m=2 n=8 eps=-1": "eps must be a number from 0",
            "rmsnorm m=2 n=8 dtype=i8": "rmsnorm needs dtype=f32",
            "rotary h=1 s=2 d=7": "d=7 must be even",
            f"conv2d {conv} grad=weight bias=1": "takes no bias=1",
            f"conv2d {conv} grad=input layout=nchw4c": "takes layout=nchw or layout=nhwc",
            f"conv_transpose2d {conv} output_pad=1": "must be less than stride=1",
            f"conv_transpose2d {conv} pad=4": "the output would have h=-1",
        }.items():
            self.assertIn(cause, self.ridgeline("space", *task.split(), status=2)[1])

    def test_blocked_channels(self):
        x, w, bias = uniform(2, 16, 5, 6), uniform(24, 8, 3, 3), uniform(24)
        seen = windows(x, (3, 3), 1)
        expected = np.einsum(
            "ngchwij,gocij->ngohw", seen.reshape(2, 2, 8, 5, 6, 3, 3), w.reshape(2, 12, 8, 3, 3)
        )
        expected = expected.reshape(2, 24, 5, 6) + bias[:, None, None]
        conv = "conv2d n=2 ic=16 h=5 w=6 kh=3 kw=3 pad=1"
        self.check(
            f"{conv} oc=24 groups=2 bias=1 layout=nchw4c", [in_blocks(x, 4), w, bias], in_blocks(expected, 4)
        )
        self.check(
            f"{conv} oc=24 groups=2 bias=1 layout=nchw4c x_layout=nchw", [x, w, bias], in_blocks(expected, 4)
        )
        w = uniform(16, 1, 3, 3)
        expected = np.einsum("nchwij,cij->nchw", seen, w[:, 0])
        self.check(f"{conv} oc=16 groups=16 layout=nchw8c", [in_blocks(x, 8), w], in_blocks(expected, 8))

    def test_quantisation(self):
        a, b = whole(np.int8, 5, 70), whole(np.int8, 70, 9)
        self.check("matmul m=5 n=9 k=70 dtype=i8", [a, b], a.astype(int) @ b.astype(int), 0)

        x, w, residual = whole(np.uint8, 1, 6, 5, 7), whole(np.int8, 4, 6, 3, 3), whole(np.uint8, 1, 4, 5, 7)
        bias = whole(np.int16, 4).astype(np.int32)
        # Powers of two make every step exact, so the rounding must agree too.
        scale = np.float32([2**-9, 2**-10, 2**-8, 2**-9])
        sums = np.einsum("nchwij,ocij->nohw", windows(x.astype(int) - 120, (3, 3), 1), w.astype(int) + 3)
        real = (sums + bias[:, None, None]) * scale[:, None, None].astype(float) + residual - 60.0
        self.check(
            "conv2d ic=6 h=5 w=7 oc=4 kh=3 kw=3 pad=1 dtype=u8 wtype=i8 x_zero=120 w_zero=-3 y_zero=60 "
            "scale=channel bias=1 residual=1 act=relu",
            [x, w, bias, scale, residual],
            np.clip(np.rint(np.maximum(real, 0) + 60), 0, 255),
            0,
        )

    def test_the_report_says_when_an_algorithm_does_less(self):
        # Two passes of 5 taps and the scale, against 25 taps and the scale.
        blur = ["tune", "blur", "h=400", "w=400", "k=5", "--config"]
        self.assertIn("factored does 42% of the plain", self.ridgeline(*blur, "algorithm=factored")[0])
        self.assertNotIn("of the plain", self.ridgeline(*blur, "algorithm=unrolled")[0])
        bytes_ = ["tune", "dense", "m=8", "n=8", "k=64", "dtype=u8", "--config", "algorithm=dots"]
        self.assertNotIn("of the plain", self.ridgeline(*bytes_)[0])

    def test_an_export_carries_its_random_pattern(self):
        module = self.export("bsr_dense m=7 n=32 k=24 block=8x2 density=0.25 const=W")
        self.assertEqual((module.W_BLOCK, len(module.W_INDICES)), ((8, 2), 12))
        mask = np.zeros((4, 12), np.float32)
        mask[np.repeat(range(4), np.diff(module.W_INDPTR)), module.W_INDICES] = 1
        x, w = uniform(7, 24), uniform(32, 24) * np.kron(mask, np.ones((8, 2), np.float32))
        np.testing.assert_allclose(module.Kernel(w)(x), x @ w.T, rtol=0, atol=1e-5)

    def test_every_scipy_format_gives_the_same_pattern(self):
        # Blocks (0, 2) and (1, 0) of a 4×6 matrix, in the arrays that scipy.sparse.save_npz writes.
        formats = {
            "bsr": {"indptr": [0, 1, 2], "indices": [2, 0], "data": np.ones((2, 2, 2))},
            "csr": {"indptr": [0, 1, 1, 1, 2], "indices": np.int32([5, 0])},
            "csc": {"indptr": [0, 0, 1, 1, 1, 2, 2], "indices": [2, 1]},
            "coo": {"row": [3, 0], "col": [1, 4]},
        }
        for (name, arrays), save in zip(formats.items(), [np.savez, np.savez_compressed] * 2, strict=True):
            save(self.folder / f"{name}.npz", format=name.encode(), shape=(4, 6), **arrays)
            module = self.export(f"bsr_dense m=3 matrix={name}.npz" + ("" if name == "bsr" else " block=2"))
            self.assertEqual((module.W_BLOCK, module.W_INDPTR, module.W_INDICES), ((2, 2), (0, 1, 2), (2, 0)))

    def test_a_bad_npz_file_is_refused_with_its_cause(self):
        path = self.folder / "w.npz"
        good = {"format": b"csr", "shape": (2, 2), "indptr": [0, 1, 2], "indices": [0, 1]}

        def refusal():
            return self.ridgeline("space", "bsr_dense", "m=3", "matrix=w.npz", status=2)[1]

        for change, cause in [
            ({"format": b"dia"}, "is in the format 'dia'"),
            ({"indptr": [0, 2, 1]}, "'indptr' that does not fit"),
            ({"indices": [0, 2]}, "has an entry at (1, 2), outside its 2×2 matrix"),
            ({"indices": [0.0, 1.0]}, "whole numbers"),
            ({"format": b"bsr"}, "has no array 'data'"),
        ]:
            np.savez_compressed(path, **good | change)
            self.assertIn(cause, refusal())
        np.savez(path, **good)
        content = path.read_bytes()
        path.write_bytes(content[:-30])
        self.assertIn("is cut short", refusal())
        path.write_bytes(content.replace(b"csr", b"csc"))
        self.assertIn("is damaged in format.npy", refusal())


if __name__ == "__main__":
    unittest.main()
