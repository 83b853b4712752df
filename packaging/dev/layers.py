"""Checks which folder includes which.

Data flows one way: a folder of core/ may include only those listed before it in core/CMakeLists.txt,
widgets/ may include core/, and each program in app/ may include what it is allowed below.
"""

import re
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)[>"]', re.MULTILINE)

# A pattern for an include, what it brings in, and the only folders that may have it.
CONFINED = [
    (re.compile(r"Q[A-Za-z]|q\w+\.h$"), "Qt", ("widgets/", "app/gui/")),
    (re.compile(r"llvm(-c)?/"), "LLVM", ("core/compiler/codegen/llvm/",)),
    (re.compile(r"nats/|core/device/fleet/link/handles\.h$"), "NATS", ("core/device/fleet/link/",)),
    (
        re.compile(r"sqlite3\.h$|core/library/store/(sqlite/sqlite|rows|schema)\.h$"),
        "SQL",
        ("core/library/store/", "core/profiler/importers/nsys/"),
    ),
    (re.compile(r"widgets/"), "a widget", ("widgets/", "app/gui/")),
]


def core_order(cmake_text: str) -> list[str]:
    """The layers of core/, lowest first. Each is a top folder, or a folder directly inside one."""
    listing = re.search(r"^ridgeline_folders\(([^)]*)\)", cmake_text, re.MULTILINE)
    if listing is None:
        raise ValueError("core/CMakeLists.txt has no ridgeline_folders list")
    return ["/".join(folder.split("/")[:2]) for folder in listing[1].split()]


def layer_of(parts: list[str], order: list[str]) -> str:
    """The layer of a path under core/: its second folder if that is listed, and else its top folder."""
    inner = "/".join(parts[1:3])
    return inner if inner in order else parts[1]


def fault_of(path: str, include: str, order: list[str]) -> str | None:
    """Why the file at `path` may not have this include, if it may not."""
    for pattern, what, folders in CONFINED:
        if pattern.match(include) and not path.startswith(folders):
            return f"only {' and '.join(folders)} may include {what}"
    ours, theirs = path.split("/"), include.split("/")
    if ".." in theirs:
        return "includes start from the project's root"
    if theirs[0] in ("app", "tests") and ours[:2] != theirs[:2]:
        return f"nothing outside {'/'.join(theirs[:2])} may include it"
    if ours[0] == theirs[0] == "core":
        own, other = layer_of(ours, order), layer_of(theirs, order)
        for parts, layer in ((ours, own), (theirs, other)):
            if layer not in order:
                return f"{'/'.join(parts[:-1])} is not listed in core/CMakeLists.txt"
        if order.index(other) > order.index(own):
            return f"core/{other} is a higher layer than core/{own}"
    return None


def faults(root: Path, paths: list[str]) -> Iterator[str]:
    """One line for each include that breaks a rule. Tests may include anything."""
    order = core_order((root / "core/CMakeLists.txt").read_text(encoding="utf-8"))
    for path in paths:
        if path.startswith("tests/"):
            continue
        text = (root / path).read_text(encoding="utf-8")
        for match in INCLUDE.finditer(text):
            if fault := fault_of(path, match[1], order):
                line = text.count("\n", 0, match.start()) + 1
                yield f"{path}:{line}: {match[1]}: {fault}"
