"""The checks, by part. Each gives a few words if it holds, and raises Failure if it does not."""

import json
import os
import sys
from functools import partial
from pathlib import Path

from gpu import PROGRAM, require

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "resources/examples"
FLOAT_TASKS = [
    "matmul m=200 n=136 k=77",
    "matmul m=256 n=256 k=512 dtype=f16",
    "dense m=130 n=72 k=96 dtype=bf16 bias=1 act=gelu",
    "matmul m=64 n=48 k=100 batch=3 dtype=f64",
    "conv2d n=2 ic=16 h=28 w=28 oc=32 kh=3 kw=3 pad=1",
    "conv2d ic=32 h=14 w=14 oc=64 kh=3 kw=3 pad=1 stride=2 layout=nhwc dtype=f16",
    "--expr Y[i]=erf(X[i]) i=100003 dtype=bf16",
]
INT8_TASKS = [
    "matmul m=72 n=40 k=133 dtype=i8",
    "dense m=48 n=64 k=128 dtype=u8 wtype=i8 x_zero=100 y_zero=128 scale=channel bias=1 act=relu",
    "conv2d ic=16 h=14 w=14 oc=32 kh=3 kw=3 pad=1 layout=nhwc dtype=u8 wtype=i8 x_zero=7 scale=0.0005 bias=1",
]
CONVOLUTION = "conv2d n=2 ic=16 h=14 w=12 oc=32 kh=3 kw=3 pad=1"
VENDOR_TASKS = {
    "cuBLAS": [
        *(f"matmul m=48 n=40 k=72 batch=2 dtype={dtype}" for dtype in ("f32", "f64", "f16", "bf16")),
        "dense m=48 n=40 k=72",
    ],
    "cuDNN": [CONVOLUTION, f"{CONVOLUTION} layout=nhwc", f"{CONVOLUTION} layout=nhwc dtype=f16"],
}
PYTORCH_STEPS = 5


def answers(gpu, *, task):
    study, _ = gpu.tune(*task, "--strategy", "random", "--trials", gpu.options.trials)
    return f"{study['ok']} of {study['trials']} ran and were right"


def vendor(gpu, *, name, task):
    """A study has a vendor's line only if that library ran and passed the check."""
    require(name in gpu.device["vendors"], f"{name} is not installed")
    study, _ = gpu.tune(*task.split(), "--trials", 1)
    require((study["vendor"] or {}).get("name") == name, f"{name} failed, or gave a wrong answer")
    return f"right, in {study['vendor']['time_s'] * 1e6:.1f} us"


def copies(gpu):
    sweep = gpu.ridgeline("bandwidth", "--device", gpu.options.device, "--pattern", "transfer")
    statuses = {cell["status"] for cell in sweep["cells"]}
    require(statuses == {"ok"}, f"the cells' statuses are {sorted(statuses)}")
    return f"at best {sweep['best']['gib_s']:.1f} GiB/s"


def unit_test(gpu, *, script, name, **environment):
    """Runs tests that CI runs on a stand-in. One that skips has proved nothing."""
    command = [sys.executable, "-B", HERE.parent / "cli" / script, "--verbose", name]
    _, log = gpu.run(*command, RIDGELINE_REAL_GPU="1", RIDGELINE_TEST_PYTHON=sys.executable, **environment)
    require("skipped" not in log, log.strip())
    return next(line for line in log.splitlines() if line.startswith("Ran "))


def export(gpu, *, dtype, knobs):
    study, _ = gpu.tune("matmul", "m=80", "n=48", "k=96", f"dtype={dtype}", *knobs, "--trials", 1)
    folder = gpu.scratch / f"export-{dtype}"
    gpu.ridgeline("export", study["study"], "--format", gpu.kind, "-o", folder, "--name", "gemm")
    if gpu.kind == "cuda":
        build = ["nvcc", f"-arch={gpu.device['isa']}", "-Xcompiler=-fPIC", folder / "gemm.cu"]
    else:
        build = ["cc", "-fPIC", folder / "gemm.c", "-lOpenCL"]
    gpu.run(*build, "-shared", "-o", folder / "libgemm.so")
    error = float(
        gpu.run(sys.executable, HERE / "call_export.py", folder / "libgemm.so", dtype, 80, 48, 96)[0]
    )
    return require(
        error < {"f32": 1e-5, "f16": 1e-3}[dtype], f"its relative error against NumPy is {error:.1e}"
    )


def sensors(gpu):
    _, trials = gpu.tune("matmul", "m=256", "n=256", "k=256", "--trials", 1)
    metrics = trials[0]["metrics"]
    return require(
        5 < metrics.get("power_w", 0) < 2000 and metrics.get("sm_clock_mhz", 0) > 100, json.dumps(metrics)
    )


def energy(gpu):
    """Both kernels are bound by memory, so twice the bytes take about twice the energy."""
    joules = []
    for size in (2**26, 2**27):
        _, trials = gpu.tune("--expr", "Y[i]=2*X[i]", f"i={size}", "--trials", 1, "--objective", "energy")
        metrics = trials[0]["metrics"]
        require(5 < metrics["power_w"] < 2000, json.dumps(metrics))
        joules.append(metrics["energy_j"])
    return require(
        1.6 < joules[1] / joules[0] < 2.4, f"{joules[0]:.3g} J, and {joules[1]:.3g} J for twice the work"
    )


def record(gpu, name, *command):
    """Gives a function from a report's name to its rows by name."""
    trace = gpu.out / name
    gpu.run(PROGRAM, "profile", "-o", trace, "--", *command)
    warnings = gpu.ridgeline("stats", trace)["warnings"]
    require(not warnings, f"the trace has warnings: {warnings}")
    return lambda report: {
        row["name"]: row for row in gpu.ridgeline("stats", trace, "--report", report, "--short")["rows"]
    }


def profile(gpu):
    """The program is Ridgeline itself, whose runner launches kernels and copies."""
    tune = ["tune", EXAMPLES / "stencil.cu", "--device", gpu.options.device, "--trials", 3]
    rows = record(gpu, "ridgeline.trace", PROGRAM, *tune)
    wanted = {"kernels": "stencil", "api": "cuLaunchKernel", "memory": "[CUDA memcpy Host-to-Device]"}
    counts = {name: rows(report).get(name, {}).get("count", 0) for report, name in wanted.items()}
    return require(all(counts.values()), json.dumps(counts))


def counters(gpu):
    """The vector is far larger than any L2, so nearly all of it comes from DRAM."""
    study, _ = gpu.tune("--expr", "Y[i]=2*X[i]", f"i={2**27}", "--trials", 1)
    metrics = gpu.ridgeline("rerun", study["study"], "--counters")["metrics"]
    share = metrics.get("dram_read_bytes", 0) / 2**29
    return require(0.7 < share < 1.5 and 0 < metrics.get("achieved_occupancy", 0) <= 1, json.dumps(metrics))


def pytorch(gpu):
    command = [sys.executable, HERE / "torch_program.py", gpu.options.device, PYTORCH_STEPS]
    ranges = record(gpu, "pytorch.trace", *command)("nvtx-gpu")
    found = {name: ranges.get(name, {}).get("gpu_ops", 0) for name in ("upload", "relu", "graph", "product")}
    # cuBLAS may take several kernels for one product.
    is_whole = [found[name] for name in ("upload", "relu", "graph")] == [n * PYTORCH_STEPS for n in (1, 1, 2)]
    return require(
        is_whole and found["product"] >= PYTORCH_STEPS, f"GPU work in {PYTORCH_STEPS} steps: {found}"
    )


def matmul_speed(gpu):
    best = gpu.tune("matmul", "m=4096", "n=4096", "k=4096", "--time", gpu.options.time)[0]["best"]
    require(best["vendor_time_s"], f"{best['gflops']:.0f} GFLOPS, but cuBLAS did not run")
    ratio = best["vendor_time_s"] / best["time_s"]
    return require(
        ratio >= 0.9, f"{best['gflops']:.0f} GFLOPS, {ratio:.2f}× cuBLAS; target 0.9×; {best['config']}"
    )


def bandwidth(gpu):
    require(gpu.device["rated_gib_s"], "the GPU gives no rating")
    gib_s = gpu.ridgeline("bandwidth", "--device", gpu.options.device)["best"]["gib_s"]
    share = gib_s / gpu.device["rated_gib_s"]
    return require(share >= 0.9, f"{gib_s:.0f} GiB/s, {share:.0%} of the rating; target 90%")


def answers_to(tasks):
    return {task: partial(answers, task=task.split()) for task in tasks}


def answers_part(kind):
    example = "stencil.cu" if kind == "cuda" else "reduction.cl"
    return {**answers_to(FLOAT_TASKS), example: partial(answers, task=[EXAMPLES / example]), "copies": copies}


def faults_part(kind):
    name = "Cuda" if kind == "cuda" else "OpenCl"
    return {"crashes, hangs and stray writes": partial(unit_test, script="faults_test.py", name=name)}


def exports_part(kind):
    knobs = ["--only", "method=tensor_cores"] if kind == "cuda" else []
    return {"f32": partial(export, dtype="f32", knobs=[]), "f16": partial(export, dtype="f16", knobs=knobs)}


def networks_part(kind):
    name = "OnAGpu.test_cuda_and_its_vendors" if kind == "cuda" else "OnAGpu.test_opencl"
    # An export finds cuDNN only on the loader's path, and it is often installed only as a Python package.
    packages = [str(folder) for entry in sys.path for folder in Path(entry).glob("nvidia/*/lib")]
    path = ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *packages]))
    return {
        "tune, run and export": partial(unit_test, script="network_test.py", name=name, LD_LIBRARY_PATH=path)
    }


def for_cuda(checks):
    return lambda kind: checks if kind == "cuda" else {}


# Each gives its checks by name, for a kind of device.
PARTS = {
    "answers": answers_part,
    "int8": lambda _: answers_to(INT8_TASKS),
    "vendors": for_cuda(
        {
            f"{name} {task}": partial(vendor, name=name, task=task)
            for name, tasks in VENDOR_TASKS.items()
            for task in tasks
        }
    ),
    "exports": exports_part,
    "networks": networks_part,
    "sensors": for_cuda({"clocks and power": sensors, "energy": energy}),
    "profile": for_cuda({"CUPTI": profile, "hardware counters": counters}),
    "pytorch": for_cuda({"a profile of PyTorch": pytorch}),
    "speed": for_cuda({"f32 matmul 4096³": matmul_speed, "best bandwidth cell": bandwidth}),
    # Last, since a hung kernel may leave the GPU in a bad state.
    "faults": faults_part,
}
