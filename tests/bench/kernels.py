"""The groups that time exported kernels: against their peers, a longer study, and their own figure."""

import json
import os
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from product import ridgeline

SHAPES = [(n, n, n) for n in (128, 256, 512, 1024, 2048)] + [
    (1024, 32, 1024),
    (32, 1024, 32),
    (1021, 509, 257),
]
CONV = "conv2d ic=512 h=7 w=7 oc=512 kh=3 kw=3 pad=1 const=W"
# Nothing can be much faster than a kernel at this share of the peak.
AT_PEAK = 0.92


def matmul_task(m, n, k):
    return f"matmul m={m} n={n} k={k}"


def verdict(met):
    return "met" if met else "MISSED"


def in_turn(run, task, threads, kernels, peers, time_s=None, script="in_turn.py"):
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    environment |= dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "TVM_NUM_THREADS"), str(threads)
    )
    # Idle OpenBLAS threads then spin for a few milliseconds rather than a tenth of a second.
    environment["OPENBLAS_THREAD_TIMEOUT"] = "23"
    order = {
        "task": task,
        "threads": threads,
        "kernels": kernels,
        "peers": peers,
        "time_s": time_s or run.timing_s,
    }
    command = [sys.executable, Path(__file__).with_name(script), json.dumps(order)]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def speed_up(timed, side, over):
    """The median, over the rounds, of how much faster one side was than another."""
    return statistics.median(
        b / a for a, b in zip(timed["times_s"][side], timed["times_s"][over], strict=True)
    )


def error_of(study, timed):
    """The vendor library is the control: it was timed in the study, and again beside the export."""
    reported = study["best"]["vendor_time_s"] / study["best"]["time_s"]
    return speed_up(timed, "ours", study["vendor"]["name"]) / reported - 1


def name_of(task, threads):
    return f"{task.replace(' ', '_').replace('=', '')}_t{threads}"


def against_peers(run, task, threads):
    name = name_of(task, threads)
    study = run.tune(name, task, threads, run.tuning_s)
    timed = run.saved(name, lambda: in_turn(run, task, threads, {"ours": study["library"]}, peers=True))
    gigaflop = study["best"]["gflops"] * study["best"]["time_s"]
    ratios = {peer: speed_up(timed, "ours", peer) for peer in timed["times_s"] if peer != "ours"}
    peer = min(ratios, key=ratios.get)
    own = [gigaflop / time_s for time_s in timed["times_s"]["ours"]]
    return {
        "gflops": statistics.median(own),
        "peak_share": statistics.median(a / b for a, b in zip(own, timed["peak_gflops"], strict=True)),
        "peer": peer,
        "ratio": ratios[peer],
        "ratios": ratios,
        "trials": study["trials"],
        "versions": timed["versions"],
        "report_error": error_of(study, timed) if study["vendor"] else None,
    }


def print_rows(run, tasks, threads):
    print(f"\n| {threads} thread(s) | GFLOPS | Of peak | Fastest peer | Speed-up | Trials | Report error |")
    print("|---|--:|--:|---|--:|--:|--:|")
    rows = []
    for label, task in tasks.items():
        row = against_peers(run, task, threads)
        error = "" if row["report_error"] is None else f"{row['report_error']:+.1%}"
        print(
            f"| {label} | {row['gflops']:.0f} | {row['peak_share']:.0%} | {row['peer']} | "
            f"{row['ratio']:.2f}× | {row['trials']} | {error} |"
        )
        rows.append(row)
    errors = [abs(row["report_error"]) for row in rows if row["report_error"] is not None]
    if errors:
        print(
            f"\nReported time against the export: median error {statistics.median(errors):.1%}, "
            f"largest {max(errors):.1%}; target 5%: {verdict(max(errors) <= 0.05)}"
        )
    return rows


def matmul(run):
    for threads in run.thread_counts:
        shapes = run.some(SHAPES[:5] if run.quick else SHAPES)
        rows = print_rows(run, {"×".join(map(str, shape)): matmul_task(*shape) for shape in shapes}, threads)
        ratios = [row["ratio"] for row in rows]
        open_ratios = [row["ratio"] for row in rows if row["peak_share"] < AT_PEAK] or ratios
        mean, open_mean = statistics.geometric_mean(ratios), statistics.geometric_mean(open_ratios)
        print(
            f"Geometric mean {mean:.3f}×, "
            f"and {open_mean:.3f}× over the {len(open_ratios)} shapes under {AT_PEAK:.0%} of the peak; "
            f"target 1.10×: {verdict(max(mean, open_mean) >= 1.10)}"
        )
        print(f"Lowest {min(ratios):.3f}×; target 0.95×: {verdict(min(ratios) >= 0.95)}")
    print(f"Peers: {rows[0]['versions']}")


def conv(run):
    for threads in run.thread_counts:
        (row,) = print_rows(run, {"conv2d 7×7 512→512 3×3": CONV}, threads)
        each = ", ".join(f"{ratio:.2f}× {peer}" for peer, ratio in row["ratios"].items())
        print(f"{each}; target 1.0×: {verdict(row['ratio'] >= 1)}")


def guards(run):
    """One config, exported with its guard and without."""
    layers = [
        f"conv2d ic={c} h={3584 // c} w={3584 // c} oc={c} kh=3 kw=3 pad=1 const=W" for c in (64, 128, 256)
    ]
    tasks = [(task, "winograd4") for task in layers] + [
        (matmul_task(n, n, n), "strassen1") for n in (1024, 2048)
    ]
    print("| Task | Algorithm | Threads | The guard adds |\n|---|---|--:|--:|")
    for task, algorithm in run.some(tasks):
        for threads in run.thread_counts:
            name = "guard_" + name_of(task, threads)
            study = run.tune(name, f"{task} --only algorithm={algorithm}", threads, run.tuning_s / 6)
            bare = run.export(f"{name}_fast", run.folder / f"{name}.db", study["study"], "--accuracy", "fast")
            timed = run.saved(
                name,
                partial(
                    in_turn, run, task, threads, {"guarded": study["library"], "bare": bare}, peers=False
                ),
            )
            print(f"| {task} | {algorithm} | {threads} | {speed_up(timed, 'bare', 'guarded') - 1:.1%} |")


def start(run):
    task = matmul_task(512, 512, 512)
    for threads in run.thread_counts:
        name = name_of(task, threads)
        seeds = (2,) if run.quick else (2, 3, 4)
        short = {f"seed {seed}": run.tune(f"{name}_3s_{seed}", task, threads, 3, seed) for seed in seeds}
        kernels = {side: study["library"] for side, study in short.items()}
        kernels["long"] = run.tune(name, task, threads, run.tuning_s)["library"]
        timed = run.saved(
            f"{name}_3s",
            lambda threads=threads, kernels=kernels: in_turn(run, task, threads, kernels, peers=False),
        )
        share = min(speed_up(timed, side, "long") for side in short)
        wall_s = max(study["wall_s"] for study in short.values())
        print(
            f"512³, {threads} thread(s): the worst of {len(seeds)} studies of 3 s "
            f"(longest {wall_s:.2f} s) has {share:.1%} "
            f"of the {run.tuning_s} s result; target 90%: {verdict(share >= 0.9)}"
        )


def report(run):
    """A shared machine changes its ways within a minute, so here the tuner and the export take turns."""
    errors = []
    print("| Task | Threads | Report error, taking turns |\n|---|--:|--:|")
    for threads in run.thread_counts:
        for task in (matmul_task(512, 512, 512), matmul_task(32, 1024, 32), CONV)[: 1 if run.quick else None]:
            name = name_of(task, threads)
            study = run.tune(name, task, threads, run.tuning_s)
            turns = [
                run.saved(f"{name}_turn_{turn}", partial(report_error, run, task, threads, study))
                for turn in range(1 if run.quick else 9)
            ]
            errors.append(statistics.median(turns))
            print(f"| {task} | {threads} | {errors[-1]:+.1%} |")
    print(f"Target 5%: {verdict(max(map(abs, errors)) <= 0.05)}")


def report_error(run, task, threads, study):
    config = ",".join(f"{knob}={value}" for knob, value in study["best"]["config"].items())
    words = ["--threads", threads, "--config", config, "--db", run.empty_library("turn")]
    again = ridgeline("tune", *task.split(), *words)
    timed = in_turn(run, task, threads, {"ours": study["library"]}, peers=True, time_s=0.5)
    return error_of(again, timed)
