"""The groups that time exported kernels: against a longer study, their own figure, and no guard."""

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


def matmul_task(m, n, k):
    return f"matmul m={m} n={n} k={k}"


def in_turn(run, task, threads, kernels, peers, time_s=None, script="in_turn.py"):
    """`peers` is True for all of them, False for none, or the name of one that is called from C."""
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


def on_threads(count):
    return "1 thread" if count == 1 else f"{count} threads"


def name_of(task, threads):
    return f"{task.replace(' ', '_').replace('=', '')}_t{threads}"


def guards(run):
    """One config, exported with its guard and without."""
    layers = [
        f"conv2d ic={c} h={3584 // c} w={3584 // c} oc={c} kh=3 kw=3 pad=1 const=W" for c in (64, 128, 256)
    ]
    tasks = [(task, "winograd4") for task in layers] + [
        (matmul_task(n, n, n), "strassen1") for n in (1024, 2048)
    ]
    for task, algorithm in run.some(tasks):
        row = {"Task": f"`{task}`", "Algorithm": f"`{algorithm}`"}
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
            row[on_threads(threads)] = f"{speed_up(timed, 'bare', 'guarded') - 1:+.1%}"
        run.row("guards", row)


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
        run.figure(
            f"512³ on {on_threads(threads)}: the worst of {len(seeds)} studies of 3 s, "
            f"as a share of the {run.tuning_s:g} s result",
            f"{share:.0%}",
            "90%",
            share >= 0.9,
        )


def report(run):
    """A shared machine changes its ways within a minute, so here the tuner and the export take turns."""
    errors = []
    for threads in run.thread_counts:
        for task in (matmul_task(512, 512, 512), matmul_task(32, 1024, 32), CONV)[: 1 if run.quick else None]:
            name = name_of(task, threads)
            study = run.tune(name, task, threads, run.tuning_s)
            turns = [
                run.saved(f"{name}_turn_{turn}", partial(report_error, run, task, threads, study))
                for turn in range(1 if run.quick else 9)
            ]
            errors.append(statistics.median(turns))
            run.row("report", {"Task": f"`{task}`", "Threads": threads, "Error": f"{errors[-1]:+.1%}"})
    run.target("5%", max(map(abs, errors)) <= 0.05)


def report_error(run, task, threads, study):
    config = ",".join(f"{knob}={value}" for knob, value in study["best"]["config"].items())
    words = ["--threads", threads, "--config", config, "--db", run.empty_library("turn")]
    again = ridgeline("tune", *task.split(), *words)
    timed = in_turn(run, task, threads, {"ours": study["library"]}, peers=again["vendor"]["name"], time_s=0.5)
    return error_of(again, timed)
