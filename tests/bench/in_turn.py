"""Times exported kernels in turn with their peers, on the same arrays, and prints the result as JSON.

It is a process of its own because the peers read their thread counts from the environment as they load.
"""

import ctypes
import json
import statistics
import sys
import time
from functools import partial

import numpy as np
import torch
from product import BIN

# Each side first runs untimed, so that its threads are awake and spread over the cores.
WARM_UP_S = 0.008
SAMPLE_S = 0.008
# Longer than any side's idle threads spin.
REST_S = 0.025
LEAST_ROUNDS = 9
BATCH_S = 0.0002

vendors = ctypes.CDLL(str(BIN / "libbench_vendors.so"))
vendors.vendor_create.restype = ctypes.c_void_p


def aligned(*shape):
    """Random, and on a cache line, as PyTorch's own tensors are."""
    count = int(np.prod(shape))
    room = np.empty(count + 16, np.float32)
    array = room[-room.ctypes.data % 64 // 4 :][:count].reshape(shape)
    array[...] = np.random.default_rng(count).uniform(-1, 1, shape)
    return array


def address(array):
    """It keeps the array alive."""
    return array.ctypes.data_as(ctypes.c_void_p)


def exported(path, constants, others):
    library = ctypes.CDLL(path)
    library.kernel_create.restype = ctypes.c_void_p
    return partial(
        library.kernel_run,
        ctypes.c_void_p(library.kernel_create(*map(address, constants))),
        *map(address, others),
    )


def vendor(name, task, arrays):
    pointers = (ctypes.c_void_p * len(arrays))(*map(address, arrays))
    handle = vendors.vendor_create(name.encode(), task.encode(), pointers, len(arrays))
    if not handle:
        return {}
    call = partial(vendors.vendor_run, ctypes.c_void_p(handle))
    call.keeps_alive = pointers, arrays
    return {name: call}


def matmul_sides(task, keys, kernels):
    m, n, k = (int(keys[name]) for name in "mnk")
    a, b, c = arrays = aligned(m, k), aligned(k, n), aligned(m, n)
    sides = {name: exported(path, [], arrays) for name, path in kernels.items()}
    sides |= vendor("OpenBLAS", task, arrays) | vendor("oneDNN", task, arrays)
    sides["NumPy"] = partial(np.matmul, a, b, out=c)
    sides["PyTorch"] = partial(torch.mm, torch.from_numpy(a), torch.from_numpy(b), out=torch.from_numpy(c))
    return sides, c, a.astype(np.float64) @ b.astype(np.float64)


def conv_sides(task, keys, kernels):
    ic, h, w, oc, kh, kw, pad = (int(keys[name]) for name in ("ic", "h", "w", "oc", "kh", "kw", "pad"))
    x, weights = aligned(1, ic, h, w), aligned(oc, ic, kh, kw)
    tensors = torch.from_numpy(x), torch.from_numpy(weights)
    expected = torch.nn.functional.conv2d(*(t.double() for t in tensors), padding=pad).numpy()
    y = aligned(*expected.shape)
    sides = {name: exported(path, [weights], [x, y]) for name, path in kernels.items()}
    sides |= vendor("oneDNN", task, [x, weights, y])
    # PyTorch carries a newer oneDNN. It gets reordered weights, and its own layouts in and out.
    steps = [pad, pad], [1, 1], [1, 1], 1
    packed = torch._C._nn.mkldnn_reorder_conv2d_weight(tensors[1].to_mkldnn(), *steps, list(x.shape))
    sides["PyTorch"] = partial(torch.mkldnn_convolution, tensors[0].to_mkldnn(), packed, None, *steps)
    return sides, y, expected


def without_python(call):
    """The same call, made several times from C. Through ctypes each argument would add about 50 ns."""
    arguments = (ctypes.c_void_p * 4)(*call.args)
    count = max(1, round(BATCH_S / time_calls(call, WARM_UP_S)))
    batch = partial(vendors.repeat_calls, call.func, arguments, count)
    batch.calls, batch.keeps_alive = count, call
    return batch


def check(name, call, output, expected):
    output.fill(np.nan)
    result = call()
    found = result.to_dense().numpy() if isinstance(result, torch.Tensor) else output
    if not np.allclose(found, expected, rtol=0, atol=1e-4 * np.abs(expected).max()):
        raise SystemExit(f"{name} gave a wrong answer")


def time_calls(call, least_s):
    calls, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < least_s or calls == 0:
        call()
        calls += 1
    return spent / calls / getattr(call, "calls", 1)


def sample(call):
    """The median of four short stretches, after a warm-up unless one call outlasts it by far."""
    first_s = time_calls(call, WARM_UP_S)
    if first_s > 4 * WARM_UP_S:
        return first_s
    return statistics.median(
        time_calls(call, SAMPLE_S / 4) for _ in range(4 if first_s < SAMPLE_S / 2 else 1)
    )


def sample_peak(threads):
    gflops = (ctypes.c_double * 4)()
    vendors.sample_peak(threads, gflops, len(gflops))
    return statistics.median(gflops)


def take_turns(sides, threads, time_s):
    times_s = {name: [] for name in sides}
    peaks = []
    end = time.perf_counter() + time_s
    while len(peaks) < LEAST_ROUNDS or time.perf_counter() < end:
        names = list(sides)
        for name in names[len(peaks) % len(names) :] + names[: len(peaks) % len(names)]:
            time.sleep(REST_S if threads > 1 else 0)
            times_s[name].append(sample(sides[name]))
        time.sleep(REST_S if threads > 1 else 0)
        peaks.append(sample_peak(threads))
    return {"times_s": times_s, "peak_gflops": peaks}


def main():
    order = json.loads(sys.argv[1])
    task, threads = order["task"], order["threads"]
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    operator, *words = task.split()
    make = {"matmul": matmul_sides, "conv2d": conv_sides}[operator]
    sides, output, expected = make(task, dict(word.split("=") for word in words), order["kernels"])
    for name, call in sides.items():
        check(name, call, output, expected)
    if not order["peers"]:
        sides = {name: sides[name] for name in order["kernels"]}
    elif order["peers"] is not True:
        sides = {name: without_python(sides[name]) for name in [*order["kernels"], order["peers"]]}

    print(json.dumps(take_turns(sides, threads, order["time_s"])))


if __name__ == "__main__":
    main()
