"""Runs every check of the source, quickest first. `./dev lint` sets up the tools and calls this."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import layers
import tidy

ROOT = Path(__file__).resolve().parents[2]
SETTINGS = "packaging/dev/pyproject.toml"


def project_files(paths: list[str]) -> list[str]:
    """The files under `paths` that git has, or would add."""
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths], text=True
    )
    return sorted({path for path in listing.split("\0") if Path(path).is_file()})


def is_shell(path: str) -> bool:
    with open(path, "rb") as file:
        return path.endswith(".sh") or file.readline(80).rstrip() == b"#!/usr/bin/env bash"


def tool(*command: str) -> Callable[[list[str]], bool]:
    return lambda files: subprocess.run([*command, *files]).returncode == 0


def check_layers(files: list[str]) -> bool:
    faults = list(layers.faults(ROOT, files))
    for fault in faults:
        print(fault)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description="Checks the source.")
    parser.add_argument("paths", nargs="*", help="check only these, given from the project's root")
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.chdir(ROOT)
    files = project_files(arguments.paths)
    if not files:
        parser.error("those paths hold none of the project's files")

    native = [path for path in files if path.endswith((".c", ".cpp", ".h"))]
    python = [path for path in files if path.endswith(".py")]
    typed = [path for path in python if not path.startswith("tests/")]
    shell = [path for path in files if is_shell(path)]
    ruff = ("--config", SETTINGS, "--no-cache", "--quiet")
    mypy = ("--config-file", SETTINGS, "--cache-dir", str(arguments.cache / "mypy"), "--no-error-summary")
    checks: list[tuple[str, list[str], Callable[[list[str]], bool]]] = [
        ("includes", native, check_layers),
        ("clang-format", native, tool("clang-format-19", "--dry-run", "--Werror")),
        ("shellcheck", shell, tool("shellcheck", "--external-sources")),
        ("ruff check", python, tool("ruff", "check", *ruff)),
        ("ruff format", python, tool("ruff", "format", "--diff", *ruff)),
        ("mypy", typed, tool("mypy", *mypy)),
        ("clang-tidy", native, lambda paths: tidy.check(ROOT, arguments.cache / "clang-tidy", paths)),
    ]
    failed = []
    for name, paths, check in checks:
        if paths:
            print(f"lint: {name}, {len(paths)} files", flush=True)
            if not check(paths):
                failed.append(name)
    print(f"lint: FAILED: {', '.join(failed)}" if failed else "lint: all passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
