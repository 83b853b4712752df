"""The group that sets one export for a range of sizes against studies of sizes that it did not tune."""

import statistics
from functools import partial
from typing import Any

from kernels import in_turn, name_of, speed_up

LOW, HIGH = 1, 512
TASKS = ["dense m={} n=768 k=768 const=W", "layernorm m={} n=4096"]
SIZE_COUNT = 20


def untuned_sizes(tuned: set[int]) -> list[int]:
    """Evenly spaced on a logarithmic scale. A size that is tuned or taken gives way to the next."""
    sizes: list[int] = []
    for i in range(SIZE_COUNT):
        size = round(LOW * (HIGH / LOW) ** ((i + 0.5) / SIZE_COUNT))
        while size in tuned or size in sizes:
            size += 1
        sizes.append(size)
    return sizes


def share_of_single(run: Any, task: str, threads: int, library: str) -> float:
    """The speed of the range's export, over that of the export from a study of this task alone."""
    name = "range_at_" + name_of(task, threads)
    kernels = {"range": library, "single": run.tune(name, task, threads, run.tuning_s / 4)["library"]}
    timed = run.saved(
        name, partial(in_turn, run, task, threads, kernels, False, run.timing_s / 6, "range_in_turn.py")
    )
    return float(speed_up(timed, "range", "single"))


def ranges(run: Any) -> None:
    for pattern in run.some(TASKS):
        for threads in run.thread_counts:
            task = pattern.format(f"{LOW}..{HIGH}")
            study = run.tune("range_" + name_of(task, threads), task, threads, run.tuning_s)
            sizes = run.some(untuned_sizes({sizes["m"] for sizes in study["tuned_sizes"]}), 2)
            shares = {m: share_of_single(run, pattern.format(m), threads, study["library"]) for m in sizes}
            mean, worst = (statistics.geometric_mean(shares.values()), min(shares, key=shares.__getitem__))
            row = {
                "Task": f"`{task}`",
                "Threads": threads,
                "Tuning": f"{study['wall_s']:.0f} s, {len(study['tuned_sizes'])} sizes",
                "Kernels": len(study["kernels"]),
                "Mean": f"{mean:.2f}×",
                "Lowest": f"{shares[worst]:.2f}× at m={worst}",
                "The study's own lowest": f"{1 - study['worst_loss']:.2f}×",
            }
            run.row("ranges", row)
            print("  " + ", ".join(f"m={m} {share:.2f}×" for m, share in shares.items()))
            run.target("0.95× for the mean", mean >= 0.95)
            run.target("0.85× for the lowest", shares[worst] >= 0.85)
