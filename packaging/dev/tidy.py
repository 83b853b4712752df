"""Runs clang-tidy, and remembers what passed.

A pass is keyed by content, not by time or place, so it holds in any checkout: by the tool's version and
settings, the compile command, the source, and each of the project's headers that the source reaches.
"""

import functools
import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from layers import INCLUDE

TOOL = "clang-tidy-19"


@functools.cache
def direct_includes(root: Path, path: Path) -> list[Path]:
    names = INCLUDE.findall(path.read_text(encoding="utf-8"))
    return [found for name in names for found in (root / name, path.parent / name) if found.is_file()]


def reached_files(root: Path, source: Path) -> list[Path]:
    reached = [source]
    for path in reached:
        reached += [header for header in direct_includes(root, path) if header not in reached]
    return reached


def check(root: Path, cache: Path, paths: list[str]) -> bool:
    """Checks each compiled source that is, or that includes, one of `paths`."""
    wanted = {root / path for path in paths}
    entries = json.loads((root / "build/compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    # Of what the build generates, only a unity file, which includes several sources, is the project's code.
    ours = [path for path in commands if path.parent.name == "Unity" or root / "build" not in path.parents]
    sources = [source for source in ours if wanted.intersection(reached_files(root, source))]
    setup = subprocess.check_output([TOOL, "--version"]) + (root / ".clang-tidy").read_bytes()
    cache.mkdir(parents=True, exist_ok=True)

    def check_source(source: Path) -> bool:
        key = hashlib.sha256(setup + commands[source].replace(str(root), "").encode())
        for path in reached_files(root, source):
            key.update(path.read_bytes().replace(bytes(root), b""))
        stamp = cache / key.hexdigest()
        if stamp.exists():
            return True
        # Warnings are the compiler's job, and clang's differ from GCC's.
        command = [TOOL, "--quiet", "-p", str(root / "build"), "--extra-arg=-w", str(source)]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if result.returncode != 0:
            print(result.stdout, flush=True)
            return False
        stamp.touch()
        return True

    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(check_source, sources)))
