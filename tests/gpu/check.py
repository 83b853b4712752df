"""Checks Ridgeline's answers on a real GPU, and measures it against its targets there."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from gpu import Failure, Gpu, Timeout
from parts import PARTS


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the checks with this in their name")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--out", type=Path, default=Path("gpu-results"), help="the folder for the results")
    parser.add_argument("--timeout", type=float, default=240, help="seconds for each part, besides --time")
    parser.add_argument("--trials", type=int, default=16, help="random configs of each task")
    parser.add_argument("--time", type=float, default=120, help="seconds to tune the large matmul")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part '{unknown.pop()}'")
    return options


def run_check(gpu, check):
    """Gives the verdict and a few words. Whatever goes wrong costs only this check."""
    try:
        return "ok", check(gpu)
    except Timeout as error:
        return "timeout", str(error)
    except Failure as error:
        return "failed", str(error)
    except Exception as error:
        return "failed", f"{type(error).__name__}: {error}"


def save(path, result):
    """Adds to the results of earlier runs, in place of this check's last."""
    earlier = json.loads(path.read_text()) if path.exists() else []
    kept = [each for each in earlier if any(each[key] != result[key] for key in ("device", "part", "name"))]
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps([*kept, result], indent=2) + "\n")
    draft.replace(path)


def run_part(gpu, part):
    """Gives the verdicts of its checks."""
    options, verdicts = gpu.options, []
    gpu.allow(options.timeout + (options.time if part == "speed" else 0))
    for name, check in PARTS[part](gpu.kind).items():
        if options.only in name:
            start_s = time.monotonic()
            verdict, text = run_check(gpu, check)
            print(f"{verdict if verdict == 'ok' else verdict.upper():7} {part}, {name}: {text}", flush=True)
            outcome = {"part": part, "name": name, "verdict": verdict, "text": text}
            where = {"device": options.device, "model": gpu.device["model"], "driver": gpu.device["driver"]}
            save(gpu.out / "results.json", {**outcome, "wall_s": time.monotonic() - start_s, **where})
            verdicts.append(verdict)
    return verdicts


def main():
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            gpu = Gpu(options, Path(scratch))
        except Failure as error:
            sys.exit(str(error))
        print(f"{gpu.device['model']}; {gpu.device['driver']}", flush=True)
        verdicts = [verdict for part in options.parts or PARTS for verdict in run_part(gpu, part)]
    if not verdicts:
        sys.exit(f"No such check applies to {options.device}.")
    print(f"{verdicts.count('ok')} of {len(verdicts)} checks passed; see {options.out / 'results.json'}")
    sys.exit(0 if set(verdicts) == {"ok"} else 1)


if __name__ == "__main__":
    main()
