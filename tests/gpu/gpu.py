"""The GPU under test, and the running of programs within a part's time."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time

PROGRAM = os.environ["RIDGELINE"]
SURVEY_S = 120


class Failure(Exception):
    """A check does not hold."""


class Timeout(Failure):
    """Its part's time ran out."""


def require(holds, text):
    """Gives the words that go with either verdict."""
    if not holds:
        raise Failure(text)
    return text


class Gpu:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.kind = options.device.split(":")[0]
        self.out = options.out.resolve()
        self.out.mkdir(parents=True, exist_ok=True)
        self.environment = {**os.environ, "RIDGELINE_DB": str(self.out / "library.db")}
        self.allow(SURVEY_S)
        devices = {device["name"]: device for device in self.ridgeline("devices", "--all")}
        if not devices.get(options.device, {}).get("available"):
            missing = devices.get(self.kind, {})
            raise Failure(
                f"There is no {options.device}. {missing.get('reason', '')} {missing.get('remedy', '')}"
            )
        self.device = devices[options.device]

    def allow(self, time_s):
        self.allowed_s, self.deadline_s = time_s, time.monotonic() + time_s

    def run(self, *command, **environment):
        """Gives stdout and stderr of a command that succeeds."""
        # Files, since a process that hangs in the driver would keep a pipe open.
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd=self.scratch,
                env={**self.environment, **environment},
                start_new_session=True,
            )
            try:
                status = process.wait(self.deadline_s - time.monotonic())
            except subprocess.TimeoutExpired:
                raise Timeout(f"the part's {self.allowed_s:g} s ran out; --timeout gives more") from None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            out.seek(0)
            err.seek(0)
            output, messages = out.read(), err.read()
        require(
            status == 0, f"{os.path.basename(command[0])} exited with {status}: {messages.strip()[-2000:]}"
        )
        return output, messages

    def ridgeline(self, *words):
        return json.loads(self.run(PROGRAM, *words, "--json")[0])

    def tune(self, *words):
        """Gives a study in which every config that fits the GPU was right, and its trials."""
        study = self.ridgeline("tune", *words, "--device", self.options.device, "--seed", 1, "--no-transfer")
        trials = self.ridgeline("trials", study["study"])
        for trial in trials:
            require(
                trial["status"] in ("ok", "invalid"),
                f"{trial['status']} with {trial['config']}: {trial['log']}",
            )
        return study, trials
