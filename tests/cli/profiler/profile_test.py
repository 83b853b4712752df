"""`profile`, on programs that use NVTX and on a stand-in for CUPTI."""

import json
import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from harness import PROGRAM, ProgramTest
from stand_in import FOLDER, use_stand_in

NVTX = Path(PROGRAM).with_name("nvtx_program")
PYTHON = os.environ.get("RIDGELINE_TEST_PYTHON")
SCRIPT = """
import multiprocessing, threading, nvtx

@nvtx.annotate("leaf", color="red", domain="app", category="io", payload=3)
def leaf():
    nvtx.mark("tick")

def work():
    for _ in range(100):
        with nvtx.annotate("branch", domain="app"):
            leaf()

if __name__ == "__main__":
    with nvtx.annotate("all"):
        for kind in (threading.Thread, multiprocessing.get_context("fork").Process):
            other = kind(target=work)
            other.start()
            other.join()
"""


class Profiling(ProgramTest):
    def profile(self, *words, status=0):
        return self.ridgeline("profile", "-o", "run.trace", *words, status=status)

    def counts(self, report="nvtx"):
        return {
            row["name"]: row["count"] for row in self.json("stats", "run.trace", "--report", report)["rows"]
        }

    def events(self):
        self.ridgeline("convert", "run.trace", "-o", "run.json")
        return json.loads((self.folder / "run.json").read_text())["traceEvents"]

    def assert_each_inside(self, inner, outer):
        """In order on each thread, each `inner` lies in its own `outer`."""
        spans = {inner: [], outer: []}
        for event in self.events():
            if event["name"] in spans:
                start = round(1000 * event["ts"])
                spans[event["name"]].append(
                    (event["pid"], event["tid"], start, start + round(1000 * event["dur"]))
                )
        for child, parent in zip(sorted(spans[inner]), sorted(spans[outer]), strict=True):
            self.assertTrue(
                child[:2] == parent[:2] and parent[2] <= child[2] <= child[3] <= parent[3], (child, parent)
            )


class AnyProgram(Profiling):
    def test_input_output_and_status_pass_through_and_the_environment_is_not_stored(self):
        self.environment["SECRET"] = "hunter2"
        words = [
            "profile",
            "--",
            "sh",
            "-c",
            'cat; echo "$@" >&2; sleep 0.2; exit 7',
            "sh",
            "--help",
            "-o",
            "--",
        ]
        process = self.start(*words, stdin=subprocess.PIPE)
        out, err = process.communicate("typed")
        self.assertEqual((out, process.returncode), ("typed", 7))
        self.assertIn("--help -o --\n", err)
        self.assertLessEqual(err.count("GPU activity is off"), 1)
        self.assertNotIn(b"hunter2", (self.folder / "run.trace").read_bytes())
        self.assertLessEqual({"CPU (%)", "Memory (MiB)"}, {event["name"] for event in self.events()})

    def test_bad_usage_runs_nothing(self):
        self.assertIn("no-such-program", self.profile("--", "no-such-program", status=2)[1])
        self.assertIn("name the program", self.profile(status=2)[1])
        self.assertIn(
            "cannot write", self.ridgeline("profile", "-o", "no/x", "--", "touch", "ran", status=2)[1]
        )
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_daemon_that_outlives_the_program_is_named(self):
        script = (
            "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True, "
            "stdout=s.DEVNULL, stderr=s.DEVNULL).pid)"
        )
        out, err = self.profile("--", sys.executable, "-c", script)
        os.kill(int(out), signal.SIGKILL)
        self.assertIn(f"lacks what these went on to do: sleep (process {int(out)})\n", err)
        self.assertIn("sleep", str(self.json("stats", "run.trace")["warnings"]))
        self.assertNotIn("lacks", self.profile("--", "true")[1])

    @unittest.skipUnless(PYTHON, "RIDGELINE_TEST_PYTHON names no Python that has the nvtx package")
    def test_python(self):
        self.profile("--", PYTHON, "-c", SCRIPT)
        self.assertEqual(self.counts(), {"all": 1, "branch": 200, "leaf": 200})
        self.assert_each_inside("leaf", "branch")
        leaf = next(event for event in self.events() if event["name"] == "leaf")
        self.assertEqual(
            (leaf["cat"], leaf["args"]), ("nvtx:app", {"color": "#ff0000", "category": "io", "payload": 3})
        )


@unittest.skipUnless(NVTX.exists(), "NVTX's headers are not installed")
class Nvtx(Profiling):
    def test_threads_and_children_give_exact_counts_and_nesting(self):
        self.profile("--", NVTX, "threads")
        pairs = 3 * 20000 + 7 + 2 + 5
        self.assertEqual(self.counts(), {"main": 1, "handed over": 1, "outer": pairs, "inner é": pairs})
        self.assertEqual(self.json("stats", "run.trace")["warnings"], [])
        self.assert_each_inside("inner é", "outer")
        events = self.events()
        self.assertEqual(len({event["pid"] for event in events if event["name"] == "outer"}), 3)
        self.assertIn(
            "worker 2", [event["args"]["name"] for event in events if event["name"] == "thread_name"]
        )

    def test_domains_colours_categories_payloads_and_mistakes(self):
        _, err = self.profile("--", NVTX, "attributes")
        events = {event["name"]: event for event in self.events()}
        full = events["<b>registered</b>"]
        self.assertEqual(
            (full["cat"], full["args"]),
            ("nvtx:solver", {"color": "#12ab34", "category": "set-up", "payload": -5}),
        )
        self.assertLessEqual({"default", "name 0", "name 1", "name 2", "bad \ufffd"}, set(events))
        self.assertIn("pops with no range open: 1", err)
        self.assertIn("not valid UTF-8: 1", err)

    def test_what_came_before_a_kill_is_kept(self):
        _, err = self.profile("--", NVTX, "crash", status=128 + signal.SIGKILL)
        self.assertEqual(self.counts(), {"outer": 5, "inner é": 5, "doomed": 1})
        self.assertIn("ranges that never ended: 1", err)

    def test_a_relative_temporary_folder_holds_when_the_program_changes_folder(self):
        (self.folder / "scratch").mkdir()
        self.environment["TMPDIR"] = "scratch"
        self.profile("--", "sh", "-c", 'cd / && exec "$0"', NVTX)
        self.assertEqual(self.counts(), {"outer": 5, "inner é": 5})

    def test_lost_records_come_with_their_true_cause(self):
        for mode, cause in (("no-files", "too many files open"), ("small-files", "the size of a file")):
            self.assertRegex(self.profile("--", NVTX, mode)[1], f"records lost because .*{cause}")
            self.assertGreaterEqual(self.counts()["outer"], 5)
        self.assertIn(
            "the program removed", self.profile("--", "sh", "-c", 'rm -r "${RIDGELINE_SPOOL:?}"')[1]
        )

    def test_a_signal_reaches_the_program_and_the_trace_is_still_written(self):
        process = self.start("profile", "--", NVTX, "wait")
        self.assertEqual(process.stdout.readline(), "ready\n")
        process.terminate()
        process.communicate()
        self.assertEqual((process.returncode, self.counts()["doomed"]), (128 + signal.SIGTERM, 1))

    def test_only_the_wanted_time_is_kept(self):
        # The program does seven of each, sleeps for three seconds, and does one more.
        for words, count in ((["--range", "wanted"], 2), (["--delay", 2.5], 1), (["--duration", 2.5], 7)):
            self.profile(*words, "--", NVTX, "phases")
            self.assertEqual(self.counts()["outer"], count, words)
        self.assertIn("no NVTX range named 'absent'", self.profile("--range", "absent", "--", NVTX)[1])

    def test_none_is_lost_in_a_million(self):
        self.profile("--", NVTX.with_name("nvtx_loop"), 2, 500_000)
        self.assertEqual(self.counts(), {"inner loop": 1_000_000})


@unittest.skipUnless((FOLDER / "libcupti.so.13").exists(), "CUPTI 13 is not installed")
class Cupti(Profiling):
    def setUp(self):
        super().setUp()
        use_stand_in(self)

    def test_records_become_events_on_the_ranges_clock(self):
        _, err = self.profile("--", NVTX, "gpu")
        self.assertIn("GPU records that CUPTI dropped: 11", err)
        self.assertIn("could not time: 1", err)
        self.assertEqual(self.counts("kernels"), {"saxpy(float*)": 1, "node": 2})
        self.assertLessEqual({"cudaLaunchKernel", "cuGraphLaunch"}, set(self.counts("api")))
        (step,) = self.json("stats", "run.trace", "--report", "nvtx-gpu")["rows"]
        self.assertEqual((step["name"], step["gpu_ops"]), ("step", 2))
        (gpu,) = self.json("stats", "run.trace", "--report", "gpu")["rows"]
        self.assertEqual((gpu["name"], gpu["busy_ns"]), ("GPU 1 (Stand-in GPU)", 700 + 100 + 60))
        found = {event["name"]: event.get("args") for event in self.events()}
        place = {"device": 1, "stream": 13}
        kernel = {"grid": [2, 3, 4], "block": [32, 5, 6], "registers per thread": 40, "shared memory": 128}
        self.assertEqual(found["saxpy(float*)"], {**kernel, **place, "correlation": 1})
        self.assertEqual(
            found["[CUDA memcpy Host-to-Device]"],
            {"bytes": 5_000_000_000, "from": "Pinned", "to": "Device", **place, "correlation": 6},
        )
        self.assertEqual(found["[CUDA memcpy Peer-to-Peer]"]["correlation"], 7)
        self.assertEqual(found["[CUDA memset]"], {"bytes": 64, "value": 7, **place, "correlation": 8})
        self.assertEqual((found["Stream sync"], found["node"]["in a graph"]), (place, True))
        self.assertEqual(found["GPU 0 clock (MHz)"], {"value": 1500})

    def test_work_that_was_launched_between_start_and_stop_is_kept(self):
        self.profile("--profiler-api", "--", NVTX, "gpu")
        self.assertEqual(self.counts("kernels"), {"node": 2})

    def test_nvtx_goes_on_when_another_profiler_has_cupti(self):
        self.environment["STAND_IN_TAKEN"] = "1"
        self.assertIn("GPU activity is off: another profiler", self.profile("--", NVTX, "gpu")[1])
        self.assertEqual(self.counts("spans"), {"step": 1})


if __name__ == "__main__":
    unittest.main()
