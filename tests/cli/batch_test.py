"""`tune` on lists and tables of tasks, and studies side by side."""

import json
import re
import signal
import unittest

from harness import ProgramTest, wait_until

# With FAULT=1 it does not compile.
FILL = """\
// ridgeline: kernel fill
// ridgeline: define FAULT = 0
// ridgeline: knob VALUE = 1
// ridgeline: output i32 y[8] expect 1
#if FAULT
#error on purpose
#endif
void fill(int* y) { for (int i = 0; i < 8; ++i) y[i] = VALUE; }
"""


def cells(text):
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]


class Batches(ProgramTest):
    def test_a_list_shares_its_budget_and_resumes(self):
        (self.folder / "fill.c").write_text(FILL)
        (self.folder / "list").write_text(
            "# layers\r\nfill.c\r\n\r\nmatmul m=8 n=8 k=8\r\nmatmul m=9 n=8 k=8"
        )
        words = ["tune", "--tasks", "list", "--skip-tuned"]
        process = self.start("tune", "matmul", "m=9", "n=8", "k=8", "--time", 500)
        wait_until(lambda: any(study["trials"] for study in self.json("studies")), "a trial")
        process.send_signal(signal.SIGINT)
        process.communicate()
        before = self.json("studies")[0]["trials"]
        # The kernel has one config, and leaves the rest of its share to the others.
        rows = [(row["study"], row["trials"]) for row in self.json(*words, "--trials", 9)]
        self.assertEqual(rows, [(2, 1), (3, 4), (1, before + 4)])
        self.assertEqual([(row["study"], row["trials"]) for row in self.json(*words)], rows)
        (self.folder / "list").write_text("matmul m=8 n=8 k=8\nmatmul m=8\n")
        self.assertIn("list, line 2: matmul needs more keys", self.ridgeline(*words, status=2)[1])

    def test_a_table_with_times_is_replayed(self):
        (self.folder / "t.csv").write_text("tile,time_ms\n1,3\n2,1\n")
        self.assertEqual(self.json("tune", "t.csv")["best"]["config"], {"tile": 2})

    def test_lists_make_a_study_each_and_one_table(self):
        words = ["tune", "matmul", "m=8,16", "n=16", "k=4", "dtype=f32,f64", "--trials", 2]
        table = cells(self.ridgeline(*words)[0])
        tasks = [f"matmul m={m} n=16 k=4 dtype={dtype}" for m in (8, 16) for dtype in ("f32", "f64")]
        self.assertEqual([row[:2] for row in table[1:]], [[str(i + 1), task] for i, task in enumerate(tasks)])
        self.assertEqual([(s["task"], s["trials"]) for s in self.json("studies")], [(t, 2) for t in tasks])
        self.assertEqual([study["study"] for study in self.json(*words, "--skip-tuned")], [1, 2, 3, 4])

    def test_a_table_keeps_its_names_and_tunes_a_repeated_task_once(self):
        rows = "name,op,m,n\n=fc1,dense,8,16\n,matmul,4,8\nfc2,dense,8,16\n"
        (self.folder / "layers.csv").write_text(rows)
        studies = self.json("tune", "layers.csv", "k=4", "--trials", 1)
        self.assertEqual([(s["name"], s["study"]) for s in studies], [("=fc1", 1), (None, 2), ("fc2", 1)])
        self.assertEqual(studies[1]["task"], "matmul m=4 n=8 k=4 dtype=f32")

    def test_names_and_remarks_are_free_text(self):
        (self.folder / "layers.csv").write_text("name,op,m,n,k,remarks\nsecond,matmul,4,8,4,mean time\n")
        self.assertEqual([s["name"] for s in self.json("tune", "layers.csv", "--trials", 1)], ["second"])

    def test_a_mistake_in_the_last_task_is_found_before_the_first_is_tuned(self):
        (self.folder / "layers.csv").write_text("op,m,n,k\nmatmul,8,8,8\nmatmul,8,eight,8\n")
        self.assertRegex(self.ridgeline("tune", "layers.csv", status=2)[1], "layers.csv, line 3: n .*eight")
        _, err = self.ridgeline("tune", "matmul", "m=8,2", "n=4", "k=8", "--only", "mr=8", status=2)
        self.assertIn("matmul m=2 n=4 k=8: ", err)
        self.assertEqual(self.json("studies"), [])

    def test_a_task_that_fails_does_not_stop_the_next(self):
        (self.folder / "fill.c").write_text(FILL)
        studies = self.json("tune", "fill.c", "FAULT=1,0", status=1)
        self.assertEqual([study["ok"] for study in studies], [0, 1])

    def test_an_interruption_ends_with_the_table_so_far(self):
        tuner = self.start("tune", "matmul", "m=48,64", "n=40", "k=33", "--time", 600, "--json")
        wait_until(lambda: any(study["trials"] for study in self.json("studies")), "a trial")
        tuner.send_signal(signal.SIGINT)
        out, _ = tuner.communicate()
        self.assertEqual((tuner.returncode, len(json.loads(out)), len(self.json("studies"))), (130, 1, 1))

    def test_studies_side_by_side_mark_the_knobs_that_differ(self):
        for rows in (2, 4):
            config = f"cols=n,rows=m,nv=1,mr={rows}"
            self.json("tune", "matmul", "m=16", "n=64", "k=32", "--config", config)
        table = {row[0]: row[1:] for row in cells(self.ridgeline("studies", 2, 1)[0])}
        self.assertEqual((table["study"], table["* mr"], table["nv"]), (["#2", "#1"], ["4", "2"], ["1", "1"]))
        second, first = (study["best"]["time_s"] for study in self.json("studies", 2, 1))
        self.assertAlmostEqual(float(table["time against #2"][1][:-1]) * second / first, 1, delta=0.01)
        self.assertIn("no study 7", self.ridgeline("studies", 1, 7, status=2)[1])


if __name__ == "__main__":
    unittest.main()
