"""A library that other programs share, or that cannot be written."""

import ctypes
import gzip
import resource
import signal
import sqlite3
import subprocess
import unittest
from contextlib import closing

from harness import MATMUL, RELEASES, ProgramTest, wait_until

RELEASED = RELEASES / "0.1/library.db.gz"


def heed_permissions():
    """Root does too, once its programs cannot have the capability CAP_DAC_OVERRIDE."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, ctypes.c_ulong(cap_dac_override), 0, 0, 0)


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


class Unwritable(ProgramTest):
    limit = None

    def setUp(self):
        super().setUp()
        self.disk = self.folder / "disk 100%?"
        self.disk.mkdir()
        self.old, self.new = self.disk / "old.db", self.disk / "new.db"
        self.old.write_bytes(gzip.decompress(RELEASED.read_bytes()))
        self.json("library", "merge", self.old, "--db", self.new)

    def start(self, *words, **options):
        return super().start(*words, preexec_fn=self.limit, **options)

    def files(self):
        return {file.name: content for file in self.disk.iterdir() if (content := file.read_bytes())}

    def check_readable(self, library):
        self.assertEqual(len(self.json("trials", 1, "--db", library)), 3)
        self.assertEqual(self.json("library", "verify", "--db", library)["faults"], [])
        text = self.ridgeline("export", 1, "--format", "llvm", "-o", "-", "--db", library)[0]
        self.assertIn("@ridgeline_kernel", text)
        refusal = self.ridgeline("library", "tag", 1, "kept", "--db", library, status=2)[1]
        self.assertIn(f"{library} can be read, but it cannot be written", refusal)

    def test_a_read_only_library_is_read_exported_merged_and_backed_up(self):
        self.addCleanup(self.disk.chmod, 0o755)
        self.limit = heed_permissions
        self.old.chmod(0o444)
        if subprocess.run(["test", "-w", self.old], preexec_fn=heed_permissions).returncode == 0:
            self.skipTest("this user cannot give up the right to write any file")
        before = self.files()
        for folder_mode, file_mode in ((0o555, 0o444), (0o555, 0o644), (0o755, 0o444)):
            self.disk.chmod(folder_mode)
            for library in (self.old, self.new):
                library.chmod(file_mode)
                self.check_readable(library)
        self.disk.chmod(0o555)
        for library in (self.old, self.new):
            self.ridgeline("export", 1, "--format", "lib", "-o", "out", "--db", library)
            self.ridgeline("library", "backup", "copy.db", "--db", library)
            self.json("library", "merge", library)
            for copy in ("copy.db", "library.db"):
                self.assertEqual(
                    self.json("trials", 1, "--db", copy), self.json("trials", 1, "--db", library)
                )
            self.assertIn("cannot be written", self.ridgeline("tune", *MATMUL, "--db", library, status=2)[1])
        self.assertEqual(self.files(), before)

    def test_a_library_on_a_full_disk_is_read(self):
        self.limit = fill_the_disk
        before = self.files()
        for library in (self.old, self.new):
            self.check_readable(library)
        self.assertEqual(self.files(), before)


class Shared(ProgramTest):
    def test_plain_sqlite_and_ridgeline_exclude_each_other_and_see_each_others_writes(self):
        tuning = self.start("tune", *MATMUL, "--time", 600)
        wait_until(lambda: [study for study in self.json("studies") if study["trials"]], "a trial")
        with closing(sqlite3.connect(self.folder / "library.db", timeout=0, isolation_level=None)) as other:
            with self.assertRaisesRegex(sqlite3.OperationalError, "locked"):
                other.execute("PRAGMA journal_mode = DELETE")
            other.execute("PRAGMA busy_timeout = 60000")
            other.execute("BEGIN IMMEDIATE")
            stopping = self.start("steer", 1, "--stop")
            other.execute("UPDATE studies SET title = 'from outside'")
            other.execute("COMMIT")
        self.assertEqual((stopping.wait(), tuning.wait()), (0, 0))
        (study,) = self.json("studies")
        self.assertEqual((study["title"], study["state"]), ("from outside", "stopped"))
        self.ridgeline("library", "verify")


if __name__ == "__main__":
    unittest.main()
