"""An installed tree, moved to an awkward path; `doctor`; and the man pages and completions."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from unittest import mock

import harness
from harness import MATMUL, PROGRAM, ProgramTest


class Installed(ProgramTest):
    def test_a_moved_tree_tunes_profiles_and_exports(self):
        build, prefix = Path(PROGRAM).parents[1], self.folder / 'it\'s "here" é'
        install = ["cmake", "--install", build, "--prefix", self.folder / "first", "--component", "core"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        (self.folder / "first").rename(prefix)
        self.assertEqual(sorted(os.listdir(prefix / "bin")), ["ridgeline", "ridgeline-worker"])
        self.assertTrue((prefix / "share/man/man1/ridgeline-tune.1").is_file())
        with mock.patch.object(harness, "PROGRAM", str(prefix / "bin/ridgeline")):
            checks = {check["name"]: check for check in self.json("doctor")["checks"]}
            self.assertEqual(checks["programs"]["text"], str(prefix.resolve() / "libexec/ridgeline"))
            self.assertFalse(checks["window"]["ok"])
            self.assertEqual(self.json("tune", *MATMUL, "--trials", 2)["ok"], 2)
            self.ridgeline("export", 1, "--format", "lib", "-o", prefix / "gemm", "--name", "gemm")
            self.assertTrue((prefix / "gemm/libgemm.so").is_file())
            self.ridgeline("profile", "-o", prefix / "run.trace", "--", harness.PROGRAM, "rerun", 1)
            self.assertIn("Part of step 1", self.ridgeline("stats", prefix / "run.trace")[0])

            (prefix / "libexec/ridgeline/ridgeline-builder").unlink()
            self.assertRegex(self.ridgeline("doctor", status=1)[0], r"programs +FAILED: .*ridgeline-builder")


class Doctor(ProgramTest):
    def test_it_stores_nothing_and_prints_no_secret(self):
        self.environment["RIDGELINE_JOIN"] = "nats://someone:hunter2@127.0.0.1:1"
        text = self.ridgeline("doctor")[0]
        self.assertRegex(text, r"trial +a small matmul was built with LLVM \d+")
        self.assertIn("not made yet", text)
        self.assertNotIn("hunter2", text)
        self.assertFalse((self.folder / "library.db").exists())

    def test_it_names_each_part_that_fails_and_goes_on(self):
        self.environment["CC"] = "no-such-compiler"
        (self.folder / "library.db").write_text("Not a database, and long enough to have a header. " * 9)
        report = self.json("doctor", status=1)
        failed = {
            each["name"]: each["text"] for each in report["checks"] if each["needed"] and not each["ok"]
        }
        self.assertEqual(set(failed), {"C compiler", "library"})
        self.assertIn("no-such-compiler", failed["C compiler"])
        self.assertEqual(report["devices"][0]["name"], "cpu")


class Manual(ProgramTest):
    def setUp(self):
        super().setUp()
        self.ridgeline("manual", "-o", "share")
        self.share = self.folder / "share"

    @unittest.skipUnless(shutil.which("groff"), "groff is not installed")
    def test_each_page_shows_the_options_and_examples_of_the_help(self):
        for command in re.findall(r"^  ([a-z]+)  ", self.ridgeline("--help")[0], re.MULTILINE):
            page = self.share / f"man/man1/ridgeline-{command}.1"
            groff = ["groff", "-man", "-ww", "-Tutf8", "-rLL=400n", "-P-cbou", page]
            shown = subprocess.run(groff, capture_output=True, text=True, check=True)
            self.assertEqual(shown.stderr, "", command)
            lines = re.findall(r"^  (--\S+|ridgeline .*)", self.ridgeline(command, "--help")[0], re.MULTILINE)
            self.assertTrue(lines)
            for line in lines:
                self.assertIn(line, shown.stdout)

    def bash_offers(self, line):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ridgeline; echo "${COMPREPLY[@]}"'
        words = ["bash", "-c", script, self.share / "bash-completion/completions/ridgeline", *line.split(" ")]
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()

    def test_bash_completes_commands_options_and_values(self):
        self.assertEqual(self.bash_offers("ridgeline tu"), ["tune"])
        self.assertEqual(self.bash_offers("ridgeline --db tune.db --json tu"), ["tune"])
        self.assertEqual(self.bash_offers("ridgeline tune matm"), ["matmul"])
        self.assertEqual(self.bash_offers("ridgeline tune matmul --stra"), ["--strategy"])
        self.assertEqual(self.bash_offers("ridgeline tune matmul --strategy rand"), ["random"])
        self.assertEqual(self.bash_offers("ridgeline gui --theme "), ["light", "dark"])
        self.assertEqual(self.bash_offers("ridgeline fleet s"), ["serve", "status"])
        self.assertEqual(self.bash_offers("ridgeline --db "), [], "left to the shell, which offers files")

    @unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
    def test_zsh_completes_them_too(self):
        # Completion works only on a terminal. Each line is completed and then run, by a function that echoes.
        script = """zmodload zsh/zpty; zpty shell zsh -f -i
            zpty -w shell "fpath=(${(q)1} \\$fpath); autoload compinit; compinit -uD"
            zpty -w shell 'ridgeline() { print -r "<$*>" }'
            zpty -w shell $'ridgeline tu\\tmatm\\t--stra\\trand\\t'
            zpty -w shell exit
            while zpty -r shell line; do print -r -- $line; done"""
        words = ["zsh", "-fc", script, "zsh", self.share / "zsh/site-functions"]
        shown = subprocess.run(words, capture_output=True, text=True, timeout=120, env=self.environment)
        self.assertIn("<tune matmul --strategy random>", shown.stdout)


if __name__ == "__main__":
    unittest.main()
