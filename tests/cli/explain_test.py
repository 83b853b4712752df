"""`explain`. tests/core/explain checks which limit it names, on figures that need no timing."""

import json
import shlex
import unittest

from harness import MATMUL, ROOT, ProgramTest

EXAMPLES = ROOT / "resources" / "examples"
TILE = "cols=n,rows=m,vector=cols,nv=1,unroll=1,mr="


class Explain(ProgramTest):
    def tune_two_tiles(self):
        self.json("tune", *MATMUL, "--threads", 1, "--config", TILE + "1")
        self.json("resume", 1, "--config", TILE + "4")

    def test_it_gives_the_sentence_the_loop_and_every_trial_on_the_roofline(self):
        self.tune_two_tiles()
        found = self.json("explain", 1, "--trial", 1)
        self.assertIn(found["sentence"], self.ridgeline("explain", 1, "--trial", 1)[0])
        self.assertEqual(set(found["code"]), {"loops", "passes", "ir", "asm", "inner"})
        self.assertEqual(found["inner_loop"]["accumulators"], 1)
        self.assertEqual([trial["number"] for trial in found["roofline"]["trials"]], [1, 2])
        levels = [ceiling["level"] for ceiling in found["roofline"]["ceilings"]]
        self.assertEqual(levels, ["L1", "L2", "L3", "memory"])
        self.assertEqual(
            self.json("explain", 1)["trial"]["time_s"], self.json("studies")[0]["best"]["time_s"]
        )

    def test_the_printed_command_measures_the_proposal_which_is_not_proposed_again(self):
        self.json("tune", *MATMUL, "--threads", 1, "--config", TILE + "1")
        proposed = self.json("explain", 1)["try"]["config"]
        (line,) = [line for line in self.ridgeline("explain", 1)[0].splitlines() if "To try it" in line]
        self.ridgeline(*shlex.split(line.removeprefix("To try it: ridgeline")))
        measured = self.json("trials", 1)[1]["config"]
        self.assertEqual(",".join(f"{knob}={value}" for knob, value in measured.items()), proposed)
        found = self.json("explain", 1, "--trial", 1)
        self.assertNotEqual((found["try"] or {}).get("config"), proposed)
        self.assertEqual(found["faster_trial"] is not None, "trial 2, with" in found["sentence"])

    def test_each_hot_stage_has_its_loop(self):
        self.json(
            "tune",
            "--expr",
            "S[r] += X[r,c] * X[r,c]; Y[r,c] = X[r,c] * S[r]",
            "r=8",
            "c=4096",
            "--trials",
            1,
        )
        found = self.json("explain", 1)
        self.assertCountEqual([loop["stage"] for loop in found["hot_loops"]], ["S", "Y"])
        self.assertEqual(found["inner_loop"], found["hot_loops"][0])
        self.assertEqual(self.ridgeline("explain", 1)[0].count("\nInner loop of stage"), 2)

    def test_a_call_for_rare_inputs_is_no_part_of_the_loop(self):
        for study, dtype in enumerate(("f32", "f64"), 1):
            self.json("tune", "map", "n=4096", "fn=sin", f"dtype={dtype}", "--trials", 1)
            self.assertIn(".cold", self.ridgeline("explain", study, "--code", "asm")[0])
            self.assertNotIn("call ", self.ridgeline("explain", study, "--code", "inner")[0])

    def test_ceilings_are_kept_until_they_are_asked_for_again_or_damaged(self):
        self.tune_two_tiles()
        dates = [
            self.json("explain", 1, *more)["roofline"]["measured_unix_s"] for more in ([], [], ["--measure"])
        ]
        self.assertEqual((dates[1] == dates[0], dates[2] == dates[0]), (True, False))
        (kept,) = (self.folder / "cache/ridgeline/ceilings").iterdir()
        kept.write_text('{"levels": [1')
        self.assertEqual(len(self.json("explain", 1)["roofline"]["ceilings"]), 4)

    def test_a_diff_shows_what_a_knob_changed(self):
        self.tune_two_tiles()
        lines = self.ridgeline("explain", 1, "--trial", 2, "--against", 1)[0].splitlines()
        sums = {(line[0], line[1:].split()[0]) for line in lines if "] = 0" in line}
        self.assertEqual(sums, {("-", "acc[1][1]"), ("+", "acc[4][1]")})
        self.assertEqual(self.json("explain", 1, "--trial", 1, "--against", 1, "--code", "asm")["text"], "")

    def test_a_users_kernel_has_its_machine_code(self):
        self.json("tune", EXAMPLES / "transpose.c", "--trials", 1)
        self.assertIn("transpose:", self.ridgeline("explain", 1, "--code", "asm")[0])

    def test_an_opencl_kernel_has_its_loops_source_and_two_levels(self):
        if "opencl:0" not in [device["name"] for device in self.json("devices")]:
            self.skipTest("there is no OpenCL device")
        self.json("tune", *MATMUL, "--device", "opencl:0", "--trials", 1)
        found = self.json("explain", 1)
        self.assertEqual((set(found["code"]), found["notes"]), ({"loops", "passes", "source"}, []))
        self.assertEqual([level["level"] for level in found["traffic"]], ["cache", "memory"])

    def test_what_cannot_be_explained_is_refused(self):
        self.tune_two_tiles()
        cache = {
            "kernel_name": "k",
            "tune_params_keys": ["x"],
            "tune_params": {"x": [1]},
            "cache": {"1": {"x": 1, "time": 1}},
        }
        (self.folder / "cache.json").write_text(json.dumps(cache))
        self.json("import", "cache.json")
        for words, message in (
            ([1, "--trial", 3], "no trial 3; it has 2"),
            ([1, "--code", "ptx"], "--code takes loops, passes, ir, asm, inner here"),
            ([1, "--code", "loop"], "did you mean 'loops'"),
            ([2], "recorded times"),
        ):
            self.assertIn(message, self.ridgeline("explain", *words, status=2)[1])


if __name__ == "__main__":
    unittest.main()
