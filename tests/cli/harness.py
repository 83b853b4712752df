"""Runs the program named by $RIDGELINE in a folder, a home and a library of the test's own."""

import json
import os
import sqlite3
import subprocess
import tempfile
import time
import unittest
from contextlib import closing
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["RIDGELINE"])
ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("RIDGELINE_DATA", ROOT.parent / "shared/data"))
RELEASES = ROOT / "tests/cli/releases"
MATMUL = ["matmul", "m=48", "n=40", "k=33"]
# The presets asan and tsan set it.
IS_SANITISED = "RIDGELINE_TEST_SANITISED" in os.environ


def wait_until(condition, what):
    """Gives the condition's first true value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


def as_measured(trials):
    """What stays the same when a study goes on, since its times may move to a better scale."""
    return [(trial["number"], trial["config"], trial["status"], trial["samples_s"][:1]) for trial in trials]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {
            **os.environ,
            "HOME": folder.name,
            "XDG_DATA_HOME": str(self.folder / "data"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "RIDGELINE_DB": str(self.folder / "library.db"),
        }

    def start(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        process = subprocess.Popen(
            [PROGRAM, *map(str, words)], cwd=self.folder, env=self.environment, **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def ridgeline(self, *words, status=0):
        """Gives stdout and stderr."""
        process = self.start(*words)
        out, err = process.communicate()
        self.assertEqual(process.returncode, status, f"{words}: {err}")
        return out, err

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "library.db")) as library, library:
            return library.execute(statement, values).fetchall()

    def json(self, *words, status=0):
        return json.loads(self.ridgeline(*words, "--json", status=status)[0])
