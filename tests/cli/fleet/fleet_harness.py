"""A real nats-server on loopback for each test, through `ridgeline fleet serve`, and workers that join it."""

import json
import os
import shutil
import signal
import unittest
from pathlib import Path

from harness import ProgramTest, wait_until

SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")


@unittest.skipUnless(SERVER, "nats-server is not installed")
class FleetTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment["XDG_CONFIG_HOME"] = str(self.folder / "config")
        for name in ("RIDGELINE_JOIN", "RIDGELINE_CREDS"):
            self.environment.pop(name, None)

    def serve(self, *words, port=0):
        # Its settings file must take the folder's name as text.
        self.home = self.folder / 'the "fleet" $HOME\\'
        self.server = self.start("fleet", "serve", "--dir", self.home, "--port", port, "--json", *words)
        line = self.server.stdout.readline()
        self.assertTrue(line, line or self.server.stderr.read())
        self.fleet = json.loads(line)
        self.port = int(self.fleet["url"].rpartition(":")[2])
        self.environment["RIDGELINE_CREDS"] = self.fleet["client_creds"]

    def nats_process(self):
        """The id of the nats-server that this test's `fleet serve` started."""
        children = Path(f"/proc/{self.server.pid}/task/{self.server.pid}/children")
        return int(wait_until(lambda: children.read_text().strip(), "nats-server"))

    def kill_server(self):
        os.kill(self.nats_process(), signal.SIGKILL)

    def worker(self, key, *words):
        access = ["--join", self.fleet["url"], "--creds", self.fleet["worker_creds"]]
        return self.joined(self.start("worker", *access, "--key", key, *words))

    def joined(self, worker):
        """One that joins a running study may say what it has taken up first."""
        said = ""
        while "has joined" not in said and (line := worker.stderr.readline()):
            said += line
        self.assertIn("has joined", said)
        return worker

    def replayer(self, name, share=1):
        return self.worker("sim", "--device", "replay", "--share", share, "--name", name)

    def recorded_space(self, configs, trial_ms):
        """Config x takes x + 1 ms, and took `trial_ms` to build."""
        entries = {str(x): {"x": x, "time": x + 1.0, "compile_time": trial_ms} for x in range(configs)}
        path = self.folder / "space.json"
        path.write_text(json.dumps({"tune_params_keys": ["x"], "cache": entries}))
        return path

    def trials(self, study=1):
        """With the worker of each."""
        text = self.ridgeline("export", study, "--format", "json", "-o", "-")[0]
        return json.loads(text)["trials"]

    def await_trials(self, more):
        def count():
            return sum(study["trials"] for study in self.json("studies"))

        goal = count() + more
        wait_until(lambda: count() >= goal, f"{goal} trials")

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=300)
        self.assertEqual(process.returncode, status, err)
        return json.loads(out), err
