"""Times the export for a range of `m` in turn with the export for one `m`, and prints the result as JSON."""

import ctypes
import json
import sys
from functools import partial

import numpy as np
from in_turn import address, aligned, check, exported, take_turns


def main() -> None:
    order = json.loads(sys.argv[1])
    operator, *words = order["task"].split()
    keys = dict(word.split("=") for word in words)
    m, n = int(keys["m"]), int(keys["n"])
    y = aligned(m, n)
    if operator == "dense":
        x, w = aligned(m, int(keys["k"])), aligned(n, int(keys["k"]))
        constants, others, expected = [w], [x, y], x.astype(np.float64) @ w.T
    else:
        x, (gain, bias) = aligned(m, n), aligned(2, n)
        constants, others = [], [x, gain, bias, y]
        expected = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + bias
    library = ctypes.CDLL(order["kernels"]["range"])
    library.kernel_create.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.kernel_create(*map(address, constants)))
    sides = {
        "range": partial(library.kernel_run, handle, ctypes.c_int64(m), *map(address, others)),
        # It ignores the last argument. ctypes takes 50 ns for each, so both sides must have as many.
        "single": partial(exported(order["kernels"]["single"], constants, others), ctypes.c_int64(m)),
    }
    for name, call in sides.items():
        check(name, call, y, expected)
    print(json.dumps(take_turns(sides, order["threads"], order["time_s"])))


if __name__ == "__main__":
    main()
