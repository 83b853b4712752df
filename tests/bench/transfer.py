"""The groups that measure what a study gains from the library: from another GPU, and from other shapes."""

import shutil
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from kernels import in_turn, matmul_task, name_of, speed_up
from product import ridgeline
from search import cold_comparison, recorded_spaces, seed_count

KNOWN_TASKS = [
    matmul_task(256, 256, 256),
    matmul_task(640, 640, 640),
    matmul_task(64, 2048, 512),
    "conv2d ic=256 h=14 w=14 oc=256 kh=3 kw=3 pad=1 const=W",
    "conv2d ic=64 h=56 w=56 oc=64 kh=3 kw=3 pad=1 const=W",
]
NEW_TASKS = [
    matmul_task(384, 768, 512),
    matmul_task(200, 1000, 96),
    "conv2d ic=128 h=28 w=28 oc=128 kh=3 kw=3 pad=1 const=W",
    "conv2d ic=96 h=20 w=20 oc=192 kh=5 kw=5 pad=2 const=W",
]


def best_time_s(trials):
    return min((trial["time_s"] for trial in trials if trial["status"] == "ok"), default=float("inf"))


def taught_by(run, source, targets, seed):
    """Replays each target after one study of the source. Gives their best times after 20 and 200 trials."""
    teacher = run.empty_library(f"teacher_{source.name}_{seed}")
    ridgeline("tune", source, "--trials", 200, "--seed", 1000 + seed, "--db", teacher)
    times_s = {}
    for target in targets:
        library = shutil.copy(teacher, run.empty_library(f"pupil_{source.name}_{seed}"))
        study = ridgeline("tune", target, "--trials", 200, "--seed", seed, "--db", library)
        trials = ridgeline("trials", study["study"], "--db", library)
        times_s[target.name] = [best_time_s(trials[:20]), best_time_s(trials)]
        library.unlink()
    teacher.unlink()
    return times_s


def other_gpu(run):
    files = recorded_spaces()
    if not files:
        return
    cold = cold_comparison(run, files)
    knobs = {file: [knob["name"] for knob in ridgeline("space", file)["knobs"]] for file in files}
    runs = []
    with ThreadPoolExecutor(run.cores) as pool:
        for source in files:
            targets = [
                file for file in files if file != source and sorted(knobs[file]) == sorted(knobs[source])
            ]
            lesson, seeds = partial(taught_by, run, source, targets), range(1, seed_count(run) + 1)
            runs += run.saved(
                f"taught_by_{source.name}", lambda f=lesson, seeds=seeds: list(pool.map(f, seeds))
            )

    rows = {}
    for file, space, curve in zip(files, cold["spaces"], cold["strategies"][0]["by_space"], strict=True):
        if found := [times_s[file.name] for times_s in runs if file.name in times_s]:
            early, late = (statistics.mean(space["optimum_s"] / each[i] for each in found) for i in (0, 1))
            rows[space["name"]] = curve["mean"][19], early, curve["mean"][49], late, curve["mean"][199]
    rows["Mean"] = means = [statistics.mean(column) for column in zip(*rows.values(), strict=True)]
    columns = "Cold, 20 trials", "After another GPU, 20", "Cold, 50", "After another GPU, 200", "Cold, 200"
    for name, row in rows.items():
        cells = {column: f"{share:.3f}" for column, share in zip(columns, row, strict=True)}
        run.row("other-gpu", {"Space": name} | cells)
    run.target("the cold 50-trial result within 20 trials", means[1] >= means[2])
    run.target("no worse at 200", means[3] >= means[4])


def trials_to_near_best(run, name, task, best, teacher, seed):
    """The first trial that, timed in turn with `best`, has 95% of its speed. Else one over the budget."""
    budget = 20 if run.quick else 120
    library = run.empty_library(name)
    if teacher:
        shutil.copy(teacher, library)
    study = ridgeline(
        "tune", *task.split(), "--threads", 1, "--trials", budget, "--seed", seed, "--db", library
    )["study"]
    trials = ridgeline("trials", study, "--db", library)
    records = [i + 1 for i in range(len(trials)) if best_time_s(trials[: i + 1]) < best_time_s(trials[:i])]
    kernels = {
        str(number): run.export(f"{name}_{number}", library, study, "--trial", number) for number in records
    }
    timed = in_turn(run, task, 1, {**kernels, "best": best}, peers=False, time_s=1)
    return next((number for number in records if speed_up(timed, str(number), "best") >= 0.95), budget + 1)


def other_shapes(run):
    def teach():
        library = run.empty_library("teacher")
        for task in KNOWN_TASKS:
            ridgeline(
                "tune",
                *task.split(),
                "--threads",
                1,
                "--time",
                run.tuning_s / 3,
                "--seed",
                1,
                "--db",
                library,
            )
        return str(library)

    teacher = run.saved("teacher", teach)
    totals = {"cold": 0, "taught": 0}
    for task in run.some(NEW_TASKS):
        best = run.tune(name_of(task, 1), task, 1, run.tuning_s)["library"]
        cells = {"New task": f"`{task}`"}
        for side in totals:
            counts = []
            for seed in (2,) if run.quick else (2, 3, 4):
                name = f"{name_of(task, 1)}_{side}_{seed}"
                given = teacher if side == "taught" else None
                counts.append(
                    run.saved(name, partial(trials_to_near_best, run, name, task, best, given, seed))
                )
            totals[side] += sum(counts)
            cells["After five others" if side == "taught" else "Cold"] = ", ".join(map(str, counts))
        run.row("other-shapes", cells)
    run.row("other-shapes", dict(zip(cells, ("In all", *totals.values()), strict=True)))
    run.target("a third of the cold trials", totals["taught"] <= totals["cold"] / 3)
