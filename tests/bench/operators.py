"""A group for each family of operators: exported kernels against the fastest peer, with its targets."""

import json
import os
import re
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from kernels import SHAPES, in_turn, matmul_task, name_of, on_threads, speed_up
from product import ridgeline
from search import SPACES

CONTRACTIONS = SPACES.parents[1] / "contractions.tsv"
# Nothing can be much faster than a kernel at this share of the peak.
AT_PEAK = 0.92
# Input channels, input side, output channels, window and stride. Strides are on the 3×3 layers, as in v1.5.
RESNET_50 = [
    (3, 224, 64, 7, 2),
    (64, 56, 64, 1, 1),
    (64, 56, 64, 3, 1),
    (64, 56, 256, 1, 1),
    (256, 56, 64, 1, 1),
] + [
    layer
    for c, side in ((128, 56), (256, 28), (512, 14))
    for layer in (
        (2 * c, side, c, 1, 1),
        (c, side, c, 3, 2),
        (c, side // 2, 4 * c, 1, 1),
        (2 * c, side, 4 * c, 1, 2),
        (4 * c, side // 2, c, 1, 1),
        (c, side // 2, c, 3, 1),
    )
]
# MobileNet v1's distinct blocks: input channels, input side, the depthwise stride, and output channels.
MOBILENET = [
    (32, 112, 1, 64),
    (64, 112, 2, 128),
    (128, 56, 1, 128),
    (128, 56, 2, 256),
    (256, 28, 1, 256),
    (256, 28, 2, 512),
    (512, 14, 1, 512),
    (512, 14, 2, 1024),
    (1024, 7, 1, 1024),
]


def conv(ic, side, oc, taps, stride=1, more=""):
    window = f"kh={taps} kw={taps} stride={stride}" + ("" if "pad=" in more else f" pad={taps // 2}")
    return f"conv2d ic={ic} h={side} w={side} oc={oc} {window} const=W {more}".strip()


def budget_s(run, name, task):
    """A task under a GFLOP and half a millisecond gets a quarter of the tuning time."""
    if run.quick:
        return run.tuning_s
    best = run.saved(
        re.sub(r"_t\d+$", ".work", name),
        lambda: ridgeline("tune", *task.split(), "--trials", 1, "--db", run.empty_library("work"))["best"],
    )
    is_large = best["gflops"] * best["time_s"] >= 1 or best["time_s"] >= 0.5e-3
    return run.tuning_s if is_large else run.tuning_s / 4


def tuned(run, task, threads):
    """The name of the task's rows, and its study."""
    name = "any_" + name_of(re.sub(r"--expr \S+", "expr", task), threads).replace("->", "_to_")
    return name, run.tune(name, task, threads, budget_s(run, name, task))


def measure(run, task, threads):
    """Adds the task's row. Gives the speed-up, whether it is at the peak, and the peers."""
    name, study = tuned(run, task, threads)
    timed = run.saved(
        name,
        partial(
            in_turn, run, task, threads, {"ours": study["library"]}, True, run.timing_s / 3, "any_in_turn.py"
        ),
    )
    ratios = {peer: speed_up(timed, "ours", peer) for peer in timed["times_s"] if peer != "ours"}
    peer = min(ratios, key=ratios.get)
    time_s = statistics.median(timed["times_s"]["ours"])
    gflops = study["best"]["gflops"] * study["best"]["time_s"] / time_s
    share = statistics.median(
        gflops * time_s / each_s / peak
        for each_s, peak in zip(timed["times_s"]["ours"], timed["peak_gflops"], strict=True)
    )
    row = {
        "Task": "`" + re.sub(r"--expr \S+", "--expr …", task) + "`",
        "Threads": threads,
        "µs": f"{time_s * 1e6:,.0f}",
        "GFLOPS": f"{gflops:,.0f}",
        "Of the f32 peak": f"{share:.0%}",
        "Algorithm": study["best"]["config"].get("algorithm", ""),
        "Fastest peer": peer,
        "Speed-up": f"{ratios[peer]:.2f}×",
    }
    run.row(run.group, row)
    # These are not bound by the f32 peak: they do less work, or work on bytes.
    can_pass_peak = (
        row["Algorithm"].startswith(("winograd", "strassen", "factored", "dots", "quantised"))
        or "causal=1" in task
    )
    return ratios[peer], share >= AT_PEAK and not can_pass_peak, timed["versions"]


def table(run, title, tasks, mean_target, floor, threads=1, listed_in="kernels"):
    rows = [measure(run, task, threads) for task in run.some(tasks)]
    ratios = [ratio for ratio, _, _ in rows]
    with_room = [ratio for ratio, is_at_peak, _ in rows if not is_at_peak] or ratios
    mean, mean_with_room = statistics.geometric_mean(ratios), statistics.geometric_mean(with_room)
    title += "" if threads == 1 else f", {on_threads(threads)}"
    summary = {
        "Tasks": title,
        "Group": f"`{run.group}`",
        "Count": len(ratios),
        "Mean": f"{mean:.2f}×",
        "At the peak": sum(is_at_peak for _, is_at_peak, _ in rows),
        "Mean of the others": "" if all(row[1] for row in rows) else f"{mean_with_room:.2f}×",
        "Lowest": f"{min(ratios):.2f}×",
        "Losses": sum(ratio < 0.995 for ratio in ratios),
    }
    run.row(listed_in, summary)
    if listed_in == "kernels":
        run.mean_speed_ups[title] = mean
    run.tables["peers"] = [{"The peers' versions": rows[0][2]}]
    run.target(f"{mean_target}× for the mean", max(mean, mean_with_room) >= mean_target)
    run.target(f"{floor}× for the lowest", min(ratios) >= floor)


def matmul(run):
    """A part of `products`."""
    for threads in run.thread_counts:
        table(run, "Matmul", [matmul_task(*shape) for shape in SHAPES], 1.1, 0.95, threads)


def one_conv(run):
    """A part of `resnet`."""
    for threads in run.thread_counts:
        table(run, "Conv2d 7×7", [conv(512, 7, 512, 3)], 1.0, 1.0, threads)


def products(run):
    tasks = [matmul_task(*shape) for shape in [*SHAPES, (4096, 4096, 4096)]]
    for threads in run.thread_counts:
        table(run, "Matmul", [*tasks, matmul_task(128, 128, 64) + " batch=12"], 1.15, 0.97, threads)


def resnet(run):
    others = [conv(256, 28, 256, 3, more="pad=2 dilation=2"), conv(256, 28, 256, 3, more="groups=32")]
    for threads in run.thread_counts:
        table(run, "Conv2d of ResNet-50", [conv(*layer) for layer in RESNET_50] + others, 1.2, 0.9, threads)


def depthwise(run):
    layers = [conv(c, side, c, 3, stride, f"groups={c}") for c, side, stride, _ in MOBILENET]
    large = [conv(64, 1024, 64, 3, 3, f"n=16 groups=64 pad=0 dtype={dtype}") for dtype in ("f16", "bf16")]
    table(run, "Depthwise conv, NCHW", layers + ([] if run.quick else large), 1.3, 1.0)
    table(run, "Depthwise conv, NHWC", [f"{layer} layout=nhwc" for layer in layers], 1.3, 1.0)


def conv3d(run):
    shapes = [(14, 1024, 512), (28, 512, 256), (56, 192, 128)]
    tasks = [f"conv3d ic={ic} d={s} h={s} w={s} oc={oc} kd=1 kh=1 kw=1 const=W" for s, ic, oc in shapes]
    table(run, "Conv3d, 1×1×1", tasks, 1.1, 0.95)


def mttkrp(run):
    shapes = [(1024, 1024, 8, 8), (32, 32, 32, 32), (256, 256, 16, 32)]
    table(run, "MTTKRP", ["mttkrp m={} n={} k={} l={}".format(*shape) for shape in shapes], 1.5, 1.0)


def contractions(run):
    if not CONTRACTIONS.exists():
        print(f"Skipped: there is no {CONTRACTIONS}")
        return
    rows = [line.split("\t") for line in CONTRACTIONS.read_text().splitlines() if "->" in line]
    tasks = [
        f"--einsum {pattern} " + " ".join(f"{index}={extent}" for index in sorted(set(pattern) - set(",->")))
        for pattern, extent, _ in rows
    ]
    table(run, "Tensor contractions", tasks, 1.4, 0.9)


def sparse(run):
    tasks = [
        f"bsr_dense m=128 n=3072 k=768 block={block} density={density} const=W"
        for block in ("16x1", "8x8", "32x32")
        for density in (0.05, 0.2)
    ]
    table(run, "Block-sparse matmul", tasks, 2, 1.0)


def quantised(run):
    keys = "dtype=u8 wtype=i8 x_zero=100 y_zero=128 scale=0.0005"
    layers = [(ic, side // stride, oc) for ic, side, stride, oc in MOBILENET]
    tasks = [conv(ic, side, oc, 1, more=f"layout=nhwc {keys}") for ic, side, oc in layers]
    tasks += [f"dense m={side * side} n={oc} k={ic} const=W {keys}" for ic, side, oc in layers]
    table(run, "Pointwise layers in u8", tasks, 1.0, 0.85)


def streaming(run):
    tasks = [f"outer m={side} n={side}" for side in (512, 1024, 2048)]
    tasks += [f"blur h=1024 w=1024 k={k}" for k in (3, 7)]
    table(run, "Outer product, blur and erf", [*tasks, "map n=1048576 fn=erf"], 1.2, 0.95)


def tune_in_tvm(run, name, task, time_s):
    library = str(run.folder / f"{name}_tvm.so")
    command = [sys.executable, Path(__file__).with_name("tvm_peer.py"), task, str(time_s), library]
    done = subprocess.run(
        command, env=os.environ | {"TVM_NUM_THREADS": "1"}, stdout=subprocess.PIPE, check=True
    )
    # Its log comes first.
    return json.loads(done.stdout.splitlines()[-1]) | {"library": library}


def tvm(run):
    """MetaSchedule gets ten times our wall time. The conv's weights are constant for neither side."""
    tasks = [
        matmul_task(512, 512, 512),
        "conv2d ic=64 h=56 w=56 oc=64 kh=3 kw=3 pad=1",
        "mttkrp m=256 n=256 k=16 l=32",
    ]
    for task in tasks[: 1 if run.quick else None]:
        name, ours = tuned(run, task, 1)
        theirs = run.saved(f"{name}.tvm", partial(tune_in_tvm, run, name, task, 10 * ours["wall_s"]))
        kernels = {"ours": ours["library"], "TVM": theirs["library"]}
        timed = run.saved(
            f"{name}.against_tvm", partial(in_turn, run, task, 1, kernels, True, script="any_in_turn.py")
        )
        ratio = speed_up(timed, "ours", "TVM")
        row = {"Task": f"`{task}`"}
        for tuner, side in (("Ridgeline", ours), (f"TVM {theirs['version']}", theirs)):
            row[f"Tuning in {tuner}"] = f"{side['wall_s']:.0f} s, {side['trials']} trials"
        run.row("tvm", row | {"Speed-up": f"{ratio:.2f}×"})
        run.target("1×", ratio >= 1)
