"""Workers, the server and the client die, freeze and come back. Every config still ends as one trial."""

import signal
import time
import unittest

from fleet_harness import FleetTest
from harness import wait_until

# The runner's parent is the worker.
KILLER = """/* ridgeline
   kernel one
   knob   KILLS = 0, 1, 2
   output f32 y[1]
*/
#include <signal.h>
#include <unistd.h>
void one(float* y) {
  if (KILLS == 1) kill(getppid(), SIGKILL), pause();
  *y = 1;
}
"""


class Faults(FleetTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def tune(self, configs, *words):
        space = self.recorded_space(configs, 30)
        return self.start(
            "tune",
            space,
            "--device",
            "fleet:sim",
            "--strategy",
            "random",
            "--trials",
            configs,
            "--json",
            *words,
        )

    def assert_each_once(self, configs):
        found = sorted(
            (trial["config"]["x"], trial["status"], round(trial["time_s"] * 1e3)) for trial in self.trials()
        )
        self.assertEqual(found, [(x, "ok", x + 1) for x in range(configs)])

    def test_workers_die_freeze_leave_and_join(self):
        dying, freezing, leaving = (self.replayer(name) for name in ("dying", "freezing", "leaving"))
        study = self.tune(150)
        self.await_trials(9)
        dying.kill()
        freezing.send_signal(signal.SIGSTOP)
        leaving.terminate()
        self.assertEqual(leaving.wait(), 0)
        self.replayer("late")
        self.finish(study)
        self.assert_each_once(150)
        self.assertEqual(self.trials()[-1]["worker"], "late/replay")

        freezing.send_signal(signal.SIGCONT)
        self.assertEqual(self.json("tune", "space.json", "--device", "fleet:sim", "--trials", 8)["ok"], 8)

    def test_the_server_restarts_even_while_the_client_sleeps(self):
        self.replayer("a")
        self.replayer("b")
        study = self.tune(150)
        self.await_trials(5)
        self.kill_server()
        self.assertIn("was killed by signal 9", self.server.stderr.readline())
        self.await_trials(10)
        study.send_signal(signal.SIGSTOP)
        self.kill_server()
        time.sleep(1)
        study.send_signal(signal.SIGCONT)
        self.finish(study)
        self.assert_each_once(150)

    def test_a_config_that_kills_two_workers_is_failed(self):
        workers = [self.worker("box", "--device", "cpu", "--jobs", 1) for _ in range(3)]
        (self.folder / "killer.c").write_text(KILLER)
        self.json("tune", "killer.c", "--device", "fleet:box", "--threads", 1, "--trials", 3)
        trials = {trial["config"]["KILLS"]: trial for trial in self.trials()}
        self.assertEqual([trials[kills]["status"] for kills in range(3)], ["ok", "run_error", "ok"])
        self.assertIn("two workers died", trials[1]["log"])
        self.assertEqual(sum(worker.poll() is None for worker in workers), 1)

    def test_it_is_failed_even_if_they_were_the_last_two(self):
        for _ in range(2):
            self.worker("box", "--device", "cpu", "--jobs", 1)
        (self.folder / "killer.c").write_text(KILLER)
        study = self.start("tune", "killer.c", "--device", "fleet:box", "--threads", 1, "--trials", 3)
        wait_until(lambda: any(each["ok"] < each["trials"] for each in self.json("studies")), "its failure")
        self.assertIsNone(study.poll())
        self.assertIn("two workers died", self.trials()[-1]["log"])

    def test_a_signal_to_every_process_of_a_worker_fails_no_config(self):
        worker = self.worker("box", "--device", "cpu", "--jobs", 1)
        (self.folder / "term.c").write_text(
            KILLER.replace("kill(getppid(), SIGKILL), pause()", "raise(SIGTERM)")
        )
        self.assertEqual(self.json("tune", "term.c", "--device", "fleet:box", "--trials", 3)["ok"], 3)
        self.assertIsNone(worker.poll())

    def test_with_no_worker_left_a_study_can_be_stopped_or_gives_up_and_then_resumes(self):
        worker = self.replayer("a")
        patient = self.tune(200)
        self.await_trials(1)
        hasty = self.tune(200, "--wait", 0, "--db", "other.db")
        self.assertIn("Tuning study 1", hasty.stderr.readline())
        worker.terminate()
        self.assertIn("fleet:sim has no worker; `ridgeline resume`", self.finish(hasty, status=1)[1])
        self.ridgeline("steer", 1, "--stop")
        self.assertLess(self.finish(patient)[0]["trials"], 200)
        self.replayer("b", share=0)
        self.json("resume", 1)
        self.assert_each_once(200)


if __name__ == "__main__":
    unittest.main()
