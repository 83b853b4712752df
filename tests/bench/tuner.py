"""The groups that measure the tuner itself: its pace, its memory and its window."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from kernels import in_turn, matmul_task, speed_up, verdict
from product import BIN


def rate(run):
    for threads in run.thread_counts:
        study = run.tune(f"rate_t{threads}", matmul_task(256, 256, 256), threads, 6 if run.quick else 15)
        pace = study["trials"] / study["wall_s"]
        print(f"256³, {threads} thread(s): {pace:.1f} trials a second; target 20: {verdict(pace >= 20)}")


def resident_bytes(process_id):
    """Of a process and all below it. Pages that they share count once for each."""
    try:
        folder = Path(f"/proc/{process_id}")
        children = [
            child for task in (folder / "task").iterdir() for child in (task / "children").read_text().split()
        ]
        return int((folder / "statm").read_text().split()[1]) * 4096 + sum(map(resident_bytes, children))
    except (FileNotFoundError, ProcessLookupError):
        return 0


def memory(run):
    trials = 1000 if run.quick else 10000

    def measure():
        words = [*matmul_task(64, 64, 64).split(), "--trials", str(trials), "--seed", "1", "--json"]
        command = [BIN / "ridgeline", "tune", *words, "--db", run.empty_library("memory")]
        sizes = []
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                sizes.append(resident_bytes(process.pid))
                time.sleep(0.1)
            return {"trials": json.load(process.stdout)["trials"], "sizes": sizes}

    row = run.saved("memory", measure)
    sizes_mb = [size / 1e6 for size in row["sizes"]]
    tenth = len(sizes_mb) // 10
    early, late = statistics.median(sizes_mb[tenth : 2 * tenth]), statistics.median(sizes_mb[-tenth:])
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

    task, time_s = matmul_task(512, 512, 512), 5 if run.quick else 15

    def tune_in_window(name):
        library = run.empty_library(name)
        return run.export(name, library, window_bench("tune", library, time_s, *task.split())["study"])

    kernels = {}
    for i in range(3):
        kernels[f"window {i}"] = run.saved(f"window_{i}", lambda i=i: tune_in_window(f"window_{i}"))
        kernels[f"terminal {i}"] = run.tune(f"terminal_{i}", task, run.cores, time_s, seed=i + 1)["library"]
    timed = run.saved("window_kernels", lambda: in_turn(run, task, run.cores, kernels, peers=False))
    share = statistics.geometric_mean(speed_up(timed, f"window {i}", f"terminal {i}") for i in range(3))
    print(
        f"Kernels from three {time_s} s studies in the window have {share:.1%} of the speed of the command "
        f"line's; target 97%: {verdict(share >= 0.97)}"
    )
