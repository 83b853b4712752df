"""The groups for capturing and loading traces."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from kernels import on_threads
from product import BIN, ridgeline


def pair_ns(wrapper, threads, pairs):
    done = subprocess.run(
        [*wrapper, BIN / "nvtx_loop", str(threads), str(pairs)], capture_output=True, text=True, check=True
    )
    return next(float(line) for line in done.stdout.splitlines() if line.replace(".", "").isdigit())


def capture(run):
    """Nsight Systems takes turns with it where `nsys` is on PATH."""
    if not (BIN / "nvtx_loop").exists():
        print("Skipped: NVTX's headers are not installed")
        return
    total = 1_000_000 if run.quick else 10_000_000

    def measure(threads):
        row = {"ours": [], "nsys": [], "lost": 0}
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder) / "run.trace"
            for _ in range(3):
                row["ours"].append(
                    pair_ns([BIN / "ridgeline", "profile", "-o", trace, "--"], threads, total // threads)
                )
                row["lost"] += total - ridgeline("stats", trace, "--report", "nvtx")["rows"][0]["count"]
                if shutil.which("nsys"):
                    words = [
                        "nsys",
                        "profile",
                        "-t",
                        "nvtx",
                        "-s",
                        "none",
                        "--cpuctxsw",
                        "none",
                        "-f",
                        "true",
                    ]
                    row["nsys"].append(pair_ns([*words, "-o", Path(folder) / "peer"], threads, 300_000))
            return {**row, "bytes": trace.stat().st_size / total}

    for threads in (1, 2):
        row = run.saved(f"capture_t{threads}", lambda threads=threads: measure(threads))
        ours = statistics.median(row["ours"])
        run.figure(
            f"An NVTX push and pop, on {on_threads(threads)}",
            f"{ours:.0f} ns and {row['bytes']:.1f} bytes; {row['lost']} lost in three runs of {total:,}",
            "60 ns and 64 bytes",
            ours <= 60 and row["bytes"] <= 64,
        )
        if row["nsys"]:
            ratio = statistics.median(row["nsys"]) / ours
            run.figure("How much longer they take under Nsight Systems", f"{ratio:.0f}×", "5×", ratio >= 5)
        else:
            print("  nsys is not on PATH, so it was not compared")


def write_steps(path, size):
    """Operators that each launch a kernel, with the fields that PyTorch writes."""
    with path.open("w") as file:
        file.write('{"schemaVersion": 1, "traceEvents": [\n')
        step = 0
        while step % 1000 != 0 or file.tell() < size:
            step += 1
            start, ids = 1712195495406752 + 40 * step, f'"External id": {step}'
            file.write(
                f'{{"ph": "X", "cat": "cpu_op", "name": "aten::op{step % 90}", "pid": 71, "tid": 71, '
                f'"ts": {start}.797, "dur": 31.250, '
                f'"args": {{{ids}, "Record function id": 0, "Ev Idx": {step}}}}},\n'
                f'{{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 71, "tid": 71, '
                f'"ts": {start + 9}.125, "dur": 7.031, '
                f'"args": {{{ids}, "cbid": 211, "correlation": {step}}}}},\n'
                f'{{"ph": "X", "cat": "kernel", '
                f'"name": "void at::native::kernel<{step % 70}, float>(int, float*)", '
                f'"pid": 0, "tid": 7, "ts": {start + 20}.500, "dur": 12.064, '
                f'"args": {{{ids}, "device": 0, "stream": 7, "correlation": {step}, '
                f'"registers per thread": 32, "grid": [{step % 512}, 1, 1], "block": [128, 1, 1]}}}},\n'
            )
        file.write('{"ph": "M", "name": "process_name", "pid": 71, "args": {"name": "python"}}]}\n')
    return step


def timed_command(command):
    """Gives its output, its time and its peak memory in bytes."""
    start = time.perf_counter()
    # A child of this process would count this one's memory as its own first peak.
    done = subprocess.run(["/usr/bin/time", "-f", "\n%M", *command], capture_output=True, check=False)
    return done.stdout, time.perf_counter() - start, 1024 * int(done.stderr.split()[-1])


def load(run):
    """Perfetto takes turns with it where `trace_processor_shell` is on PATH."""
    size = 10**8 if run.quick else 10**9

    def measure():
        row = {}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "steps.json"
            for name, wanted in (("small", size // 10), ("large", size)):
                steps = write_steps(path, wanted)
                runs = [timed_command([BIN / "ridgeline", "stats", path, "--json"]) for _ in range(3)]
                if json.loads(runs[0][0])["events"] != 3 * steps:
                    raise SystemExit("events were lost in loading")
                row[name] = {
                    "time_s": statistics.median(each[1] for each in runs),
                    "peak": runs[0][2],
                    "bytes": path.stat().st_size,
                }
            if shutil.which("trace_processor_shell"):
                row["perfetto_s"] = timed_command(["trace_processor_shell", "-q", os.devnull, path])[1]
        return row

    row = run.saved("load", measure)
    large = row["large"]
    pace, growth = large["bytes"] / large["time_s"] / 1e6, large["time_s"] / row["small"]["time_s"]
    run.figure(
        f"{large['bytes'] / 1e6:,.0f} MB of Chrome JSON",
        f"{pace:.0f} MB/s, in {large['peak'] / 1e6:.0f} MB of memory",
        "200 MB/s, in less memory than the file",
        pace >= 200 and large["peak"] < large["bytes"],
    )
    run.figure("The time for ten times the events", f"{growth:.1f}×", "12×", growth <= 12)
    if "perfetto_s" in row:
        ratio = row["perfetto_s"] / large["time_s"]
        run.figure("How much longer Perfetto takes", f"{ratio:.1f}×", "3×", ratio >= 3)
    else:
        print("trace_processor_shell is not on PATH, so Perfetto was not compared")
