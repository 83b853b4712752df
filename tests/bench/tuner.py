"""The groups that measure the tuner itself: its pace, its memory and its window."""

import contextlib
import json
import statistics
import subprocess
import time
from pathlib import Path

from kernels import in_turn, matmul_task, speed_up, verdict
from product import BIN, ridgeline


def rate(run):
    for threads in run.thread_counts:
        study = run.tune(f"rate_t{threads}", matmul_task(256, 256, 256), threads, 3 if run.quick else 15)
        pace = study["trials"] / study["wall_s"]
        print(f"256³, {threads} thread(s): {pace:.1f} trials a second; target 30: {verdict(pace >= 30)}")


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
    print(
        f"All processes over {row['trials']} trials of 64³: at most {max(sizes_mb):.0f} MB; "
        f"{early:.0f} MB in the second tenth and {late:.0f} MB in the last; "
        f"target 300 MB and flat: {verdict(met)}"
    )


def window_bench(*words):
    return json.loads(
        subprocess.run([BIN / "window_bench", *map(str, words)], stdout=subprocess.PIPE, check=True).stdout
    )


def window(run):
    row = run.saved("window", window_bench)
    startup_s = max(row["startup_s"], row["startup_100k_s"])
    print(
        f"Up in {row['startup_s']:.2f} s, and in {row['startup_100k_s']:.2f} s with 100,000 trials; "
        f"target 1 s: {verdict(startup_s <= 1)}"
    )
    frame_ms = row["frame_p95_ms_100k"]
    print(
        f"With 100,000 trials a frame takes {frame_ms:.0f} ms at the 95th percentile; "
        f"target 50 ms: {verdict(frame_ms <= 50)}"
    )

    brush_ms = row["brush_p95_ms_100k"]
    print(
        f"Brushing 100,000 trials of 20 knobs redraws in {brush_ms:.0f} ms at the 95th percentile; "
        f"target 50 ms: {verdict(brush_ms <= 50)}"
    )

    task, time_s = matmul_task(512, 512, 512), 2 if run.quick else 15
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
    print(
        f"Kernels from {len(pairs)} studies of {time_s} s in the window have {share:.1%} of the speed of "
        f"the command line's; target 97%: {verdict(share >= 0.97)}"
    )


def soak(run):
    """A study runs in the shown window, while its process and the workers are watched."""
    time_s = 8 if run.quick else 1800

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
    print(f"{row['trials']:,} trials in {time_s} s; the second tenth of that time, and the last:")
    names = ("MB in the window", "MB in all processes", "open files")
    for name, values in zip(names, zip(*row["samples"], strict=True), strict=True):
        early, late = early_and_late(values)
        print(f"  {early:.0f} and {late:.0f} {name}; target flat: {verdict(late <= 1.1 * early)}")
