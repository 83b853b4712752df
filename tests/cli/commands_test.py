"""Each command's results, with real builds and timings."""

import contextlib
import csv
import json
import os
import pty
import re
import shlex
import unittest

from harness import MATMUL, ProgramTest, as_measured

COMMANDS = ["devices", "ops", "space", "tune", "resume", "studies", "trials", "best", "export", "gui"]
COMMANDS += ["bandwidth", "profile", "stats", "convert"]


def config_text(config):
    return ",".join(
        f"{knob}={str(value).lower() if isinstance(value, bool) else value}" for knob, value in config.items()
    )


class Describing(ProgramTest):
    def test_every_command_has_help_with_examples(self):
        overview = self.ridgeline("--help")[0]
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", overview)
            self.assertIn(f"Examples:\n  ridgeline {command}", self.ridgeline(command, "--help")[0])
        self.assertRegex(self.ridgeline("--version")[0], r"^ridgeline \d+\.\d+\.\d+\n$")

    def test_the_examples_of_tune_and_space_run(self):
        cache = '{"tune_params_keys": ["a"], "cache": {"1": {"a": 1, "time": 2.5}}}'
        (self.folder / "recorded.json.gz").write_text(cache)
        problem = '{"ConfigurationSpace": {"TuningParameters": [{"Name": "a", "Values": "[1]"}]}}'
        (self.folder / "t1_problem.json").write_text(problem)
        (self.folder / "layers.csv").write_text("op,m,n,k\ndense,8,8,8\n")
        for command, extra in (("space", []), ("tune", ["--trials", "1"])):
            for example in re.findall(
                r"^  ridgeline (.*)", self.ridgeline(command, "--help")[0], re.MULTILINE
            ):
                # Those that need CUDA are like cuda_test.py's, and those of a network like network_test.py's.
                if not any(part in example for part in ("cuda:", ".cu ", ".onnx")):
                    self.ridgeline(*shlex.split(example), *extra)

    def test_devices_ops_and_space(self):
        self.assertEqual(self.json("devices")[0]["name"], "cpu")
        self.assertLessEqual({"matmul", "dense", "conv2d"}, {op["name"] for op in self.json("ops")})
        space = self.json("space", *MATMUL)
        self.assertGreater(space["size"], 100)
        self.assertIsInstance(space["exact"], bool)
        for knob in space["knobs"]:
            self.assertTrue(knob["values"])
            self.assertIn(f"\n{knob['name']}: ", self.ridgeline("space", *MATMUL)[0])
        self.assertIn("cores", self.ridgeline("devices")[0])
        self.assertIn("stride", self.ridgeline("ops")[0])
        self.assertFalse((self.folder / "library.db").exists())

    def test_the_library_is_the_flag_then_the_variable_then_the_data_folder(self):
        self.assertEqual(self.ridgeline("--json", "--db", "before.db", "studies")[0], "[]\n")
        self.ridgeline("studies", "--db=after.db")
        self.assertEqual(sorted(path.name for path in self.folder.glob("*.db")), ["after.db", "before.db"])
        del self.environment["RIDGELINE_DB"]
        self.ridgeline("studies")
        self.assertTrue((self.folder / "data/ridgeline/library.db").exists())


class Tuning(ProgramTest):
    def test_tune_and_the_commands_that_read_it_agree(self):
        study = self.json("tune", *MATMUL, "--trials", 8, "--seed", 5, "--threads", 1)
        expected = {
            "study": 1,
            "device": "cpu",
            "strategy": "auto",
            "trials": 8,
            "ok": 8,
            "seed": 5,
            "threads": 1,
        }
        self.assertEqual({key: study[key] for key in expected}, expected)
        best = study["best"]
        self.assertAlmostEqual(best["gflops"] * best["time_s"] * 1e9, 2 * 48 * 40 * 33)
        self.assertTrue(best["raced"])

        trials = self.json("trials", 1)
        self.assertEqual([trial["number"] for trial in trials], list(range(1, 9)))
        self.assertEqual(trials[best["trial"] - 1]["config"], best["config"])
        self.assertEqual(self.json("studies"), [study])
        self.assertEqual(self.json("best", "matmul", "k=33", "n=40", "m=48", "dtype=f32"), [study])
        self.assertEqual(self.json("best", "matmul", "m=1", "n=1", "k=1", status=1), [])
        self.assertEqual(self.json("tune", *MATMUL, "--threads", 1, "--skip-tuned"), study)
        self.assertIn(config_text(best["config"]), self.ridgeline("best", *MATMUL)[0])
        self.assertEqual(len(self.ridgeline("trials", 1)[0].splitlines()), 9)
        self.assertIn(study["task"], self.ridgeline("studies")[0])

        self.assertEqual(
            json.loads(self.ridgeline("export", 1, "--format", "json", "-o", "-")[0])["trials"], trials
        )
        self.assertEqual(self.json("export", 1, "--format", "csv", "-o", "t.csv")["files"], ["t.csv"])
        rows = csv.DictReader((self.folder / "t.csv").read_text().splitlines())
        self.assertEqual([float(row["time_s"]) for row in rows], [trial["time_s"] for trial in trials])

    def test_resume_adds_to_the_budget_and_measures_nothing_twice(self):
        self.json("tune", *MATMUL, "--trials", 6, "--strategy", "random")
        before = self.json("trials", 1)
        self.assertEqual(self.json("resume", 1, "--trials", 5)["trials"], 11)
        after = self.json("trials", 1)
        self.assertEqual(as_measured(after[:6]), as_measured(before))
        self.assertEqual(len({config_text(trial["config"]) for trial in after}), 11)
        self.assertEqual([trial["wall_s"] for trial in after], sorted(trial["wall_s"] for trial in after))

    def test_config_measures_just_that_one_as_asked(self):
        config = self.json("tune", *MATMUL, "--trials", 1, "--strategy", "random")["best"]["config"]
        study = self.json("tune", *MATMUL, "--config", config_text(config), "--repeat", 7, "--number", 2)
        self.assertEqual((study["trials"], study["best"]["config"]), (1, config))
        self.assertEqual(len(self.json("trials", 2)[0]["samples_s"]), 7)

    def test_a_study_that_cannot_work_stops_and_shows_why(self):
        out, err = self.ridgeline(
            "tune", *MATMUL, "--build-timeout", "1e-6", "--trials", 100, "--json", status=1
        )
        self.assertEqual((json.loads(out)["trials"], json.loads(out)["best"]), (20, None))
        self.assertIn("all 20 trials ended in build_timeout", err)
        self.assertIn(
            "no kernel to export", self.ridgeline("export", 1, "--format", "lib", "-o", "x", status=2)[1]
        )

    def progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        process = self.start("tune", *MATMUL, "--trials", 2, stderr=theirs)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        self.assertEqual(process.wait(), 0)
        return shown.decode()

    def test_only_a_terminal_gets_a_bar_and_colour(self):
        self.environment.update(TERM="xterm", NO_COLOR="")
        self.assertNotIn("\033", self.ridgeline("tune", *MATMUL, "--trials", 2)[1])
        self.assertRegex(self.progress_on_a_terminal(), "\033\\[\\d+m█")
        self.environment["NO_COLOR"] = "1"
        plain = self.progress_on_a_terminal()
        self.assertIn("█", plain)
        self.assertNotRegex(plain, "\033\\[\\d+m")


if __name__ == "__main__":
    unittest.main()
