"""The groups that measure the tuner itself: its pace, its memory and its window."""

import contextlib
import json
import statistics
import subprocess
import time
from pathlib import Path

from kernels import in_turn, matmul_task, on_threads, speed_up
from product import BIN, ridgeline


def rate(run):
    for threads in run.thread_counts:
        study = run.tune(f"rate_t{threads}", matmul_task(256, 256, 256), threads, 3 if run.quick else 15)
        pace = study["trials"] / study["wall_s"]
        run.figure(f"Trials a second at 256³, on {on_threads(threads)}", f"{pace:.0f}", "30", pace >= 30)


def family(process_id):
    """The folders in /proc of a process and all below it."""
    folder = Path(f"/proc/{process_id}")
    yield folder
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for task in (folder / "task").iterdir():
            for child in (task / "children").read_text().split():
                yield from family(child)


def resident_bytes(folder):
    """Pages that processes share count once for each."""
    try:
        return int((folder / "statm").read_text().split()[1]) * 4096
    except (FileNotFoundError, ProcessLookupError):
        return 0


def early_and_late(values):
    """The medians of the second tenth and of the last."""
    tenth = len(values) // 10
    return statistics.median(values[tenth : 2 * tenth]), statistics.median(values[-tenth:])


def memory(run):
    trials = 300 if run.quick else 10000

    def measure():
        words = [*matmul_task(64, 64, 64).split(), "--trials", str(trials), "--seed", "1", "--json"]
        command = [BIN / "ridgeline", "tune", *words, "--db", run.empty_library("memory")]
        sizes = []
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                sizes.append(sum(map(resident_bytes, family(process.pid))))
                time.sleep(0.1)
            return {"trials": json.load(process.stdout)["trials"], "sizes": sizes}

    row = run.saved("memory", measure)
    sizes_mb = [size / 1e6 for size in row["sizes"]]
    early, late = early_and_late(sizes_mb)
    met = max(sizes_mb) <= 300 and late <= 1.1 * early
    run.figure(
        f"All processes together, over {row['trials']:,} trials of 64³",
        f"{early:.0f} MB early, {late:.0f} MB late, and {max(sizes_mb):.0f} MB at the highest",
        "300 MB and flat",
        met,
    )


def window_bench(*words):
    return json.loads(
        subprocess.run([BIN / "window_bench", *map(str, words)], stdout=subprocess.PIPE, check=True).stdout
    )


def window(run):
    row = run.saved("window", window_bench)
    startup_s = max(row["startup_s"], row["startup_100k_s"])
    measured = f"{row['startup_s']:.2f} s, or {row['startup_100k_s']:.2f} s with 100,000 trials"
    run.figure("From launch until drawn", measured, "1 s", startup_s <= 1)
    for what, time_ms in (
        ("A frame with 100,000 trials", row["frame_p95_ms_100k"]),
        ("Brushing 100,000 trials of 20 knobs", row["brush_p95_ms_100k"]),
    ):
        run.figure(f"{what}, 95th percentile", f"{time_ms:.0f} ms", "50 ms", time_ms <= 50)

    task, time_s = matmul_task(512, 512, 512), max(2, run.tuning_s / 4)
    pairs = range(1 if run.quick else 3)

    def tune_in_window(name):
        library = run.empty_library(name)
        return run.export(name, library, window_bench("tune", library, time_s, *task.split())["study"])

    kernels = {}
    for i in pairs:
        kernels[f"window {i}"] = run.saved(f"window_{i}", lambda i=i: tune_in_window(f"window_{i}"))
        kernels[f"terminal {i}"] = run.tune(f"terminal_{i}", task, run.cores, time_s, seed=i + 1)["library"]
    timed = run.saved("window_kernels", lambda: in_turn(run, task, run.cores, kernels, peers=False))
    share = statistics.geometric_mean(speed_up(timed, f"window {i}", f"terminal {i}") for i in pairs)
    what = "Speed of kernels tuned in the window, as a share of the command line's"
    run.figure(what, f"{share:.0%}", "97%", share >= 0.97)


def soak(run):
    """A study runs in the shown window, while its process and the workers are watched."""
    time_s = 8 if run.quick else 3 * run.network_s

    def measure():
        library = run.empty_library("soak")
        command = [BIN / "window_bench", "tune", library, str(time_s), *matmul_task(256, 256, 256).split()]
        samples = []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
                    folders = list(family(process.pid))
                    sizes = [resident_bytes(folder) / 1e6 for folder in folders]
                    files = sum(len(list((folder / "fd").iterdir())) for folder in folders)
                    samples.append([sizes[0], sum(sizes), files])
                time.sleep(time_s / 1000)
        if process.returncode != 0:
            raise SystemExit("the window failed")
        return {"samples": samples, "trials": ridgeline("studies", "--db", library)[0]["trials"]}

    row = run.saved("soak", measure)
    names = ("MB in the window", "MB in all processes", "Open files")
    for name, values in zip(names, zip(*row["samples"], strict=True), strict=True):
        early, late = early_and_late(values)
        what = f"{name}, over {row['trials']:,} trials in {time_s:g} s"
        run.figure(what, f"{early:.0f} early and {late:.0f} late", "flat", late <= 1.1 * early)
