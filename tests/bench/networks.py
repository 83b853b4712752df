"""Whole networks, tuned from an empty library and exported, against ONNX Runtime and LiteRT."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from kernels import verdict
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
    """Prints its row, and gives the study and the times."""
    study = tune(run, model.stem, model, run.network_s)
    order = {"model": model, "threads": run.cores, "exports": {"ours": study["library"]}}
    timed = run.saved(model.stem, lambda: in_turn(**order, time_s=3 * run.timing_s, has_peer=True))
    others = ", ".join(
        f"{name} {time_s / study['best']['time_s']:.2f}" for name, time_s in study["alternatives_s"].items()
    )
    untuned = sum(layer["by"] == "untuned" for layer in study["layers"])
    print(
        f"{model.stem}: {timed['times_s']['ours'] * 1e3:.2f} ms against "
        f"{timed['times_s']['peer'] * 1e3:.2f} ms of {timed['peer']}, {timed['gains']['ours']:.2f}×; "
        f"error {timed['errors']['ours']:.2g}\n"
        f"  {study['wall_s']:.0f} s, {study['layer_trials']} trials, {untuned} of {len(study['layers'])} "
        f"layers untuned, first result after {study['first_s']:.1f} s; "
        f"time as a multiple of the result's: {others}"
    )
    return study, timed


def networks(run):
    names = ["resnet50"] if run.quick else IMAGE_MODELS
    rows = {name: against_peer(run, model_file(name)) for name in names}
    gains = [timed["gains"]["ours"] for _, timed in rows.values()]
    mean = statistics.geometric_mean(gains)
    print(f"Geometric mean {mean:.2f}× (1.15×: {verdict(mean >= 1.15)})")
    print(f"Lowest {min(gains):.2f}× (1.0×: {verdict(min(gains) >= 1)})")
    study = rows["resnet50"][0]
    print(f"ResNet-50 first runs after {study['first_s']:.1f} s (30 s: {verdict(study['first_s'] <= 30)})")
    order = {"model": model_file("resnet50"), "threads": run.cores, "time_s": 0}
    ours = run.saved(
        "memory-ours", lambda: in_turn(**order, exports={"ours": study["library"]}, has_peer=False)
    )
    theirs = run.saved("memory-peer", lambda: in_turn(**order, exports={}, has_peer=True))
    print(
        f"It holds {ours['held_mb']:.0f} MB against {theirs['held_mb']:.0f} MB "
        f"({verdict(ours['held_mb'] <= theirs['held_mb'])}), and at most {ours['peak_mb']:.0f} MB against "
        f"{theirs['peak_mb']:.0f} MB"
    )


def bert(run):
    _, timed = against_peer(run, model_file("bert"))
    print(f"Target 1.0×: {verdict(timed['gains']['ours'] >= 1)}")


def tflite(run):
    if not QUANTISED.exists():
        print(f"Skipped: there is no {QUANTISED}")
        return
    _, timed = against_peer(run, QUANTISED)
    print(f"Target 1.0×: {verdict(timed['gains']['ours'] >= 1)}")


def shares(run):
    """The scheduler matters most when time is short."""
    model, time_s = model_file("resnet18"), 4 if run.quick else 60
    exports = {
        name: tune(run, f"shares-{name}", model, time_s, *words)["library"]
        for name, words in {"equal": ["--equal-shares"], "gain": []}.items()
    }
    order = {"model": model, "threads": run.cores, "exports": exports, "time_s": 2 * run.timing_s}
    timed = run.saved("shares", lambda: in_turn(**order, has_peer=False))
    print(
        f"ResNet-18 after {time_s} s: {timed['times_s']['gain'] * 1e3:.2f} ms by expected gain, and "
        f"{timed['times_s']['equal'] * 1e3:.2f} ms with equal shares; {timed['gains']['gain']:.2f}×"
    )
