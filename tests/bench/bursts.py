"""The group that tunes while other work comes in bursts on every core, as from a compiler or a browser."""

import multiprocessing
import os
import random
import statistics
import time
from contextlib import contextmanager, nullcontext

from kernels import CONV, in_turn, matmul_task, name_of, speed_up


def work_in_bursts(seed, start_s):
    """All processes have one seed and start, so all cores are busy at the same moments: half of the time."""
    lengths = random.Random(seed)
    data = bytes(8 << 20)
    while True:
        time.sleep(max(0, start_s - time.monotonic()))
        end_s = start_s + lengths.uniform(0.05, 1)
        while time.monotonic() < end_s:
            bytearray(data)
        start_s = end_s + lengths.uniform(0.05, 1)


@contextmanager
def other_work(seed):
    processes = [
        multiprocessing.Process(target=work_in_bursts, args=(seed, time.monotonic()), daemon=True)
        for _ in os.sched_getaffinity(0)
    ]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()


def compare(run, task, threads, seed):
    """Against a quiet study: the error of a disturbed one's time, how much slower its winner is, and as a
    control, the error of a second quiet study's time."""
    name = f"{name_of(task, threads)}_{seed}"
    studies = {}
    for side, machine in (("control", nullcontext()), ("quiet", nullcontext()), ("bursts", other_work(seed))):
        with machine:
            studies[side] = run.tune(f"{side}_{name}", task, threads, 2 if run.quick else 15, seed)
    kernels = {side: studies[side]["library"] for side in ("quiet", "bursts")}
    timed = run.saved(f"bursts_{name}", lambda: in_turn(run, task, threads, kernels, peers=False, time_s=2))
    errors = {
        side: study["best"]["time_s"] / studies["quiet"]["best"]["time_s"] - 1
        for side, study in studies.items()
    }
    return errors["bursts"], speed_up(timed, "quiet", "bursts") - 1, errors["control"]


def bursts(run):
    errors, losses = [], []
    for task in run.some([matmul_task(256, 256, 256), CONV, matmul_task(1024, 1024, 1024)]):
        for threads in run.thread_counts:
            rows = [compare(run, task, threads, seed) for seed in run.some([1, 2, 3])]
            times, winners, controls = (
                ", ".join(f"{x:+.1%}" for x in column) for column in zip(*rows, strict=True)
            )
            run.row(
                "bursts",
                {
                    "Task": f"`{task}`",
                    "Threads": threads,
                    "Reported time, against the quiet study's": times,
                    "A second quiet study's": controls,
                    "The winner is slower by": winners,
                },
            )
            errors += [abs(error) for error, _, _ in rows]
            losses += [loss for _, loss, _ in rows]
    for what, values, target in (("Time", errors, 0.1), ("Winner", losses, 0.03)):
        measured = f"median {statistics.median(values):.1%}, largest {max(values):.1%}"
        run.figure(what, measured, f"{target:.0%}", max(values) <= target)
