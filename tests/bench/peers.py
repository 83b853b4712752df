"""What other libraries offer for each operator, on the very arrays that an export takes.

Each function gets the task's keys, its tensors by name and the output. It gives a call for each peer, which
fills the output or returns its own in the task's layout. The first is also the reference.
"""

from functools import partial

import layer_peers
import numpy as np
import scipy.ndimage
import scipy.sparse
import scipy.special
import torch
import torch.nn.functional as functional


def steps(keys, name, rank, usual):
    return [int(keys.get(name, usual))] * rank


def product(keys, tensors, out):
    a, b = tensors["A"], tensors["B"]
    return {
        "PyTorch": partial(torch.matmul, a, b, out=out),
        "NumPy": partial(np.matmul, a.numpy(), b.numpy(), out=out.numpy()),
    }


def convolution(keys, tensors, out):
    x, w = tensors["X"], tensors["W"]
    rank, last = x.dim() - 2, keys.get("layout") == "nhwc"
    x = x.movedim(-1, 1) if last else x
    pad, stride, dilation = (
        steps(keys, name, rank, usual) for name, usual in (("pad", 0), ("stride", 1), ("dilation", 1))
    )
    groups = int(keys.get("groups", 1))

    def laid_out(call):
        return lambda: (call().movedim(1, -1) if last else call()).contiguous()

    plain = functional.conv2d if rank == 2 else functional.conv3d
    own = w.contiguous(memory_format=torch.channels_last) if last else w
    sides = {"PyTorch": laid_out(partial(plain, x, own, None, stride, pad, dilation, groups))}
    if x.dtype != torch.float16 or torch.ops.mkldnn._is_mkldnn_fp16_supported():
        packed = torch.ops.mkldnn._reorder_convolution_weight(w, pad, stride, dilation, groups, list(x.shape))
        run = torch.ops.mkldnn._convolution_pointwise
        sides["PyTorch, packed"] = laid_out(
            partial(run, x, packed, None, pad, stride, dilation, groups, "none", [], "")
        )
    if w[0, 0].numel() == 1 and groups == 1 and stride[0] == 1 and not last:
        flat = w.flatten(1), x[0].flatten(1), out[0].flatten(1)
        sides["PyTorch's matmul"] = partial(torch.mm, *flat[:2], out=flat[2])
        sides["NumPy"] = partial(np.matmul, flat[0].numpy(), flat[1].numpy(), out=flat[2].numpy())
    return sides


def quantised(keys, tensors, out):
    """A pointwise layer in NHWC is a dense one, so the peers may run either as both."""
    x, w = tensors["X"], tensors["W"].flatten(1)
    scale, x_zero, y_zero = float(keys["scale"]), int(keys["x_zero"]), int(keys["y_zero"])
    rows = torch._make_per_tensor_quantized_tensor(x.flatten(0, -2), scale, x_zero)
    image = torch._make_per_tensor_quantized_tensor(x.reshape(1, -1, 1, x.shape[-1]), scale, x_zero)
    weights = torch._make_per_tensor_quantized_tensor(w, 1.0, 0)
    sides = {}
    operators = torch.ops.quantized
    for engine in ("onednn", "fbgemm"):
        torch.backends.quantized.engine = engine
        packed = operators.linear_prepack(weights, None)
        sides[f"PyTorch, {engine} linear"] = partial(operators.linear, rows, packed, 1.0, y_zero)
        packed = operators.conv2d_prepack(weights[:, :, None, None], None, [1, 1], [0, 0], [1, 1], 1)
        sides[f"PyTorch, {engine} conv"] = lambda packed=packed, image=image.permute(0, 3, 1, 2): (  # noqa: B008
            operators.conv2d(image, packed, 1.0, y_zero).permute(0, 2, 3, 1)
        )
    return sides


def einsum(pattern, operands, out, paths):
    arrays = [operand.numpy() for operand in operands]
    sides = {"PyTorch": lambda: torch.einsum(pattern, *operands).contiguous()}
    for path in paths:
        name = f"NumPy, {path[0]} first" if len(paths) > 1 else "NumPy"
        sides[name] = lambda path=path: np.ascontiguousarray(
            np.einsum(pattern, *arrays, optimize=["einsum_path", *path])
        )
    return sides


def contraction(keys, tensors, out):
    return einsum(keys["pattern"], list(tensors.values()), out, [[(0, 1)]])


def mttkrp(keys, tensors, out):
    a, b, c = tensors.values()
    sides = einsum("mkl,kn,ln->mn", [a, b, c], out, [[first, (0, 1)] for first in ((0, 1), (0, 2), (1, 2))])
    # PyTorch goes from left to right, so this is its way to the Khatri-Rao product.
    sides["PyTorch, (1, 2) first"] = partial(torch.einsum, "kn,ln,mkl->mn", b, c, a)
    return sides


def bsr_dense(keys, tensors, out):
    x, w = tensors["X"], tensors["W"]
    block = tuple(map(int, keys["block"].split("x")))
    sides = {"PyTorch, dense": partial(torch.mm, x, w.T, out=out)}
    forms = {
        "BSR": scipy.sparse.bsr_array(w.numpy(), blocksize=block),
        "CSR": scipy.sparse.csr_array(w.numpy()),
    }
    for name, matrix in forms.items():
        sides[f"SciPy, {name}"] = lambda matrix=matrix: np.ascontiguousarray((matrix @ x.numpy().T).T)
    forms = {"CSR": w.to_sparse_csr()} | ({"BSR": w.to_sparse_bsr(block)} if block[0] == block[1] else {})
    for name, matrix in forms.items():
        sides[f"PyTorch, {name}"] = lambda matrix=matrix: (matrix @ x.T.contiguous()).T.contiguous()
    return sides


def outer(keys, tensors, out):
    a, b = tensors.values()
    return {
        "PyTorch": partial(torch.outer, a, b, out=out),
        "NumPy": partial(np.outer, a.numpy(), b.numpy(), out=out.numpy()),
    }


def blur(keys, tensors, out):
    x, k = tensors["X"], int(keys["k"])
    image, mean = x[None, None], torch.full((1, 1, k, k), 1 / k**2)
    return {
        "PyTorch, pooling": partial(functional.avg_pool2d, image, k, 1, k // 2),
        "PyTorch, conv": partial(functional.conv2d, image, mean, padding=k // 2),
        "SciPy": partial(scipy.ndimage.uniform_filter, x.numpy(), k, out.numpy(), mode="constant"),
    }


def function(keys, tensors, out):
    x, name = tensors["X"], keys["fn"]
    if name in ("log", "log1p", "sqrt"):
        x.abs_().add_(1e-3)
    own = functional.gelu if name == "gelu" else getattr(torch, name)
    sides = {"PyTorch": partial(own, x) if name == "relu" else partial(own, x, out=out)}
    for library, module in (("SciPy", scipy.special), ("NumPy", np)):
        if isinstance(call := getattr(module, name, None), np.ufunc):
            sides[library] = partial(call, x.numpy(), out=out.numpy())
    return sides


PEERS = {
    "matmul": product,
    "conv2d": convolution,
    "conv3d": convolution,
    "--einsum": contraction,
    "mttkrp": mttkrp,
    "bsr_dense": bsr_dense,
    "outer": outer,
    "blur": blur,
    "map": function,
    "attention": layer_peers.attention,
    "layernorm": layer_peers.layernorm,
    "rmsnorm": layer_peers.rmsnorm,
    "softmax": layer_peers.softmax,
    "rotary": layer_peers.rotary,
    "gated_mlp": layer_peers.gated_mlp,
    "--expr": layer_peers.separable,
}


def peers_of(operator, keys, tensors, out):
    if keys.get("dtype") == "u8":
        return quantised(keys, tensors, out)
    if "grad" in keys:
        return layer_peers.conv_gradient(keys, tensors, out)
    return (layer_peers.low_bit if "wtype" in keys else PEERS[operator])(keys, tensors, out)
