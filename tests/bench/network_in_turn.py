"""Times exported networks in turn with ONNX Runtime or LiteRT, on the same inputs, and prints JSON.

Gains and errors are against the first side, which is the peer if there is one. With one side, the memory
is its own.
"""

import json
import re
import runpy
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert import interpreter as litert

# Longer than any side's idle threads spin.
REST_S = 0.15
WARM_UP_S = 0.05
TURN_S = 0.1
LEAST_ROUNDS = 9
# Of the largest output; and for bytes, in levels, as docs/networks.md explains.
REAL_TOLERANCE = 1e-3
BYTE_TOLERANCE = 2


def random_input(shape, dtype):
    random = np.random.default_rng(1)
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return random.standard_normal(shape).astype(dtype)
    return random.integers(0, 256 if dtype.itemsize == 1 else 2, shape).astype(dtype)


def onnx_side(model, threads):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    types = {"tensor(float)": "float32", "tensor(int64)": "int64"}
    feeds = {each.name: random_input(each.shape, types[each.type]) for each in session.get_inputs()}
    return lambda: session.run(None, feeds)[0]


def litert_side(model, threads):
    interpreter = litert.Interpreter(model_path=model, num_threads=threads)
    interpreter.allocate_tensors()
    (given,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    array = random_input(given["shape"], given["dtype"])

    def call():
        interpreter.set_tensor(given["index"], array)
        interpreter.invoke()
        return interpreter.get_tensor(result["index"])

    return call


def exported_side(library):
    module = runpy.run_path(Path(library).with_name("kernel.py"))
    network = module["Kernel"]()
    inputs = [random_input(shape, dtype) for _, shape, dtype in module["INPUTS"]]
    return lambda: network(*inputs) if len(module["OUTPUTS"]) == 1 else network(*inputs)[0]


def memory_mb(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-6


def calls_for(call, least_s):
    times_s, start = [], time.perf_counter()
    while (now := time.perf_counter()) - start < least_s:
        call()
        times_s.append(time.perf_counter() - now)
    return times_s


def turn(call):
    time.sleep(REST_S)
    calls_for(call, WARM_UP_S)
    return statistics.median(calls_for(call, TURN_S))


def error_of(name, answer, expected):
    error = float(np.abs(answer.astype(float) - expected).max())
    is_real = expected.dtype.kind == "f"
    error /= float(np.abs(expected).max()) if is_real else 1
    if not error <= (REAL_TOLERANCE if is_real else BYTE_TOLERANCE):
        raise SystemExit(f"{name} gave a wrong answer, off by {error}")
    return error


def main():
    order = json.loads(sys.argv[1])
    is_onnx = order["model"].endswith(".onnx")
    before_mb = memory_mb("VmRSS")
    sides = {}
    if order["has_peer"]:
        sides["peer"] = (onnx_side if is_onnx else litert_side)(order["model"], order["threads"])
    sides |= {name: exported_side(library) for name, library in order["exports"].items()}
    first = next(iter(sides))
    errors = {name: error_of(name, call(), sides[first]()) for name, call in sides.items()}
    samples = {name: [] for name in sides}
    end = time.monotonic() + order["time_s"]
    while len(samples[first]) < LEAST_ROUNDS or time.monotonic() < end:
        for name, call in sides.items():
            samples[name].append(turn(call))
    result = {
        "peer": f"ONNX Runtime {onnxruntime.__version__}" if is_onnx else "LiteRT",
        "errors": errors,
        "times_s": {name: statistics.median(own) for name, own in samples.items()},
        "gains": {name: float(np.median(np.divide(samples[first], own))) for name, own in samples.items()},
        "held_mb": memory_mb("VmRSS") - before_mb,
        "peak_mb": memory_mb("VmHWM") - before_mb,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
