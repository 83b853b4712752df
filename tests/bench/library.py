"""The groups for the library: importing, finding results, sharing one file, and `check`."""

import contextlib
import json
import random
import sqlite3
import statistics
import subprocess
import tempfile
from pathlib import Path

from kernels import matmul_task
from product import BIN, ridgeline
from traces import timed_command
from tuner import window_bench

STENCIL = """// ridgeline: kernel smooth
// ridgeline: knob   UNUSED = 0, 1
// ridgeline: input  f32 x[65536]
// ridgeline: output f32 y[65534]
void smooth(const float* x, float* y) {
  for (int pass = 0; pass < PASSES; ++pass) {
    for (int i = 0; i < 65534; ++i) y[i] = x[i] + 2 * x[i + 1] + x[i + 2];
    __asm__ volatile("" ::: "memory");
  }
}
"""


def factors(draw, count):
    return [2 ** draw.randrange(6) for _ in range(count)]


def autotvm_record(draw, task):
    tensors = [["TENSOR", shape, "float32"] for shape in ([1, 8 + task, 56, 56], [64, 8 + task, 3, 3])]
    knobs = [[f"tile_{axis}", "sp", [-1, *factors(draw, 3)]] for axis in "fyx"]
    knobs += [[f"tile_r{axis}", "sp", [-1, *factors(draw, 1)]] for axis in "cyx"]
    knobs += [["auto_unroll_max_step", "ot", draw.choice([0, 512])], ["unroll_explicit", "ot", 1]]
    return {
        "input": ["cuda -keys=cuda,gpu -arch=sm_80", "conv2d_nchw.cuda", [*tensors, 1, 1, 1, "float32"], {}],
        "config": {"index": draw.randrange(10**8), "code_hash": None, "entity": knobs},
        "result": [[draw.random()], 0, draw.random(), 1.7e9 + draw.random()],
        "version": 0.2,
    }


def ansor_record(draw, task):
    steps = [["SP", 3, 4 * axis, 64, factors(draw, 3), 1] for axis in range(8)]
    steps += [["RE", 3, list(range(26))], ["CA", 1, 3, draw.randrange(12)], ["FU", 3, list(range(8))]]
    steps += [["AN", 3, axis, 2] for axis in range(4)] + [["PR", 3, 0, "auto_unroll_max_step$64"]]
    key = json.dumps([f"{task:032x}", [1, 56, 56, 64], [3, 3, 64, 64], [1, 56, 56, 64]])
    return {
        "i": [[key, "llvm -keys=cpu", [8, 64, 64, 0, 0, 0, 0, 0], "", 2, []], [[], steps]],
        "r": [[draw.random() for _ in range(3)], 0, draw.random(), 1700000000],
        "v": "v0.6",
    }


def write_log(path, make, records):
    draw = random.Random(1)
    with path.open("w") as file:
        file.writelines(json.dumps(make(draw, 20 * i // records)) + "\n" for i in range(records))


def write_cache(path, records):
    draw, names = random.Random(1), [f"knob_{i}" for i in range(10)]
    with path.open("w") as file:
        file.write(json.dumps({"kernel_name": "k", "tune_params_keys": names})[:-1] + ', "cache": {')
        for i in range(records):
            time_ms = 1 + draw.random()
            entry = {name: i >> 2 * bit & 3 for bit, name in enumerate(names)}
            entry |= {"time": time_ms, "times": [time_ms] * 7, "compile_time": draw.random()}
            file.write(f'{"," if i else ""}\n"{i}": {json.dumps(entry)}')
        file.write("}\n}")


def importing(run):
    count = 50_000 if run.quick else 500_000
    writers = {
        "AutoTVM": lambda path, records: write_log(path, autotvm_record, records),
        "Ansor": lambda path, records: write_log(path, ansor_record, records),
        "Kernel Tuner": write_cache,
    }

    def measure(write, records):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "results"
            write(path, records)
            out, time_s, peak = timed_command(
                [BIN / "ridgeline", "import", path, "--db", Path(folder) / "a.db", "--json"]
            )
            if json.loads(out)["records"] != records:
                raise SystemExit("records were lost in importing")
            return {"pace": records / time_s, "peak": peak, "bytes": path.stat().st_size / records}

    for name, write in writers.items():
        small, large = (
            run.saved(f"import_{name}_{n}", lambda n=n, write=write: measure(write, n))
            for n in (count // 10, count)
        )
        run.figure(f"{name}: records a second", f"{large['pace']:,.0f}", "50,000", large["pace"] >= 50_000)
        run.figure(
            f"{name}: peak memory for {count // 10:,} records, and for {count:,}",
            f"{small['peak'] / 1e6:.0f} and {large['peak'] / 1e6:.0f} MB",
            "flat",
            large["peak"] < 1.2 * small["peak"],
        )


def fill_library(path, tasks, trials):
    """Copies of one real study, each with a task and a space of its own."""
    ridgeline("tune", *matmul_task(64, 64, 64).split(), "--trials", trials, "--db", path)
    with contextlib.closing(sqlite3.connect(path)) as library, library:

        def copy(table, source, **changed):
            names = [column[1] for column in library.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(name, name) for name in names)
            library.execute(
                "WITH RECURSIVE copies(i) AS "
                f"(SELECT 2 UNION ALL SELECT i + 1 FROM copies WHERE i < {tasks}) "
                f"INSERT INTO {table} SELECT {values} FROM copies "
                f"CROSS JOIN (SELECT * FROM {table} WHERE {source} = 1)"
            )

        copy("spaces", "id", id="i", knobs="json_set(knobs, '$[0].help', 'of task ' || i)")
        task, title = (
            "'matmul m=' || (64 + i) || ' n=64 k=64 dtype=f32'",
            "'matmul ' || (64 + i) || '×64×64 f32'",
        )
        copy("studies", "id", id="i", space="i", task=task, title=title)
        copy("trials", "study", study="i")


def large_library(run):
    tasks, trials = (1000, 100) if run.quick else (10_000, 500)

    def measure():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "large.db"
            fill_library(path, tasks, trials)
            row = window_bench("library", path)
            for name, words in {
                "one task": matmul_task(500, 64, 64).split(),
                "every task": [],
                "a search": ["--search", "500x64"],
                "the nearest task": [*matmul_task(500, 96, 64).split(), "--nearest"],
            }.items():
                runs = [timed_command([BIN / "ridgeline", "best", *words, "--db", path]) for _ in range(9)]
                if b"matmul" not in runs[0][0]:
                    raise SystemExit(f"`best` found nothing for {name}")
                row.setdefault("best", {})[name] = statistics.median(each[1] for each in runs)
            return row

    row = run.saved("library", measure)
    for name, time_s in row["best"].items():
        run.figure(f"`best`, for {name}", f"{1e3 * time_s:.0f} ms", "50 ms", time_s <= 0.05)
    startup_s = row["startup_s"]
    run.figure("From launch until the window is drawn", f"{startup_s:.2f} s", "1 s", startup_s <= 1)
    run.figure("A keystroke in its search, 95th percentile", f"{row['keystroke_p95_ms']:.0f} ms")


def writers(run):
    trials = 1000 if run.quick else 5000

    def measure():
        library, cache = run.empty_library("writers"), run.folder / "cache.json"
        write_cache(cache, trials)
        words = [
            "tune",
            cache,
            "--strategy",
            "random",
            "--trials",
            str(trials),
            "--no-transfer",
            "--db",
            library,
        ]
        processes = [
            subprocess.Popen(
                [BIN / "ridgeline", *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            for _ in range(8)
        ]
        failed = sum(process.wait() != 0 for process in processes)
        ridgeline("library", "verify", "--db", library)
        return {
            "failed": failed,
            "stored": sum(each["trials"] for each in ridgeline("studies", "--db", library)),
        }

    row = run.saved("writers", measure)
    run.figure(
        f"Eight processes store {trials:,} trials each",
        f"{8 * trials - row['stored']} trials lost, and {row['failed']} processes failed",
        "none",
        row["stored"] == 8 * trials and row["failed"] == 0,
    )


def check(run):
    """The slow kernel makes 23 passes in place of 20."""
    runs = 2 if run.quick else 20

    def verdicts(library):
        command = [BIN / "ridgeline", "check", "--json", "--db", library]
        return [
            json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["checks"]
            for _ in range(runs)
        ]

    def measure():
        library, kernel = run.empty_library("check"), run.folder / "smooth.c"
        kernel.write_text(STENCIL.replace("PASSES", "20"))
        ridgeline("tune", kernel, "--db", library)
        ridgeline("tune", *matmul_task(256, 256, 256).split(), "--time", 3, "--db", library)
        same = verdicts(library)
        ridgeline("library", "delete", 2, "--db", library)
        kernel.write_text(STENCIL.replace("PASSES", "23"))
        return {"same": same, "slow": verdicts(library)}

    row = run.saved("check", measure)
    alarms = sum(any(each["verdict"] != "ok" for each in checks) for checks in row["same"])
    caught = sum(checks[0]["verdict"] == "slower" for checks in row["slow"])
    for name, what, count, target, is_met in (
        ("same", f"False alarms in {runs} runs of two kernels", alarms, "0", alarms == 0),
        ("slow", f"Runs of {runs} that catch 15% more work", caught, "95%", caught >= 0.95 * runs),
    ):
        ratios = [each["ratio"] for checks in row[name] for each in checks]
        run.figure(what, f"{count}, with ratios from {min(ratios):.2f} to {max(ratios):.2f}", target, is_met)
