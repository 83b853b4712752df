"""The group that measures a fleet on loopback, mostly with workers that replay a recorded space."""

import collections
import contextlib
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from product import BIN, ridgeline
from search import SPACES

SPACE = SPACES / "gemm_RTX_3090.json.gz"
MATMUL = ["matmul", "m=256", "n=256", "k=256", "--threads", 1, "--jobs", 1]


class Fleet(contextlib.ExitStack):
    """A server, and whatever else is started through it, until the block ends."""

    def __init__(self, run):
        super().__init__()
        self.run = run
        self.server = self.start(
            BIN / "ridgeline", "fleet", "serve", "--dir", run.folder / "fleet", "--port", 0, "--json"
        )
        self.access = json.loads(self.server.stdout.readline())
        self.url = self.access["url"]

    def start(self, *words):
        process = subprocess.Popen(
            list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def delay(self, round_trip_ms):
        """For the client and for the workers that join from now on."""
        proxy = self.start(
            sys.executable,
            Path(__file__).with_name("delaying_proxy.py"),
            self.url.rpartition(":")[2],
            round_trip_ms,
        )
        self.url = f"tls://127.0.0.1:{proxy.stdout.readline().strip()}"

    def worker(self, *words):
        return self.start(
            BIN / "ridgeline-worker",
            "--join",
            self.url,
            "--creds",
            self.access["worker_creds"],
            "--key",
            "bench",
            *words,
        )

    def workers(self, count, *words):
        workers = [self.worker(*words) for _ in range(count)]
        for worker in workers:
            if "has joined" not in (line := worker.stderr.readline()):
                raise SystemExit(line)
        return workers

    def kill_server(self):
        # The only child of this block's own `fleet serve`.
        for child in Path(f"/proc/{self.server.pid}/task/{self.server.pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)

    def device(self):
        return ["--device", "fleet:bench", "--join", self.url, "--creds", self.access["client_creds"]]


def tune(run, *words):
    """Gives the study and its trials."""
    library = run.empty_library("fleet")
    study = ridgeline("tune", *words, "--db", library)
    return study, ridgeline("trials", study["study"], "--db", library)


def recorded_s(trial):
    return sum(trial["phases"][phase] for phase in ("build_s", "check_s", "measure_s"))


def period_s(trials):
    """Between two trials, once the study is under way."""
    first = len(trials) // 10
    return (trials[-1]["wall_s"] - trials[first]["wall_s"]) / (len(trials) - 1 - first)


def replayers(run, trial_s):
    """A worker's options, and the share with which an average trial of the space takes `trial_s`."""
    words = [SPACE, "--strategy", "random", "--seed", 1, "--trials", 1000]
    share = trial_s / run.saved("fleet_mean", lambda: statistics.mean(map(recorded_s, tune(run, *words)[1])))
    return ["--device", "replay", "--share", share], share


def added_time(run):
    def pair(task, worker):
        words = [*task, "--strategy", "random", "--seed", 1, "--trials", 100 if run.quick else 300]
        with Fleet(run) as fleet:
            fleet.workers(1, *worker)
            return [tune(run, *words, *device)[1] for device in ([], fleet.device())]

    worker, share = replayers(run, 0.02)
    remote = pair([SPACE], worker)[1]
    waited_s = share * statistics.mean(map(recorded_s, remote[len(remote) // 10 + 1 :]))
    rounds = [pair(MATMUL, ["--device", "cpu"]) for _ in range(1 if run.quick else 3)]
    return {
        "replay_ms": 1e3 * (period_s(remote) - waited_s),
        "matmul_ms": 1e3 * statistics.median(period_s(far) - period_s(near) for near, far in rounds),
    }


def scaling(run):
    worker, share = replayers(run, 1)
    rows = []
    with Fleet(run) as fleet:
        fleet.workers(64, *worker)
        for seed in range(1 if run.quick else 3):
            words = [SPACE, "--seed", seed, "--trials", 1000]
            study, trials = tune(run, *words, *fleet.device())
            linear = share * sum(map(recorded_s, trials)) / 64 / study["wall_s"]
            rows.append((linear, study["best"]["time_s"] / tune(run, *words)[0]["best"]["time_s"] - 1))
    return {"linear": statistics.mean(row[0] for row in rows), "behind": max(row[1] for row in rows)}


def ceiling(run):
    with Fleet(run) as fleet:
        fleet.workers(64, "--device", "replay")
        words = [SPACE, "--seed", 1, "--trials", 1000 if run.quick else 3000, *fleet.device()]
        return {name: 1 / period_s(tune(run, *words, "--strategy", name)[1]) for name in ("auto", "random")}


def latency(run):
    periods_s = []
    for round_trip_ms in (0, 50):
        with Fleet(run) as fleet:
            if round_trip_ms:
                fleet.delay(round_trip_ms)
            fleet.workers(8, *replayers(run, 0.1)[0])
            words = [SPACE, "--strategy", "random", "--seed", 1, "--trials", 400 if run.quick else 1000]
            periods_s.append(period_s(tune(run, *words, *fleet.device())[1]))
    return periods_s[0] / periods_s[1]


def faults(run):
    chance = random.Random(1)
    worker = replayers(run, 0.02 if run.quick else 0.08)[0]
    library = run.empty_library("fleet")
    kills = collections.Counter()
    words = [SPACE, "--strategy", "grid", "--trials", 2000]
    with Fleet(run) as fleet:
        workers = fleet.workers(8, *worker)
        study = fleet.start(BIN / "ridgeline", "tune", *words, "--db", library, *fleet.device())
        while "Tuning" not in (study.stderr.readline() or "Tuning"):
            pass
        while study.poll() is None:
            time.sleep(chance.uniform(0.2, 1.2))
            victim = "server" if kills.total() % 7 == 2 else "workers"
            kills[victim] += 1
            if victim == "server":
                fleet.kill_server()
            else:
                workers = [each for each in workers if each.poll() is None]
                workers.pop(chance.randrange(len(workers))).kill()
                workers += [fleet.worker(*worker) for _ in range(8 - len(workers))]
    trials = ridgeline("trials", 1, "--db", library)
    expected = {json.dumps(trial["config"]): trial["time_s"] for trial in tune(run, *words)[1]}
    found = collections.Counter(json.dumps(trial["config"]) for trial in trials)
    return {
        **kills,
        "lost": len(expected.keys() - found.keys()),
        "twice": found.total() - len(found),
        "blamed": sum(trial["time_s"] != expected.get(json.dumps(trial["config"])) for trial in trials),
    }


def fleet(run):
    if not SPACE.exists():
        print(f"Skipped: there is no {SPACE}. RIDGELINE_DATA names the folder above its own.")
        return

    added = run.saved("fleet_added", lambda: added_time(run))
    for name, what in (("replay_ms", "replayed"), ("matmul_ms", "matmul 256³, against `cpu`")):
        run.figure(f"Added time per trial, {what}", f"{added[name]:.2f} ms", "≤ 5 ms", added[name] <= 5)
    wide = run.saved("fleet_scaling", lambda: scaling(run))
    run.figure(
        "64 workers, 1 s a trial: share of linear speed-up",
        f"{wide['linear']:.1%}",
        "≥ 90%",
        wide["linear"] >= 0.9,
    )
    run.figure(
        "Their best after 1,000 trials, behind one worker's",
        f"{wide['behind']:.1%}",
        "≤ 3%",
        wide["behind"] <= 0.03,
    )
    rate = run.saved("fleet_latency", lambda: latency(run))
    run.figure(
        "8 workers, 0.1 s a trial, 50 ms round trips: share of the rate", f"{rate:.1%}", "≥ 85%", rate >= 0.85
    )
    chaos = run.saved("fleet_faults", lambda: faults(run))
    run.figure(
        f"2,000 trials, with {chaos.get('workers', 0)} workers and {chaos.get('server', 0)} servers killed",
        f"{chaos['lost']} lost, {chaos['twice']} twice, {chaos['blamed']} blamed",
        "none lost, none twice",
        chaos["lost"] == chaos["twice"] == 0,
    )
    for name, pace in run.saved("fleet_ceiling", lambda: ceiling(run)).items():
        run.figure(f"One study's highest rate, with `{name}`", f"{pace:,.0f} trials a second")
