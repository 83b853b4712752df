"""What earlier releases wrote still opens, whole. A folder in `releases` is never changed.

Each has a library with a matmul, a C kernel, an import and a network, all for SSE2; that network's model; a
captured trace; and the JSON that the release printed for them.
"""

import gzip
import json
import platform
import runpy
import shutil
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

import numpy as np
from harness import ProgramTest

RELEASE = Path(__file__).with_name("releases") / "0.1"
WRITTEN_IN = "/tmp/release"


class Release(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASE, self.folder, dirs_exist_ok=True)
        (self.folder / "library.db").write_bytes(gzip.decompress((RELEASE / "library.db.gz").read_bytes()))
        self.environment["RIDGELINE_ISA"] = "sse2"

    def assert_keeps(self, now, then, place):
        """An object may have gained fields."""
        if isinstance(then, dict):
            for name, value in then.items():
                self.assert_keeps(now[name], value, f"{place}.{name}")
        elif isinstance(then, list):
            for i, pair in enumerate(zip(now, then, strict=True)):
                self.assert_keeps(*pair, f"{place}[{i}]")
        else:
            self.assertEqual(now, then, place)

    def test_all_that_it_printed_is_printed_still(self):
        for command, then in json.loads(gzip.decompress((RELEASE / "printed.json.gz").read_bytes())).items():
            self.assert_keeps(self.json(*command.split()), then, command)
        self.ridgeline("library", "verify")

    def exported(self, study):
        self.ridgeline("export", study, "--format", "lib", "-o", "out", "--name", "kept")
        return runpy.run_path(self.folder / "out/kept.py")["Kernel"]()

    @unittest.skipUnless(platform.machine() == "x86_64", "its kernels are for x86-64")
    def test_its_kernel_exports_and_resumes(self):
        a = np.arange(64, dtype=np.float32).reshape(8, 8)
        np.testing.assert_array_equal(self.exported(1)(a, a), a @ a)
        with closing(sqlite3.connect(self.folder / "library.db")) as database, database:
            database.execute("UPDATE studies SET device_model = ? WHERE id = 1", [self.model_here()])
        self.assertEqual(self.json("resume", 1, "--trials", 1)["trials"], 4)

    def model_here(self):
        return self.json("devices")[0]["model"]

    @unittest.skipUnless(platform.machine() == "x86_64", "its kernels are for x86-64")
    def test_its_network_exports(self):
        with closing(sqlite3.connect(self.folder / "library.db")) as database, database:
            database.execute("UPDATE studies SET task = replace(task, ?, ?)", [WRITTEN_IN, str(self.folder)])
        x = np.arange(8 * 32, dtype=np.float32).reshape(8, 32)
        w, v = (
            np.arange(rows * columns).reshape(rows, columns) % 7 - 3 for rows, columns in ((32, 24), (24, 16))
        )
        np.testing.assert_array_equal(self.exported(4)(x), x @ w @ v)


if __name__ == "__main__":
    unittest.main()
