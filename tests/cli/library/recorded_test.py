"""Replays, imports, comparisons and cost models, on a small space whose answers follow from a formula."""

import csv
import gzip
import itertools
import json
import unittest

from harness import MATMUL, ProgramTest, wait_until

VALUES = {"x": [1, 2, 4, 8, 16, 32], "y": [0.5, 1.0, 2.0, 4.0], "=mode": ["a", "b,c"], "fast": [False, True]}
BEST = {"x": 8, "y": 2.0, "=mode": "b,c", "fast": True}
STRATEGIES = ["auto", "random", "grid", "ga", "anneal", "xgb", "ga-dqn"]


def time_ms(config):
    if config["x"] == 1:
        return "RuntimeFailedConfig"
    steps = [abs(values.index(config[name]) - values.index(BEST[name])) for name, values in VALUES.items()]
    return 2.0 + sum(step * weight for step, weight in zip(steps, (1.0, 0.7, 0.4, 0.25), strict=True))


def cache(clock=time_ms, device="Gpu"):
    configs = [dict(zip(VALUES, values, strict=True)) for values in itertools.product(*VALUES.values())]
    entries = {str(i): {**c, "time": clock(c)} for i, c in enumerate(configs) if c["x"] * c["y"] <= 32}
    header = {"device_name": device, "kernel_name": "k", "tune_params_keys": list(VALUES)}
    return json.dumps({**header, "tune_params": VALUES, "cache": entries})


class RecordedTest(ProgramTest):
    """Of the 96 combinations, 84 are in the space, and 16 of those fail."""

    file = "it's a space.json.gz"

    def setUp(self):
        super().setUp()
        (self.folder / self.file).write_bytes(gzip.compress(cache().encode()))

    def configs(self, study):
        return [trial["config"] for trial in self.json("trials", study["study"])]

    def refused(self, *words):
        out, err = self.ridgeline(*words, status=2)
        self.assertEqual((out, err.count("\n")), ("", 1), err)
        return err

    def test_every_strategy_uses_up_the_space_and_reports_the_recorded_best(self):
        self.assertEqual(self.json("space", self.file)["size"], 84)
        for strategy in STRATEGIES:
            study = self.json("tune", self.file, "--strategy", strategy, "--trials", 500)
            self.assertEqual((study["device"], study["recorded"]), ("replay", True))
            self.assertEqual((study["trials"], study["ok"]), (84, 68))
            self.assertEqual((study["best"]["config"], study["best"]["time_s"]), (BEST, 0.002))

    def test_compare_makes_the_trials_that_tune_does_and_stores_nothing(self):
        words = ["--strategies", ",".join(STRATEGIES), "--seeds", 1, "--seed", 7, "--trials", 30]
        report = self.json("compare", self.file, *words, "--csv", "curves.csv")
        self.assertFalse((self.folder / "library.db").exists())
        self.assertEqual(
            len((self.folder / "curves.csv").read_text().splitlines()), 1 + len(STRATEGIES) * 2 * 30
        )
        for entry in report["strategies"]:
            words = ["--strategy", entry["name"], "--seed", 7, "--trials", 30, "--no-transfer"]
            trials = self.json("trials", self.json("tune", self.file, *words)["study"])
            shares = [0.002 / trial["time_s"] if trial["time_s"] else 0 for trial in trials]
            self.assertEqual(entry["share"]["mean"], list(itertools.accumulate(shares, max)), entry["name"])

    def test_compare_gives_the_same_bands_on_any_number_of_threads(self):
        words = ["compare", self.file, "--strategies", "ga-dqn:hidden=8,4,xgb", "--seeds", 6, "--trials", 40]
        one, three = ([s["share"] for s in self.json(*words, "--jobs", n)["strategies"]] for n in (1, 3))
        self.assertEqual(one, three)
        self.assertLess(one[0]["low"][2], one[0]["high"][2])
        self.assertIn("ga-dqn:hidden=8,4", self.ridgeline(*words)[0])

    def test_a_budget_of_failures_is_spent_and_has_no_winner(self):
        (self.folder / "bad.json").write_text(cache(lambda _: "CompilationFailedConfig"))
        for strategy, budget in itertools.product(STRATEGIES, (1, 2, 10, 30)):
            study = self.json("tune", "bad.json", "--strategy", strategy, "--trials", budget, status=1)
            self.assertEqual((study["trials"], study["best"]), (budget, None))
        self.assertIn("no optimum", self.refused("compare", "bad.json"))

    def test_resume_keeps_the_options_and_the_narrowing_until_it_is_widened(self):
        words = ["--strategy", "ga", "--option", "population=4", "--only", "x=4..8", "--only", "fast=true"]
        self.json("tune", self.file, *words, "--trials", 5)
        study = self.json("resume", 1, "--trials", 50)
        self.assertEqual((study["options"], study["trials"]), ({"population": "4"}, 16))
        self.assertIn("no untried config is left with x=4,8 fast=true", study["message"])
        self.assertEqual({(c["x"], c["fast"]) for c in self.configs(study)}, {(4, True), (8, True)})
        self.assertEqual(self.json("resume", 1, "--only", "fast=all")["trials"], 32)
        self.assertIn("no valid config", self.refused("resume", 1, "--only", "x=32", "--only", "y=4"))
        self.assertEqual(self.json("resume", 1, "--only", "all")["trials"], 84)

    def test_a_changed_file_cannot_be_resumed_and_there_is_no_kernel_to_export(self):
        self.json("tune", self.file, "--config", "x=8,y=4")
        (self.folder / self.file).write_text(cache(lambda _: 1.0))
        self.assertIn("has changed", self.refused("resume", 1))
        self.assertIn(
            "use one of: defines, json, csv", self.refused("export", 1, "--format", "lib", "-o", "out")
        )
        self.assertIn("'=mode", self.ridgeline("export", 1, "--format", "csv", "-o", "-")[0])

    def test_import_stores_the_same_times_once_and_nothing_if_a_file_is_bad(self):
        (self.folder / "copy.json").write_text(cache())
        (self.folder / "cut.json").write_text(cache()[:-20])
        self.assertIn("cannot read absent.json", self.refused("import", self.file, "absent.json"))
        self.assertEqual(self.json("studies"), [])
        counts = self.json("import", self.file, "copy.json", "cut.json")
        expected = {"records": 251, "ok": 203, "tasks": 2, "skipped": 1, "duplicates": 84}
        self.assertEqual(counts, {**expected, "studies": [1, 1, 2]})
        self.assertEqual(self.json("studies")[0]["best"]["config"], BEST)

    def test_a_cache_lends_its_names_to_the_t4_file_of_the_same_times(self):
        results = []
        for entry in json.loads(cache())["cache"].values():
            time = entry.pop("time")
            invalidity = "runtime" if isinstance(time, str) else "correct"
            measurements = [{"name": "time", "value": time, "unit": ""}]
            results.append({"configuration": entry, "invalidity": invalidity, "measurements": measurements})
        (self.folder / "t4.json").write_text(json.dumps({"results": results}))
        self.assertEqual(self.json("import", "t4.json", self.file)["duplicates"], 84)
        self.assertEqual([study["device_model"] for study in self.json("studies")], ["Gpu"])

    def test_a_replay_starts_from_the_same_kernel_on_another_device_but_never_from_its_own_file(self):
        tune = ["tune", self.file, "--trials", 8, "--seed", 3]
        cold = self.configs(self.json(*tune))
        self.assertNotEqual(cold[0], BEST)
        self.json("import", self.file)
        self.assertEqual(self.configs(self.json(*tune)), cold)
        (self.folder / "other.json").write_text(
            cache(lambda c: 3 * time_ms(c) if c["x"] > 1 else 99, "Slow GPU")
        )
        self.json("import", "other.json")
        taught = self.configs(self.json(*tune))
        self.assertEqual(taught[0], BEST)
        self.assertEqual(self.configs(self.json(*tune)), taught)
        self.assertEqual(self.configs(self.json(*tune, "--no-transfer")), cold)

    def test_a_t1_problem_has_a_space_but_no_times(self):
        knobs = [{"Name": "x", "Values": "range(1, 5)"}, {"Name": "y", "Values": "[1, 2]"}]
        problem = {"ConfigurationSpace": {"TuningParameters": knobs, "Conditions": [{"Expression": "x > y"}]}}
        (self.folder / "t1.json").write_text(json.dumps(problem))
        space = self.json("space", "t1.json")
        self.assertEqual(
            (space["size"], space["exact"], space["knobs"][0]["values"]), (5, True, [1, 2, 3, 4])
        )
        self.assertIn("is a T1 problem", self.refused("import", "t1.json"))
        self.assertIn('"KernelSpecification" is missing', self.refused("tune", "t1.json"))

    def test_bad_options_say_what_is_allowed(self):
        tune = ["tune", self.file, "--strategy"]
        self.assertIn("Known: population, elites", self.refused(*tune, "ga", "--option", "populaton=3"))
        self.assertIn("from 2 to 10,000, not '1'", self.refused(*tune, "ga", "--option", "population=1"))
        self.assertIn("one of regression, rank", self.refused(*tune, "xgb", "--option", "loss=l2"))
        self.assertIn("no features named 'loops'", self.refused(*tune, "xgb", "--option", "features=loops"))
        self.assertIn("it has none", self.refused(*tune, "auto", "--option", "a=1"))
        self.assertIn(", ".join(STRATEGIES), self.refused("compare", self.file, "--strategies", "nonesuch"))
        self.assertIn("device replay", self.refused("tune", self.file, "--device", "cpu"))
        self.assertEqual(self.json("studies"), [])

    def test_a_model_picks_first_for_every_strategy_and_is_scored_on_other_studies(self):
        def scaled(function):
            return lambda c: function(time_ms(c)) if c["x"] > 1 else "RuntimeFailedConfig"

        (self.folder / "like.json").write_text(cache(scaled(lambda ms: 3 * ms), "Slow GPU"))
        (self.folder / "unlike.json").write_text(cache(scaled(lambda ms: 1 / ms), "Odd GPU"))
        self.json("import", self.file, "like.json", "unlike.json")
        self.assertEqual(self.json("model", "train", 1, "-o", "k.model")["trials"], 84)
        like, unlike = self.json("model", "test", "k.model", 2, 3)
        self.assertGreater(like["rank_correlation"], 0.98)
        self.assertEqual(like["regret"]["top_1"], 0)
        self.assertLess(unlike["rank_correlation"], 0.1)
        self.assertAlmostEqual(unlike["regret"]["top_1"], 1 - 2 / 6.05, places=5)
        for strategy in STRATEGIES:
            words = ["tune", "like.json", "--strategy", strategy, "--model", "k.model", "--trials"]
            self.assertEqual(self.configs(self.json(*words, 1)), [BEST])
            self.assertEqual(self.json(*words, 100)["trials"], 84)
        self.assertIn(
            "does not fit this task: it reads 'x'", self.refused("tune", *MATMUL, "--model", "k.model")
        )
        self.assertIn("not a Ridgeline model", self.refused("tune", *MATMUL, "--model", "like.json"))

    def test_features_are_a_table_whose_names_stay_text(self):
        self.json("import", self.file)
        rows = list(csv.DictReader(self.ridgeline("model", "features", 1)[0].splitlines()))
        best = min((row for row in rows if row["time_s"]), key=lambda row: float(row["time_s"]))
        self.assertEqual((len(rows), best["x*y"], best["'=mode=b,c"], best["'=mode=a"]), (84, "16", "1", "0"))

    def test_steer_changes_a_study_that_another_process_runs(self):
        process = self.start("tune", *MATMUL, "--trials", 100000, "--strategy", "ga", "--json")
        wait_until(lambda: self.json("studies"), "the study")
        self.ridgeline("steer", 1, "--pause")
        paused = wait_until(lambda: [s for s in self.json("studies") if s["state"] == "paused"], "the pause")
        before = paused[0]["trials"]
        self.assertIn("no limit on time", self.refused("steer", 1, "--only", "unroll=1", "--time", 5))
        self.assertEqual(self.json("studies")[0]["only"], [])
        self.ridgeline("steer", 1, "--only", "unroll=2", "--run")
        wait_until(lambda: self.json("studies")[0]["trials"] > before + 3, "more trials")
        self.ridgeline("steer", 1, "--stop")
        study = json.loads(process.communicate()[0])
        self.assertEqual({config["unroll"] for config in self.configs(study)[before:]}, {2})
        self.assertIn("is not running", self.refused("steer", 1, "--trials", 5))


if __name__ == "__main__":
    unittest.main()
