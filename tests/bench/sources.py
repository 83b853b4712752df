"""The groups for kernels that are source text: users' own, and bandwidth sweeps."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from product import BIN, ridgeline

EXAMPLES = Path(__file__).resolve().parents[2] / "resources/examples"


@contextlib.contextmanager
def cold_caches():
    """Neither Ridgeline, PoCL nor PyOpenCL may find an earlier build."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, {"XDG_CACHE_HOME": folder, "POCL_CACHE_DIR": folder + "/pocl"}),
    ):
        yield


def timed(*words):
    with cold_caches():
        start = time.perf_counter()
        result = ridgeline(*words)
        return result, time.perf_counter() - start


def c_kernel(run):
    def measure():
        words = ["--trials", 60 if run.quick else 200, "--seed", 1, "--db", run.empty_library("c")]
        study, wall_s = timed("tune", EXAMPLES / "transpose.c", *words)
        return {"pace": study["ok"] / wall_s}

    pace = run.saved("c_kernel", measure)["pace"]
    run.figure("Configs a second for `transpose.c`, from a cold cache", f"{pace:.0f}", "10", pace >= 10)


def kernel_tuner(run):
    """Both tune every config of one space, check its answer, and take seven samples of one launch."""
    example = EXAMPLES / "matmul.cl"
    space = {
        "BX": [16] if run.quick else [8, 16],
        "BY": [8] if run.quick else [4, 8],
        "ROWS": [1, 2, 4],
        "COLS": [1, 2, 4],
        "DEPTH": [8] if run.quick else [8, 16],
    }

    def measure():
        only = [word for knob in space for word in ("--only", f"{knob}={','.join(map(str, space[knob]))}")]
        settings = ["--strategy", "grid", "--trials", 1000, "--number", 1, "--repeat", 7]
        study, wall_s = timed("tune", example, *only, *settings, "--db", run.empty_library("peer"))
        with cold_caches():
            command = [
                sys.executable,
                Path(__file__).with_name("kernel_tuner_peer.py"),
                example,
                json.dumps(space),
            ]
            peer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        if study["ok"] != peer["configs"]:
            raise SystemExit(f"Ridgeline measured {study['ok']} configs and Kernel Tuner {peer['configs']}")
        return {**peer, "ours_s": wall_s}

    rows = [run.saved(f"kernel_tuner_{turn}", measure) for turn in range(1 if run.quick else 3)]
    ours, theirs = (
        statistics.median(row["configs"] / row[side] for row in rows) for side in ("ours_s", "wall_s")
    )
    ratio = statistics.median(row["wall_s"] / row["ours_s"] for row in rows)
    run.figure(
        f"Configs a second against Kernel Tuner {rows[0]['version']}, for `matmul.cl` from cold caches",
        f"{ratio:.2f}×, which is {ours:.2f} against {theirs:.2f}",
        "1.5×",
        ratio >= 1.5,
    )


def bandwidth(run):
    def measure():
        library = run.empty_library("bandwidth")
        sweep, wall_s = timed("bandwidth", "--db", library)
        first_s = ridgeline("trials", sweep["study"], "--db", library)[0]["wall_s"]
        command = [BIN / "read_loop", library, str(sweep["study"]), str(run.timing_s)]
        rounds = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        return {**rounds, "first_s": first_s, "wall_s": wall_s, "cells": len(sweep["cells"])}

    row = run.saved("bandwidth", measure)
    share = statistics.median(cell / loop for cell, loop in zip(row["cell"], row["loop"], strict=True))
    measured = f"{share:.0%}, at {statistics.median(row['cell']):.1f} GiB/s"
    run.figure("The best `cpu` cell, as a share of a plain read loop", measured, "95%", share >= 0.95)
    run.figure(
        f"The first cell, and all {row['cells']}",
        f"{row['first_s']:.1f} s and {row['wall_s']:.1f} s",
        "2 s and 30 s",
        row["first_s"] <= 2 and row["wall_s"] <= 30,
    )
