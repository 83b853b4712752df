"""The group that tunes large tasks, where checking answers could take the whole budget."""

import json
import subprocess
import time

from kernels import verdict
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


def tune(run, name, words, time_s):
    """The study, with the command's own time and the most memory that its processes held together."""

    def measure():
        library = run.empty_library(name)
        command = [BIN / "ridgeline", "tune", *words(), "--time", str(time_s), "--seed", "1", "--db", library]
        start, most_bytes = time.monotonic(), 0
        with subprocess.Popen(
            [*command, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            while True:
                most_bytes = max(most_bytes, sum(map(resident_bytes, family(process.pid))))
                try:
                    study = json.loads(process.communicate(timeout=0.1)[0])
                    break
                except subprocess.TimeoutExpired:
                    pass
        took_s = time.monotonic() - start
        first_s = ridgeline("trials", study["study"], "--db", library)[0]["wall_s"]
        return {**study, "took_s": took_s, "most_bytes": most_bytes, "first_s": first_s}

    row = run.saved(f"budget_{name}", measure)
    trials = row.get("layer_trials", row["trials"])
    print(
        f"{name}: {trials} trials in {row['took_s']:.1f} s of {time_s}; "
        f"target within 5%: {verdict(row['took_s'] <= 1.05 * time_s)}"
    )
    return row, trials


def budget(run):
    row, trials = tune(run, "attention", lambda: ATTENTION, 20)
    print(f"  target 20 trials: {verdict(trials >= 20)}")
    if run.quick:
        return
    row, trials = tune(run, "dense", lambda: DENSE, 30)
    print(f"  first at {row['first_s']:.1f} s; target 3 s: {verdict(row['first_s'] <= 3)}")
    print(f"  target 15 trials: {verdict(trials >= 15)}")
    row, trials = tune(run, "dense_model", lambda: [model_file("large_dense")], 120)
    print(f"  target 60 trials: {verdict(trials >= 60)}")
    row, _ = tune(run, "whisper", lambda: [model_file("whisper_encoder")], 60)
    heaviest = sorted(row["layers"], key=lambda layer: -layer["time_s"])[0]
    print(f"  its heaviest layer has had {heaviest['trials']} trials")
    row, _ = tune(run, "transpose", lambda: TRANSPOSE, 15)
    most_mb, target_mb = row["most_bytes"] / 1e6, 2 * TRANSPOSE_BYTES / 1e6 + 300
    print(f"  at most {most_mb:.0f} MB; target {target_mb:.0f} MB: {verdict(most_mb <= target_mb)}")
