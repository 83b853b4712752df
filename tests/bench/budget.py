"""The group that tunes large tasks, where checking answers could take the whole budget."""

import json
import subprocess
import time

from networks import model_file
from product import BIN, ridgeline
from tuner import family, resident_bytes

DENSE = ["dense", "m=2048", "n=4096", "k=4096", "bias=1", "act=gelu"]
ATTENTION = [
    "--expr",
    "S[h,i,j] += Q[h,i,d] * K[h,j,d]; M[h,i] max= S[h,i,j]; E[h,i,j] = exp(S[h,i,j] - M[h,i]); "
    "Z[h,i] += E[h,i,j]; O[h,i,d] += E[h,i,j] * V[h,j,d]; Y[h,i,d] = O[h,i,d] / Z[h,i]",
    *["h=8", "i=2048", "j=2048", "d=64"],
]
TRANSPOSE = ["transpose", "m=16384", "n=16384", "dtype=u8"]
TRANSPOSE_BYTES = 2 * 16384**2


def tune(run, name, title, words, time_s):
    """The study, with the command's own time and the most memory that its processes held together."""

    def measure():
        library = run.empty_library(name)
        command = [BIN / "ridgeline", "tune", *words(), "--time", str(time_s), "--seed", "1", "--db", library]
        start, max_bytes = time.monotonic(), 0
        with subprocess.Popen(
            [*command, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            while True:
                max_bytes = max(max_bytes, sum(map(resident_bytes, family(process.pid))))
                try:
                    study = json.loads(process.communicate(timeout=0.1)[0])
                    break
                except subprocess.TimeoutExpired:
                    pass
        took_s = time.monotonic() - start
        first_s = ridgeline("trials", study["study"], "--db", library)[0]["wall_s"]
        return {**study, "took_s": took_s, "max_bytes": max_bytes, "first_s": first_s}

    row = run.saved(f"budget_{name}", measure)
    trials = row.get("layer_trials", row["trials"])
    cells = {
        "Task": title,
        "`--time`": f"{time_s} s",
        "Took": f"{row['took_s']:.1f} s",
        "First result": f"{row['first_s']:.1f} s",
        "Trials": trials,
        "Peak memory": f"{row['max_bytes'] / 1e6:,.0f} MB",
    }
    run.row("budget", cells)
    run.target("within 5% of `--time`", abs(row["took_s"] / time_s - 1) <= 0.05)
    return row, trials


def budget(run):
    _, trials = tune(run, "attention", "Attention 8×2048×64, as an expression", lambda: ATTENTION, 20)
    run.target("20 trials", trials >= 20)
    if run.quick:
        return
    row, trials = tune(run, "dense", f"`{' '.join(DENSE)}`", lambda: DENSE, 30)
    run.target("the first trial within 3 s", row["first_s"] <= 3)
    run.target("15 trials", trials >= 15)
    title = "The same layer as an ONNX model"
    _, trials = tune(run, "dense_model", title, lambda: [model_file("large_dense")], 120)
    run.target("60 trials", trials >= 60)
    row, _ = tune(run, "whisper", "Whisper-tiny's encoder", lambda: [model_file("whisper_encoder")], 60)
    heaviest = max(row["layers"], key=lambda layer: layer["time_s"])
    run.target(f"trials for its heaviest layer, which had {heaviest['trials']}", heaviest["trials"] > 1)
    row, _ = tune(run, "transpose", f"`{' '.join(TRANSPOSE)}`", lambda: TRANSPOSE, 15)
    target_bytes = 2 * TRANSPOSE_BYTES + 300e6
    run.target(f"{target_bytes / 1e6:.0f} MB", row["max_bytes"] <= target_bytes)
