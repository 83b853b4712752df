"""As in_turn.py, for an export of any operator and type. Its own module says which arrays it takes."""

import json
import runpy
import sys
import warnings
from functools import partial
from pathlib import Path

import ggml_peer
import numpy as np
import runtimes
import scipy
import torch
from in_turn import exported, sample, take_turns, vendor
from peers import peers_of

# Of the largest element. Two right answers in a narrow type may differ by a rounding.
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 2e-2}
FAST_TOLERANCE = 2e-2
# A peer this much slower than another in its first samples is not timed again.
HOPELESS = 3


def random_tensor(shape, type_name):
    dtype = getattr(torch, type_name)
    tensor = torch.empty(shape, dtype=dtype)
    if dtype.is_floating_point:
        return tensor.uniform_(-1, 1)
    # Without VNNI the peers add pairs of products in 16 bits, which full-range weights would saturate.
    return tensor.random_(-64, 64) if dtype == torch.int8 else tensor.random_(torch.iinfo(dtype).min, None)


def as_bytes(tensor):
    return tensor.view(torch.uint8).numpy()


def clear_outside_pattern(w, module):
    rows, columns = module["W_BLOCK"]
    mask = torch.zeros(w.shape[0] // rows, 1, w.shape[1] // columns, 1)
    mask[np.repeat(range(len(mask)), np.diff(module["W_INDPTR"])), 0, list(module["W_INDICES"])] = 1
    w.view(len(mask), rows, -1, columns).mul_(mask)


def tvm_kernel(path, arrays):
    # Only one group needs it. Loading it also loads the runtime that the kernel calls.
    import tvm
    import tvm_ffi

    return partial(tvm.runtime.load_module(path)["main"], *map(tvm_ffi.from_dlpack, arrays))


def answer(call, out):
    as_bytes(out).fill(0xFF)
    result = call()
    result = torch.as_tensor(result) if isinstance(result, torch.Tensor | np.ndarray) else out
    return (result.int_repr() if result.is_quantized else result).reshape(-1).double().clone()


def main():
    order = json.loads(sys.argv[1])
    torch.set_num_threads(order["threads"])
    torch.set_grad_enabled(False)
    torch.manual_seed(1)
    warnings.simplefilter("ignore")
    operator, *words = order["task"].split()
    keys = dict(word.split("=", 1) if "=" in word else ("pattern", word) for word in words)
    library = order["kernels"]["ours"]
    module = runpy.run_path(Path(library).with_name("kernel.py"))
    constants, inputs, outputs = (
        {name: random_tensor(shape, type_name) for name, shape, type_name in module[role]}
        for role in ("CONSTANTS", "INPUTS", "OUTPUTS")
    )
    (out,) = outputs.values()
    if "W_BLOCK" in module:
        clear_outside_pattern(constants["W"], module)

    sides = peers_of(operator, keys, inputs | constants, out)
    arrays = [as_bytes(tensor) for tensor in (inputs | constants | outputs).values()]
    same = order["task"]
    if operator == "bsr_dense":
        same = f"dense m={keys['m']} n={keys['n']} k={keys['k']} const=W"
    if "--accuracy" not in keys:
        sides |= vendor("OpenBLAS", same, arrays) | vendor("oneDNN", same, arrays)
    sides["ours"] = exported(
        library, [*map(as_bytes, constants.values())], [*map(as_bytes, (inputs | outputs).values())]
    )
    if "TVM" in order["kernels"]:
        sides["TVM"] = tvm_kernel(order["kernels"]["TVM"], (inputs | outputs).values())
    expected = answer(next(iter(sides.values())), out)
    share = FAST_TOLERANCE if "--accuracy" in keys else TOLERANCES.get(out.dtype)
    tolerance = share * expected.abs().max() if share else 1
    for name, call in sides.items():
        if not (answer(call, out) - expected).abs().max() <= tolerance:
            raise SystemExit(f"{name} gave a wrong answer")

    first_s = {
        name: min(sample(call), sample(call)) for name, call in sides.items() if name not in order["kernels"]
    }
    for name, time_s in first_s.items():
        if time_s > HOPELESS * min(first_s.values()):
            del sides[name]
    versions = f"NumPy {np.__version__}, SciPy {scipy.__version__}, PyTorch {torch.__version__}"
    versions += f", {runtimes.versions()}, llama-cpp-python {ggml_peer.PACKAGE.version}"
    print(json.dumps(take_turns(sides, order["threads"], order["time_s"]) | {"versions": versions}))


if __name__ == "__main__":
    main()
