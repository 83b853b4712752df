"""The peers of the layers of today's models. The functions are as those of peers.py."""

from functools import partial

import ggml_peer
import torch
import torch.nn.functional as functional
from onnx.helper import make_node
from runtimes import in_onnx_runtime, in_openvino, in_pytorch, onnx_model


def everywhere(function, nodes, inputs, constants, out):
    """`function` takes the inputs, and `nodes` are the same layer in ONNX."""
    return (
        in_pytorch(function, *inputs.values())
        | in_onnx_runtime(onnx_model(nodes, inputs, constants, out), inputs, out)
        | in_openvino(function, *inputs.values())
    )


def attention(keys, tensors, out):
    is_causal = keys.get("causal") == "1"
    is_grouped = tensors["K"].shape[1] != tensors["Q"].shape[1]

    def function(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal, enable_gqa=is_grouped)

    node = make_node("Attention", ["Q", "K", "V"], ["Y"], is_causal=int(is_causal))
    return everywhere(function, [node], tensors, {}, out)


def layernorm(keys, tensors, out):
    gain, bias = tensors["Gain"], tensors["Bias"]
    node = make_node("LayerNormalization", ["X", "Gain", "Bias"], ["Y"])
    constants = {"Gain": gain, "Bias": bias}
    return everywhere(
        lambda x: functional.layer_norm(x, gain.shape, gain, bias),
        [node],
        {"X": tensors["X"]},
        constants,
        out,
    )


def rmsnorm(keys, tensors, out):
    """With a residual."""
    gain = tensors["Gain"]

    def function(x, residual):
        return functional.rms_norm(x + residual, gain.shape, gain, 1e-6)

    node = make_node(
        "SkipSimplifiedLayerNormalization",
        ["X", "Residual", "Gain"],
        ["Y"],
        domain="com.microsoft",
        epsilon=1e-6,
    )
    return everywhere(
        function, [node], {name: tensors[name] for name in ("X", "Residual")}, {"Gain": gain}, out
    )


def softmax(keys, tensors, out):
    return everywhere(lambda x: x.softmax(-1), [make_node("Softmax", ["X"], ["Y"])], tensors, {}, out)


def rotary(keys, tensors, out):
    cos, sin = tensors["Cos"], tensors["Sin"]

    def function(x):
        first, second = x.chunk(2, -1)
        return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)

    node = make_node("RotaryEmbedding", ["X", "Cos", "Sin"], ["Y"])
    return everywhere(function, [node], {"X": tensors["X"]}, {"Cos": cos[None], "Sin": sin[None]}, out)


def gated_mlp(keys, tensors, out):
    gate, up, down = (tensors[name] for name in ("Gate", "Up", "Down"))

    def function(x):
        return functional.linear(functional.silu(functional.linear(x, gate)) * functional.linear(x, up), down)

    nodes = [
        make_node("Gemm", ["X", "Gate"], ["G"], transB=1),
        make_node("Sigmoid", ["G"], ["S"]),
        make_node("Mul", ["G", "S"], ["Open"]),
        make_node("Gemm", ["X", "Up"], ["U"], transB=1),
        make_node("Mul", ["Open", "U"], ["Hidden"]),
        make_node("Gemm", ["Hidden", "Down"], ["Y"], transB=1),
    ]
    return everywhere(function, nodes, {"X": tensors["X"]}, {"Gate": gate, "Up": up, "Down": down}, out)


def separable(keys, tensors, out):
    """The one expression among the tasks: a 3×3 depthwise convolution, ReLU6, and a pointwise one."""
    x, taps, mix = (tensors["X"][None], tensors["K"][:, None], tensors["W"][:, :, None, None])
    stride = x.shape[-1] // out.shape[-1]

    def function(x):
        return functional.conv2d(
            functional.relu6(functional.conv2d(x, taps, None, stride, 1, 1, len(taps))), mix
        )

    nodes = [
        make_node("Conv", ["X", "K"], ["D"], group=len(taps), pads=[1] * 4, strides=[stride] * 2),
        make_node("Clip", ["D", "Low", "High"], ["A"]),
        make_node("Conv", ["A", "W"], ["Y"]),
    ]
    constants = {"K": taps, "W": mix, "Low": torch.tensor(0.0), "High": torch.tensor(6.0)}
    return everywhere(function, nodes, {"X": x}, constants, out[None])


def conv_gradient(keys, tensors, out):
    is_of_input = keys["grad"] == "input"
    dy = tensors["dY"]
    x, w = (out, tensors["W"]) if is_of_input else (tensors["X"], out)
    shape = [int(keys["stride"])] * 2, [int(keys["pad"])] * 2, [1, 1], False, [0, 0], 1

    def gradient(dy, x, w):
        wanted = [is_of_input, not is_of_input, False]
        return torch.ops.aten.convolution_backward(dy, x, w, None, *shape, wanted)[0 if is_of_input else 1]

    return {"PyTorch": partial(gradient, dy, x, w)}


def unpack_nibbles(packed):
    return torch.stack([packed & 15, packed >> 4], -1).flatten(-2)


def levels_of(keys, tensors):
    """The unsigned levels by row and block, with each block's scale and zero point."""
    w = tensors["W"]
    if keys["wtype"] == "i4":
        return (unpack_nibbles(w), tensors["Scales"], unpack_nibbles(tensors["Zeros"])[:, : w.shape[1]])
    blocks = w.view(len(w), -1, 18 if keys["wtype"] == "q4_0" else 34)
    # Random bytes make wild scales. This changes the export's own input too.
    blocks[..., 1] = blocks[..., 1] & 0x8F | 0x20
    scales, rest = (blocks[..., :2].contiguous().view(torch.float16)[..., 0].float(), blocks[..., 2:])
    levels = torch.cat([rest & 15, rest >> 4], -1) if keys["wtype"] == "q4_0" else rest ^ 128
    return (
        levels,
        scales,
        torch.full(scales.shape, 8 if keys["wtype"] == "q4_0" else 128, dtype=torch.uint8),
    )


def low_bit(keys, tensors, out):
    """Every runtime gets the same weights in its own format. ggml always rounds the activations."""
    x, is_fast = tensors["X"], keys.get("--accuracy") == "fast"
    levels, scales, zeros = levels_of(keys, tensors)
    bits = 8 if keys["wtype"] == "q8_0" else 4
    weights = ((levels.float() - zeros[..., None]) * scales[..., None]).flatten(1)
    sides = {"PyTorch, in f32": partial(torch.mm, x, weights.T, out=out)}
    constants = {"W": levels if bits == 8 else levels[..., ::2] | levels[..., 1::2] << 4, "Scales": scales}
    constants |= {"Zeros": tensors["Zeros"]} if "Zeros" in tensors else {}
    node = make_node(
        "MatMulNBits",
        ["X", *constants],
        ["Y"],
        domain="com.microsoft",
        K=x.shape[1],
        N=len(levels),
        bits=bits,
        block_size=levels.shape[-1],
        accuracy_level=4 if is_fast else 1,
    )
    model = onnx_model([node], {"X": x}, constants, out)
    sides |= in_onnx_runtime(model, {"X": x}, out) | in_openvino(model, x, quantises=is_fast)
    if is_fast and keys["wtype"] != "i4":
        sides["ggml"] = ggml_peer.product(keys["wtype"], tensors["W"], x)
    return sides
