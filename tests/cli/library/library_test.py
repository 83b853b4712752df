"""Finding results again, keeping the library in order, and `check`."""

import unittest
from xml.etree import ElementTree

from harness import MATMUL, ProgramTest

KERNEL = """// ridgeline: kernel    add
// ridgeline: knob      STEP = 1, 2
// ridgeline: input     f32 x[64]
// ridgeline: output    f32 y[64]
void add(const float* x, float* y) {
  for (int i = 0; i < 64; ++i) y[i] = x[i] + 1;
}
"""


class LibraryTest(ProgramTest):
    def tune(self, *words, trials=2):
        return self.json("tune", *(words or MATMUL), "--trials", trials)

    def ids(self, *words):
        return [study["study"] for study in self.json(*words)]

    def tune_kernel(self):
        self.kernel = self.folder / "a<&>|.c"
        self.kernel.write_text(KERNEL)
        self.tune(self.kernel)


class Results(LibraryTest):
    def test_results_are_found_by_operator_type_shape_name_and_tag(self):
        self.tune()
        self.tune("dense", "m=4", "n=40", "k=8", "dtype=f64")
        self.ridgeline("library", "rename", 2, "O'Neill;", "layer")
        self.ridgeline("library", "tag", 1, "old", "release")
        self.ridgeline("library", "untag", 1, "old")
        for words, wanted in {
            ("--op", "dense"): [2],
            ("--dtype", "f32"): [1],
            ("--search", "48x40 RELEASE"): [1],
            ("--search", "m=4"): [2],
            ("--search", "o'neill;"): [2],
            ("--search", "old"): [],
        }.items():
            self.assertEqual(self.ids("best", *words), wanted, words)
        self.assertIn("one word", self.ridgeline("library", "tag", 1, "a b", status=2)[1])

    def test_an_untuned_task_is_offered_the_nearest_config_which_runs(self):
        self.tune()
        self.tune("matmul", "m=300", "n=200", "k=100")
        task = ("matmul", "m=45", "n=7", "k=31")
        self.assertIn("Untested: the best config of study 1", self.ridgeline("best", *task, status=1)[0])
        self.assertEqual(self.json("best", *task, status=1), [])
        offer = self.json("best", *task, "--nearest")
        config = ",".join(f"{name}={str(value).lower()}" for name, value in offer["config"].items())
        self.assertEqual(self.json("tune", *task, "--config", config)["best"]["config"], offer["config"])
        self.assertIsNone(self.json("best", "dense", "m=4", "n=4", "k=4", "--nearest", status=1))

    def test_a_changed_kernel_is_stale_until_it_is_measured_again(self):
        self.tune_kernel()
        self.assertNotIn("stale", self.json("best")[0])
        self.kernel.write_text(KERNEL + "int changed;\n")
        self.assertEqual(self.json("best")[0]["stale"], "its kernel has been changed")
        (again,) = self.json("best", self.kernel, "--remeasure")
        self.assertEqual((again["trials"], again.get("stale"), again["best"]["raced"]), (2, None, True))
        self.assertEqual(self.ids("best", self.kernel), [2])

    def test_measuring_again_races_each_studys_winner_and_replaces_them(self):
        winners = [
            self.json("tune", *MATMUL, "--strategy", "random", "--trials", 3)["best"] for _ in range(2)
        ]
        self.sql("UPDATE studies SET best_time_s = 1e-12")
        self.json("best", *MATMUL, "--remeasure")
        configs = [trial["config"] for trial in self.json("trials", 3)]
        self.assertTrue(all(winner["config"] in configs for winner in winners))
        self.assertEqual((self.ids("best"), self.ids("best", *MATMUL, "--history")), ([3], [1, 2, 3]))

    def test_after_a_change_of_compiler_the_faster_result_stays_but_is_not_taken_for_tuned(self):
        self.tune()
        self.sql("UPDATE studies SET toolchain = 'LLVM 3.0', best_time_s = 1e-12")
        self.assertEqual(self.tune(*MATMUL, "--skip-tuned")["study"], 2)
        (best,) = self.json("best")
        self.assertEqual(best["study"], 1)
        self.assertIn("LLVM 3.0 has given way", best["stale"])
        self.assertEqual(self.json("library", "prune", "--older-than", 0)["studies"], [])
        self.assertEqual(self.tune(*MATMUL, "--skip-tuned")["study"], 2)

    def test_with_another_objective_a_later_search_must_beat_the_earlier(self):
        (self.folder / "add.c").write_text(KERNEL)
        for step in (2, 1, 2):
            self.tune("add.c", "--objective", "STEP", "--only", f"STEP={step}")
        self.assertEqual(self.ids("best"), [2])
        self.assertEqual(self.json("library", "prune", "--older-than", 0)["studies"], [1, 3])

    def test_a_fast_result_has_its_own_row_and_keeps_its_accuracy_wherever_it_goes(self):
        self.assertEqual(self.tune()["accuracy"], "default")
        self.sql("UPDATE studies SET accuracy = 'fast', best_time_s = 1e-12")
        self.assertEqual(self.tune(*MATMUL, "--skip-tuned")["study"], 2)
        self.assertEqual(self.ids("best"), [1, 2])
        self.json("library", "merge", "library.db", "--db", "merged.db")
        self.assertEqual(
            [each["accuracy"] for each in self.json("best", "--db", "merged.db")], ["fast", "default"]
        )

        text = self.ridgeline("export", 1, "--format", "json", "-o", "-")[0]
        for name, field in (("fast", '"accuracy":"fast",'), ("default", "")):
            (self.folder / "study.json").write_text(text.replace('"accuracy":"fast",', field))
            self.json("import", "study.json", "--db", name)
            self.assertEqual(self.json("studies", "--db", name)[0]["accuracy"], name)
        (self.folder / "study.json").write_text(text.replace('"fast"', '"loose"'))
        self.assertIn('line 2: "accuracy" must be', self.ridgeline("import", "study.json", status=2)[1])


class Upkeep(LibraryTest):
    def test_deleting_can_be_undone_until_the_library_is_pruned(self):
        for _ in range(3):
            self.tune()
        before = self.json("trials", 2)
        self.ridgeline("library", "delete", 2, 9, status=2)
        self.ridgeline("library", "delete", "2-3")
        self.assertEqual((self.ids("studies"), self.ids("studies", "--deleted")), ([1], [2, 3]))
        self.ridgeline("library", "restore", 2)
        self.assertEqual(self.json("library", "prune")["studies"], [3])
        self.assertIn("no deleted study 3", self.ridgeline("library", "restore", 3, status=2)[1])
        self.assertEqual(self.json("trials", 2), before)
        best = self.ids("best")
        self.assertEqual(self.json("library", "prune", "--older-than", 1)["studies"], [])
        self.json("library", "prune", "--older-than", 0, "--dry-run")
        self.assertEqual(self.ids("studies"), [1, 2])
        self.json("library", "prune", "--older-than", 0)
        self.assertEqual(self.ids("studies"), best)

    def test_pruning_keeps_each_instruction_sets_best_and_lets_no_old_result_lead_again(self):
        for _ in range(3):
            self.tune()
        self.environment["RIDGELINE_ISA"] = "sse2"
        self.tune(*MATMUL, "--skip-tuned")
        self.ridgeline("library", "tag", 1, "kept")
        self.sql("UPDATE studies SET best_time_s = CASE id WHEN 1 THEN 1 WHEN 2 THEN 3 ELSE 2 END")
        self.sql("UPDATE studies SET strategy = 'remeasure' WHERE id = 2")
        self.assertEqual(self.ids("best"), [3, 4])
        self.ridgeline("library", "prune", "--older-than", 0)
        self.assertEqual(self.ids("best"), [3, 4])

    def test_a_merge_adds_only_what_is_new_and_keeps_the_kernels(self):
        self.tune()
        self.ridgeline("library", "backup", "lab.db")
        self.json("tune", "dense", "m=4", "n=4", "k=4", "--trials", 3, "--db", "lab.db")
        self.json("resume", 1, "--trials", 1)
        counts = self.json("library", "merge", "lab.db")
        self.assertEqual((counts["records"], counts["duplicates"], counts["studies"]), (5, 2, [1, 2]))
        self.assertEqual(self.json("import", "lab.db", "library.db")["duplicates"], 11)
        self.assertEqual(self.json("trials", 2), self.json("trials", 2, "--db", "lab.db"))
        self.assertIn("merged from lab.db", self.ridgeline("best")[0])
        self.ridgeline("export", 2, "--format", "lib", "-o", "out")
        self.assertIn("itself", self.ridgeline("library", "backup", "library.db", status=2)[1])

    def test_verify_names_the_study_that_lost_a_trial(self):
        self.tune(trials=3)
        self.assertEqual(self.json("library", "verify")["faults"], [])
        self.sql("DELETE FROM trials WHERE number = 2")
        self.assertEqual(
            self.json("library", "verify", status=1)["faults"], ["study 1: its trial 2 is missing"]
        )


class Check(LibraryTest):
    """No verdict here rests on a close time: the tolerance is twentyfold, and the slow kernel sleeps."""

    def check(self, *words, status):
        words = (
            "check",
            *words,
            "--time",
            0.05,
            "--tolerance",
            2000,
            "--junit",
            "j.xml",
            "--markdown",
            "s.md",
        )
        return [(each["verdict"], each["message"]) for each in self.json(*words, status=status)["checks"]]

    def test_sound_results_pass_and_recorded_ones_are_skipped(self):
        self.assertEqual(self.check(status=1), [])
        self.tune()
        self.tune_kernel()
        (self.folder / "t.csv").write_text("a,time_s\n1,2\n")
        self.json("import", "t.csv")
        self.assertEqual([verdict for verdict, _ in self.check(status=0)], ["ok", "ok"])
        self.assertEqual([verdict for verdict, _ in self.check(1, 3, status=0)], ["ok", "skipped"])
        self.check(3, status=1)
        self.assertEqual(self.ids("studies"), [1, 2, 3])

    def test_an_edit_that_slows_breaks_or_changes_a_kernel_fails(self):
        self.tune_kernel()
        for edited, wanted, words in (
            ("#include <unistd.h>\n" + KERNEL.replace("  for", "  usleep(3000);\n  for"), "slower", "takes"),
            (KERNEL.replace("+ 1", "+ 2"), "failed", "does not give the answer"),
            (KERNEL.replace("+ 1", "+ <"), "failed", "error"),
        ):
            self.kernel.write_text(edited)
            ((verdict, message),) = self.check(status=1)
            self.assertEqual(verdict, wanted, message)
            self.assertIn(words, message)
            case = ElementTree.parse(self.folder / "j.xml").find("testsuite[@failures='1']/testcase")
            self.assertEqual(case.find("failure").get("type"), wanted)
            self.assertIn("a<&>|.c", case.get("name"))
            self.assertIn(rf"| **{wanted}** | 1 | a\<\&\>\|.c |", (self.folder / "s.md").read_text())


if __name__ == "__main__":
    unittest.main()
