"""Runs Ridgeline's programs for the benchmark, and keeps each row and study as it ends."""

import json
import shutil
import subprocess
from pathlib import Path

from results import Results

BUILD = Path(__file__).resolve().parents[2] / "build"
BIN = BUILD / "bin"


def ridgeline(*words):
    done = subprocess.run(
        [BIN / "ridgeline", *map(str, words), "--json"], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"ridgeline {' '.join(map(str, words))} failed:\n{done.stderr}")
    return json.loads(done.stdout)


class Run(Results):
    """One run of the benchmark, in build/bench or build/bench-quick."""

    def __init__(self, quick, resume, tuning_s=None, network_s=None):
        super().__init__()
        self.quick = quick
        self.folder = BUILD / ("bench-quick" if quick else "bench")
        if not resume:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.tuning_s = tuning_s or (2 if quick else 60)
        self.network_s = network_s or (6 if quick else 600)
        self.timing_s = 0.6 if quick else 6
        cpu = ridgeline("devices", "--db", self.folder / "devices.db")[0]
        self.cores = cpu["cores"]
        self.thread_counts = sorted({1, self.cores})
        setting = {
            "CPU": cpu["model"],
            "Cores": self.cores,
            "Tuning time, for a kernel of at least a GFLOP or 0.5 ms": f"{self.tuning_s:g} s",
            "For a smaller kernel": f"{self.tuning_s / 4:g} s",
            "For a network": f"{self.network_s:g} s",
        }
        if (earlier := self.saved("setting", lambda: setting)) != setting:
            raise SystemExit(f"The last run cannot be resumed, since it had another setting: {earlier}")
        self.row("setting", setting)

    def some(self, tasks, count=1):
        """All of them, or in a quick run so many, evenly spaced."""
        if not self.quick or len(tasks) <= count:
            return tasks
        print(f"A quick run takes {count} of these {len(tasks)}.")
        return [tasks[(2 * i + 1) * len(tasks) // (2 * count)] for i in range(count)]

    def saved(self, name, measure):
        """The row of this name, measured now unless an earlier attempt finished it."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            draft = path.with_suffix(".part")
            draft.write_text(json.dumps(measure()))
            draft.replace(path)
        return json.loads(path.read_text())

    def empty_library(self, name):
        for stale in self.folder.glob(f"{name}.db*"):
            stale.unlink()
        return self.folder / f"{name}.db"

    def export(self, name, library, study, *words):
        ridgeline(
            "export",
            study,
            "--db",
            library,
            "--format",
            "lib",
            "--name",
            "kernel",
            "-o",
            self.folder / name,
            *words,
        )
        return str(self.folder / name / "libkernel.so")

    def tune(self, name, task, threads, time_s, seed=1):
        """Tunes from an empty library. Gives what `tune` printed, and the export under "library"."""

        def measure():
            library = self.empty_library(name)
            study = ridgeline(
                "tune", *task.split(), "--threads", threads, "--time", time_s, "--seed", seed, "--db", library
            )
            return {**study, "library": self.export(name, library, study["study"])}

        return self.saved(f"{name}.study", measure)
