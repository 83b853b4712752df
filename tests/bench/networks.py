"""Whole networks, tuned from an empty library and exported, against ONNX Runtime and LiteRT."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from product import ridgeline
from search import SPACES

IMAGE_MODELS = "resnet18", "resnet50", "mobilenet_v2", "squeezenet"
QUANTISED = SPACES.parent / "models/mobilenet_v2_1.0_224_quant.tflite"


def model_file(name):
    # It loads PyTorch, which no other group of this process needs.
    import network_models

    return network_models.model_file(name)


def in_turn(**order):
    command = [sys.executable, Path(__file__).with_name("network_in_turn.py"), json.dumps(order, default=str)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def tune(run, name, model, time_s, *words):
    def measure():
        library = run.empty_library(name)
        study = ridgeline("tune", model, "--time", time_s, "--seed", 1, "--db", library, *words)
        first_s = ridgeline("trials", study["study"], "--db", library)[0]["wall_s"]
        return study | {"first_s": first_s, "library": run.export(name, library, study["study"])}

    return run.saved(f"{name}.study", measure)


def against_peer(run, model):
    """Adds its row, and gives the study and the times."""
    study = tune(run, model.stem, model, run.network_s)
    order = {"model": model, "threads": run.cores, "exports": {"ours": study["library"]}}
    timed = run.saved(model.stem, lambda: in_turn(**order, time_s=3 * run.timing_s, has_peer=True))
    untuned_s = study["alternatives_s"].get("untuned")
    row = {
        "Model": f"`{model.stem}`",
        "Ridgeline": f"{timed['times_s']['ours'] * 1e3:.2f} ms",
        "Peer": f"{timed['times_s']['peer'] * 1e3:.2f} ms, {timed['peer']}",
        "Speed-up": f"{timed['gains']['ours']:.2f}×",
        "Error": f"{timed['errors']['ours']:.1g}",
        "Trials": study["layer_trials"],
        "Gained by tuning": f"{untuned_s / study['best']['time_s']:.2f}×" if untuned_s else "",
    }
    run.row("networks", row)
    run.target("1.0×", timed["gains"]["ours"] >= 1)
    return study, timed


def networks(run):
    names = ["resnet50"] if run.quick else IMAGE_MODELS
    rows = {name: against_peer(run, model_file(name)) for name in names}
    gains = [timed["gains"]["ours"] for _, timed in rows.values()]
    mean = statistics.geometric_mean(gains)
    run.figure("The image networks' mean speed-up", f"{mean:.2f}×", "1.15×", mean >= 1.15)
    study = rows["resnet50"][0]
    first_s = study["first_s"]
    run.figure("ResNet-50: the first result that runs", f"{first_s:.1f} s", "30 s", first_s <= 30)
    order = {"model": model_file("resnet50"), "threads": run.cores, "time_s": 0}
    ours = run.saved(
        "memory-ours", lambda: in_turn(**order, exports={"ours": study["library"]}, has_peer=False)
    )
    theirs = run.saved("memory-peer", lambda: in_turn(**order, exports={}, has_peer=True))
    run.figure(
        "ResNet-50: resident memory while it runs, and at its highest",
        f"{ours['held_mb']:.0f} and {ours['peak_mb']:.0f} MB; "
        f"ONNX Runtime has {theirs['held_mb']:.0f} and {theirs['peak_mb']:.0f} MB",
        "no more than the peer while it runs",
        ours["held_mb"] <= theirs["held_mb"],
    )


def bert(run):
    against_peer(run, model_file("bert"))


def tflite(run):
    if not QUANTISED.exists():
        print(f"Skipped: there is no {QUANTISED}")
        return
    against_peer(run, QUANTISED)


def shares(run):
    """The scheduler matters most when time is short."""
    model, time_s = model_file("resnet18"), max(4, run.tuning_s)
    exports = {
        name: tune(run, f"shares-{name}", model, time_s, *words)["library"]
        for name, words in {"equal": ["--equal-shares"], "gain": []}.items()
    }
    order = {"model": model, "threads": run.cores, "exports": exports, "time_s": 2 * run.timing_s}
    timed = run.saved("shares", lambda: in_turn(**order, has_peer=False))
    run.figure(
        f"ResNet-18 after {time_s:g} s: the speed-up of the task scheduler over `--equal-shares`",
        f"{timed['gains']['gain']:.2f}×",
    )
