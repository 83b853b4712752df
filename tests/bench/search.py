"""The group that runs the strategies on recorded GPU spaces."""

import os
from pathlib import Path

from product import BUILD, ridgeline

SPACES = Path(os.environ.get("RIDGELINE_DATA", BUILD.parent.parent / "shared" / "data")) / "spaces"
MARKS = (50, 100, 200)
TARGETS = {"auto": (0.92, 0.97, 0.995), "ga": (0, 0, 0.95), "anneal": (0, 0, 0.95), "xgb": (0, 0, 0.95)}
STRATEGIES = "auto,xgb,ga,ga-dqn,anneal,random"
LONG_TRIALS = 5000


def recorded_spaces():
    files = sorted(SPACES.glob("*.json.gz"))
    if not files:
        print(f"Skipped: {SPACES} holds no recorded spaces. RIDGELINE_DATA names the folder above it.")
    return files


def seed_count(run):
    return 1 if run.quick else 20


def compared(run, name, files, strategies, seeds, trials):
    words = ["--strategies", strategies, "--seeds", seeds, "--trials", trials]
    return run.saved(name, lambda: ridgeline("compare", *files, *words))


def cold_comparison(run, files):
    return compared(run, "search", files, STRATEGIES, seed_count(run), MARKS[-1])


def add_row(run, name, shares, choose_ms=("", "")):
    cells = {f"{mark} trials": f"{share:.3f}" for mark, share in zip(MARKS, shares, strict=True)}
    times = dict(zip(("ms to choose, at trial 200", "At trial 5,000"), choose_ms, strict=True))
    run.row("search", {"Strategy": name} | cells | times)


def add_baseline(run):
    """Kernel Tuner's best strategy at each budget, as recorded beside the spaces."""
    path = SPACES / "BASELINE.tsv"
    rows = (
        [line.split("\t") for line in path.read_text().splitlines() if line.startswith("MEAN")]
        if path.exists()
        else []
    )
    if rows:
        best = (max(float(row[3 + i]) for row in rows) for i in range(len(MARKS)))
        add_row(run, "Kernel Tuner's best strategy at each budget, as recorded", best)


def search(run):
    files = recorded_spaces()
    if not files:
        return
    short = cold_comparison(run, files)
    largest = max(short["spaces"], key=lambda space: space["configs"])
    long = compared(run, "search_long", [largest["file"]], STRATEGIES, 1, LONG_TRIALS)
    for row, late in zip(short["strategies"], long["strategies"], strict=True):
        shares = [row["share"]["mean"][mark - 1] for mark in MARKS]
        choose_ms = [1e3 * row["late_choose_s"], 1e3 * late["late_choose_s"]]
        targets = TARGETS.get(row["name"], (0, 0, 0))
        met = (
            all(share >= target for share, target in zip(shares, targets, strict=True))
            and max(choose_ms) <= 5
        )
        add_row(run, f"`{row['name']}`", shares, [f"{ms:.2f}" for ms in choose_ms])
        run.target(f"{targets}, and 5 ms to choose", met)
    add_baseline(run)
    for space, curve in zip(short["spaces"], short["strategies"][0]["by_space"], strict=True):
        cells = {f"{mark} trials": f"{curve['mean'][mark - 1]:.3f}" for mark in MARKS}
        run.row("spaces", {"`auto` on": space["name"]} | cells)
