"""However a study is cut short, it loses at most the trial in flight and leaves no process behind."""

import contextlib
import json
import os
import random
import signal
import time
import unittest
from pathlib import Path

from harness import MATMUL, ProgramTest, as_measured, wait_until


def living_parent(pid):
    """None for a process that has ended."""
    with contextlib.suppress(OSError):
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
        if state not in "ZX":
            return int(parent)
    return None


def children_of(pid):
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and living_parent(name) == pid]


class Interruption(ProgramTest):
    def setUp(self):
        super().setUp()
        self.tuner = self.start("tune", *MATMUL, "--time", 600, "--json", start_new_session=True)
        self.wait_for_trials(5)
        self.workers = children_of(self.tuner.pid)
        self.assertGreaterEqual(len(self.workers), 2)
        self.assertEqual(self.json("studies")[0]["state"], "running")
        self.stored = self.json("trials", 1)

    def wait_for_trials(self, count):
        wait_until(lambda: any(study["trials"] >= count for study in self.json("studies")), f"{count} trials")

    def expect_clean_end(self, state):
        wait_until(lambda: all(living_parent(pid) is None for pid in self.workers), "the workers to end")
        study = self.json("studies")[0]
        self.assertEqual(study["state"], state)
        self.assertEqual(as_measured(self.json("trials", 1)[: len(self.stored)]), as_measured(self.stored))
        self.ridgeline("export", 1, "--format", "lib", "-o", "out")

        self.assertEqual(self.json("resume", 1, "--trials", 3)["trials"], study["trials"] + 3)
        configs = [json.dumps(trial["config"]) for trial in self.json("trials", 1)]
        self.assertEqual(len(set(configs)), len(configs))

    def test_ctrl_c(self):
        self.assertIn("still running", self.ridgeline("resume", 1, status=2)[1])
        os.killpg(self.tuner.pid, signal.SIGINT)  # As a terminal does.
        out, err = self.tuner.communicate()
        self.assertEqual(self.tuner.returncode, 130)
        self.assertIn("ridgeline resume 1", err)
        study = json.loads(out)
        self.assertEqual([study], self.json("studies"))
        self.assertEqual(study["ok"], study["trials"])
        self.expect_clean_end("stopped")

    def test_kill_9(self):
        self.tuner.kill()
        self.tuner.wait()
        self.expect_clean_end("interrupted")

    def test_each_killed_worker_costs_at_most_one_trial(self):
        killed = len(self.workers)
        for pid in self.workers:
            os.kill(pid, signal.SIGKILL)
        self.wait_for_trials(len(self.json("trials", 1)) + 20)
        self.workers = children_of(self.tuner.pid)
        self.tuner.terminate()
        study = json.loads(self.tuner.communicate()[0])
        self.assertLessEqual(study["trials"] - study["ok"], killed)
        self.expect_clean_end("stopped")


class KilledAtRandom(ProgramTest):
    def test_the_library_stays_whole_and_keeps_every_finished_trial(self):
        """The first kills land while the library is made. RIDGELINE_TEST_KILLS=200 is the full run."""
        kills = int(os.environ.get("RIDGELINE_TEST_KILLS", "12"))
        draw, seen = random.Random(1), {}
        for kill in range(kills):
            going_on = seen and draw.random() < 0.7
            tuner = self.start(*(["resume", max(seen)] if going_on else ["tune", *MATMUL]), "--time", 600)
            if kill % 4 == 3:
                before = sum(map(len, seen.values()))
                wait_until(
                    lambda n=before: sum(each["trials"] for each in self.json("studies")) > n, "a trial"
                )
            time.sleep(draw.uniform(0, min(0.6, 0.01 * (kill + 1) ** 2)))
            if seen:
                seen[max(seen)] = self.json("trials", max(seen))
            tuner.kill()
            tuner.communicate()
            self.assertEqual(tuner.returncode, -signal.SIGKILL)
            self.assertEqual(self.json("library", "verify")["faults"], [])
            for study in self.json("studies"):
                number, known = study["study"], seen.get(study["study"], [])
                self.assertEqual(study["state"], "interrupted")
                if number >= max(seen, default=0) or kill == kills - 1:
                    seen[number] = self.json("trials", number)
                    self.assertEqual(seen[number][: len(known)], known)
                self.assertEqual(
                    [trial["number"] for trial in seen[number]], [*range(1, study["trials"] + 1)]
                )
        self.assertTrue(any(seen.values()))


if __name__ == "__main__":
    unittest.main()
