"""Importing TVM's logs and CSV tables, and exporting what was imported."""

import csv
import gzip
import json
import resource
import signal
import unittest
from collections import Counter

from harness import DATA, ProgramTest

X = ["TENSOR", [1, 8, 14, 14], "float32"]
CONV = ["conv2d_nchw.cuda", [X, ["TENSOR", [16, 8, 3, 3], "float32"], [2, 2], "SAME", 1, "float32"]]
DENSE = ["dense_small_batch.gpu", [["TENSOR", [2, 64], "float32"], ["TENSOR", [10, 64], "float32"]]]


def record(task, tile, costs, error=0, old=False, more=()):
    knobs = [["tile_f", "sp", [-1, tile, 2]], ["order", "re", [1, 0]], *more]
    result = [costs, error, 1.5, 1600000000 + tile]
    if old:
        return json.dumps(
            {"v": 0.1, "r": result, "i": ["cuda ", *task, {}, None, {"i": 1, "t": "", "e": knobs}]}
        )
    return json.dumps(
        {"input": ["cuda", *task, {}], "config": {"entity": knobs}, "result": result, "version": 0.2}
    )


LINES = [
    record(CONV, 8, [0.003, 0.005]),
    record(DENSE, 1, [0.001]),
    record(CONV, 2, [1e9], error=1),
    record(CONV, 4, [0.002], old=True, more=[["unroll", "ot", 512]]),
    record(CONV, 1, [float("nan")]),
]


class ImportTest(ProgramTest):
    def write(self, name, text):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def rows(self, study, *words):
        return [(t["status"], t["time_s"], t["config"]) for t in self.json("trials", study, *words)]

    def bests(self):
        """The title, the time in whole nanoseconds and the config of each."""
        return [
            (s["title"], round(s["best"]["time_s"] * 1e9), s["best"]["config"]) for s in self.json("best")
        ]


class Logs(ImportTest):
    def test_each_task_becomes_a_study_with_its_work_and_statuses(self):
        counts = self.json("import", self.write("a.log", "\n".join(LINES)))
        self.assertEqual(counts, dict(records=5, ok=3, tasks=2, skipped=0, duplicates=0, studies=[1, 2]))
        knobs = {"tile_f.2": 2, "order": "(1 0)", "unroll": "None"}
        self.assertEqual(
            self.rows(1),
            [
                ("ok", 0.004, {**knobs, "tile_f.1": 8}),
                ("invalid", None, {**knobs, "tile_f.1": 2}),
                ("ok", 0.002, {**knobs, "tile_f.1": 4, "unroll": 512}),
                ("run_error", None, {**knobs, "tile_f.1": 1}),
            ],
        )
        conv, dense = self.json("best")
        self.assertEqual(
            conv["workload"], "conv2d n=1 ic=8 h=14 w=14 oc=16 kh=3 kw=3 stride=2 pad=1 dtype=f32"
        )
        self.assertAlmostEqual(conv["best"]["gflops"], 2 * 16 * 7 * 7 * 8 * 9 / 0.002e9)
        self.assertEqual((dense["workload"], dense["recorded"]), ("dense m=2 n=10 k=64 dtype=f32", True))
        self.assertIn("ridgeline tune dense m=2", self.ridgeline("resume", 2, status=2)[1])

    def test_only_the_records_that_a_log_has_gained_are_added(self):
        self.json("import", self.write("a.log", "\n".join(LINES[:3])))
        respelt = [json.dumps(json.loads(line), sort_keys=True, separators=",:") for line in LINES]
        counts = self.json("import", self.write("b", gzip.compress("\n".join(respelt).encode())), "a.log")
        self.assertEqual((counts["records"], counts["duplicates"]), (8, 6))
        self.assertEqual([study["trials"] for study in self.json("studies")], [2, 1, 2])
        self.assertEqual([study["best"]["time_s"] for study in self.json("best")], [0.001, 0.002])

    def test_a_merge_too_adds_only_the_records_that_a_log_has_gained(self):
        self.json("import", self.write("a.log", "\n".join(LINES[:3])))
        self.json("import", self.write("a.log", "\n".join(LINES)), "--db", "lab.db")
        self.assertEqual(self.json("library", "merge", "lab.db")["duplicates"], 3)
        self.assertEqual(
            self.ridgeline("export", 3, "--format", "autotvm", "-o", "-")[0].splitlines(), LINES[3:]
        )
        self.ridgeline("library", "verify")

    def test_a_messy_log_gives_the_clean_ones_trials_and_names_its_bad_lines(self):
        self.json("import", self.write("a.log", "\n".join(LINES)), "--db", "clean.db")
        messy = ["\ufeff# tuned on Friday", "", "Traceback:", *LINES[:2], "[1, 2]", *LINES[2:], LINES[0][:70]]
        out, err = self.ridgeline("import", self.write("b.log", "\r\n".join(messy)), "--json")
        self.assertEqual(json.loads(out)["skipped"], 3)
        self.assertIn("b.log: skipped 3 records, at lines 3, 6, 10", err)
        self.assertEqual(self.rows(1), self.rows(1, "--db", "clean.db"))

    def test_a_failed_import_changes_nothing_even_on_a_full_disk(self):
        self.json("import", self.write("a.log", LINES[1]))
        big = self.write("big.log", "\n".join(record([f"task{i}", CONV[1]], i, [0.1]) for i in range(3000)))
        self.assertIn(
            "is not a recorded space", self.ridgeline("import", big, self.write("c", "hello"), status=2)[1]
        )

        def limit(size):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        # The first stops the temporary file, and the second the library.
        for size, cause in ((200_000, "temporary folder"), (2_000_000, "library")):
            process = self.start("import", big, preexec_fn=lambda size=size: limit(size))
            self.assertIn(cause, process.communicate()[1])
            self.assertEqual(process.returncode, 1)
        self.assertEqual([study["trials"] for study in self.json("studies")], [1])
        self.ridgeline("library", "verify")

    def test_a_log_exports_whole_or_as_each_tasks_best(self):
        self.json("import", self.write("a.log", "\n".join(LINES)))
        words = ("export", "1-2", "--format", "autotvm", "-o", "-")
        self.assertCountEqual(self.ridgeline(*words)[0].splitlines(), LINES)
        self.assertEqual(self.ridgeline(*words, "--best")[0].splitlines(), [LINES[3], LINES[1]])

    def test_workloads_have_the_work_that_ridgeline_counts_for_their_task(self):
        def tensor(*shape):
            return ["TENSOR", shape, "float32"]

        cases = {
            "conv2d n=1 ic=3 h=9 w=8 oc=4 kh=2 kw=3 stride=2,1 pad=1,0,0,2 layout=nhwc": [
                "topi_nn_conv2d",
                [tensor(1, 9, 8, 3), tensor(2, 3, 3, 4), [2, 1], [1, 0, 0, 2], [1, 1], "NHWC", "float32"],
            ],
            "conv2d n=1 ic=8 h=14 w=14 oc=16 kh=3 kw=3 pad=1,2,1,2 groups=8": [
                "topi_nn_depthwise_conv2d_nchw",
                [X, tensor(8, 2, 3, 3), [1, 1], [1, 2], "float32"],
            ],
            "conv2d n=1 ic=8 h=14 w=14 oc=6 kh=2 kw=2 pad=2,2,1,1 dilation=3 groups=2": [
                "group_conv2d_nchw.cuda",
                [X, tensor(6, 4, 2, 2), 1, "SAME", 3, 2, "float32"],
            ],
            "matmul m=3 n=5 k=4 batch=2": [
                "batch_matmul.cuda",
                [tensor(2, 3, 4), tensor(2, 4, 5), None, "float32", 0, 0],
            ],
        }
        unknown = [["conv2d_transpose_nchw.cuda", CONV[1]], ["my_conv", CONV[1]], ["dense", [X, "null"]]]
        self.json(
            "import", self.write("a.log", "\n".join(record(t, 1, [1.0]) for t in [*cases.values(), *unknown]))
        )
        studies = self.json("studies")
        self.assertEqual(
            [study["workload"] for study in studies], [t + " dtype=f32" for t in cases] + [None] * 3
        )
        for task, study in zip(cases, studies, strict=False):
            best = self.json("tune", *task.split(), "--trials", 1)["best"]
            self.assertAlmostEqual(best["gflops"] * best["time_s"] / study["best"]["gflops"], 1, msg=task)

    def test_ansor_and_metaschedule_have_their_choices_as_knobs(self):
        steps = [["CHW", 1, "local"], ["SP", 2, 0, 64, [4, 8], 1], ["PR", 2, 0, "auto_unroll_max_step$16"]]
        ansor = {"i": [['["f", 64]', "llvm", [], "", 0], [[], steps]], "r": [[0.5], 0, 1, 1], "v": "v0.6"}
        trace = [[["SampleCategorical", [], [[32, 64], [0.5, 0.5]], []], ["SamplePerfectTile", [], [], []]]]
        trace.append([[0, 1], [1, [2, 4, 8]]])
        meta = [[0, [trace, costs, {"kind": "cuda"}, None]] for costs in ([0.25], None)]
        (self.folder / "db").mkdir()
        self.write("db/database_tuning_record.json", "\n".join(map(json.dumps, meta)))
        self.json("import", self.write("ansor.json", json.dumps(ansor)), "db")
        self.assertEqual(
            self.rows(1), [("ok", 0.5, {"split1.0": 4, "split1.1": 8, "unroll1": 16, "sketch": "CHW"})]
        )
        config = {"choice1": 64, "tile1.1": 4, "tile1.2": 8}
        self.assertEqual(self.rows(2), [("ok", 0.25, config), ("run_error", None, config)])


class Tables(ImportTest):
    WANTED = (
        ("ok", 1.2345, {"tile": 8, "scale": 0.5, "mode": "a;b"}),
        ("ok", 0.0025, {"tile": 16, "scale": 2, "mode": "=c"}),
        ("run_error", None, {"tile": 32, "scale": 2, "mode": "=c"}),
    )

    def test_each_spelling_gives_the_same_trials(self):
        spellings = [
            'tile,scale,mode,time_ms\n8,0.5,a;b,"1,234.5"\n16,2,=c,2.5\n32,2,=c,NaN\n',
            "\ufeffRun of Friday;;;\r\n;;;\r\ntile;scale;mode;Time (ms)\r\n"
            '8;0,5;"a;b";1.234,5\r\n16;2;\'=c;2,5\r\n32;2;=c;inf',
            "id\ttile\tscale\tmode\truntime\tcompile_time\r"
            "1\t8\t.5\ta;b\t1.2345 s\t9\r2\t16\t2.0\t=c\t2500us\t8\r3\t32\t2\t=c\tfailed",
            "tile|scale|mode|time\n|||us\n8|0,5|a;b|1\u202f234\u202f500\n16|2|=c|2 500\n32|2|=c|0\n",
            "# note\ntile, scale, mode, status, seconds\n"
            "8, 0.5, a;b, OK, 1.2345\n16, 2, =c, ok, 25e-4\n32, 2, =c, crash,\n",
        ]
        for i, text in enumerate(spellings):
            _, err = self.ridgeline("import", self.write("t.csv", text), "--db", f"{i}.db")
            rows = [
                (status, t and round(t, 9), config) for status, t, config in self.rows(1, "--db", f"{i}.db")
            ]
            self.assertEqual((tuple(rows), err), (self.WANTED, ""), text)

    def test_look_alikes_do_not_hide_the_best(self):
        table = "Kernel,Run time\nblock,power_limit,status,time_us\n"
        table += '8,100,completed,3\n8,200,0,1\n8,200,ok,9\n16,"2'
        _, err = self.ridgeline("import", self.write("t.csv", table))
        self.assertIn("skipped 2 records, at line 6", err)
        self.assertEqual(
            [(time_s, config["power_limit"]) for _, time_s, config in self.rows(1)],
            [(3e-6, 100), (1e-6, 200)],
        )
        _, err = self.ridgeline("import", self.write("t.csv", "a\ttime_s\n1\t401,234\n2\t400\n3\t4"))
        self.assertRegex(err, "401,234 is taken to be a decimal mark; its last row is far faster")
        self.assertEqual([study["study"] for study in self.json("best")], [1, 2])

    def test_what_is_unclear_is_told_and_options_settle_it(self):
        table = self.write("t.csv", "a,time,best of five\n1,2,3\n2,fast,4\n3,1,5,6\n")
        _, err = self.ridgeline("import", table)
        self.assertIn("taken to be in ms", err)
        self.assertIn("skipped 2 records, at lines 3, 4; the first because 'fast' is not a time", err)
        self.json("import", table, "--time-column", "best of five", "--time-unit", "s")
        self.assertEqual(self.rows(2), [("ok", 3, {"a": 1}), ("ok", 4, {"a": 2})])
        self.assertIn("--time-column", self.ridgeline("import", self.write("u.csv", "a,b\n1,2"), status=2)[1])
        twice = self.write("v.csv", "a,a,time_s\n1,2,3")
        self.assertIn("line 1: two columns are headed 'a'", self.ridgeline("import", twice, status=2)[1])

    def test_statistics_are_no_knobs_and_names_keep_their_digits(self):
        table = "build,max_threads,min,mean_ms,max,p99 (ms),stdev,iterations\n007,64,1,2,3,3,0.1,10\n"
        table += "7,64,2,3,4,4,0.2,20\n12345678901234567891,64,2,4,4,4,0.2,20\n"
        self.json("import", self.write("t.csv", table))
        builds = ["007", 7, "12345678901234567891"]
        self.assertEqual([row[2] for row in self.rows(1)], [{"build": b, "max_threads": 64} for b in builds])
        metrics = {"min": 1, "max": 3, "p99 (ms)": 3, "stdev": 0.1, "iterations": 10}
        self.assertEqual(self.json("trials", 1)[0]["metrics"], metrics)
        self.ridgeline("export", 1, "--format", "csv", "-o", "again.csv")
        self.assertEqual(self.json("import", "again.csv")["duplicates"], 3)

    def test_each_row_may_have_its_own_unit(self):
        self.json("import", self.write("t.csv", "unit,time,time_unit\nsimd,900,ns\nscalar,2,us\n"))
        self.assertEqual(self.bests(), [("t", 900, {"unit": "simd"})])

    def test_times_of_different_problems_are_never_compared(self):
        rows = "8,8,1,3\n8,8,2,2\n16,8,1,5\n16,8,2,6\n"
        self.assertEqual(self.json("import", self.write("t.csv", "M,N,tile,time_ns\n" + rows))["tasks"], 2)
        self.assertEqual(
            self.bests(),
            [("t M=8", 2, {"M": 8, "N": 8, "tile": 2}), ("t M=16", 5, {"M": 16, "N": 8, "tile": 1})],
        )
        self.assertRegex(self.ridgeline("best")[0], "t M=8\n.*t M=16\n")
        self.assertRegex(self.ridgeline("tune", "t.csv", status=2)[1], "2 tasks.*ridgeline import t.csv")
        self.assertEqual(self.json("import", "t.csv")["duplicates"], 4)
        self.assertEqual(self.json("import", "t.csv", "--task-columns", "")["tasks"], 1)

        table = self.write("u.csv", "size,order,tile,time_ns\n" + rows)
        self.assertIn("'size' is taken to be a knob", self.ridgeline("import", table)[1])
        self.assertEqual(self.json("import", table, "--task-columns", "size, tile")["tasks"], 4)
        self.assertIn(
            "did you mean 'size'", self.ridgeline("import", table, "--task-columns", "sise", status=2)[1]
        )
        # Rows whose GFLOPS show equal work are of one problem.
        for gflops, tasks in ((8, 2), (4, 1)):
            table = self.write("v.csv", f"size,time_s,gflops\n8,1,8\n16,2,{gflops}\n")
            out, err = self.ridgeline("import", table, "--json")
            self.assertEqual((json.loads(out)["tasks"], err), (tasks, ""))

    def test_cutlass_gives_a_study_for_each_problem(self):
        table = """Problem,Provider,OperationKind,Operation,Disposition,Status,n,c,Filter,\
split_k_slices,cta_m,Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs
1,CUTLASS,conv2d,small,passed,success,1,8,f16:nhwc,1,32,9,2000000,1,0.5,1,4
2,CUTLASS,conv2d,small,not_verified,success,1,8,f16:nhwc,2,32,9,2000000,1,0.25,1,8
1,CUTLASS,conv2d,large,incorrect,success,1,8,f16:nhwc,1,64,9,2000000,1,0.1,1,20
1,CUTLASS,conv2d,huge,not_supported,not_supported,1,8,f16:nhwc,1,256,9,2000000,1,0,,
1,CUTLASS,conv2d,small,passed,success,1,8,f32:nhwc,1,32,9,2000000,1,2,1,1
1,CUTLASS,conv2d,small,failed,internal,4,8,f32:nhwc,1,32,9,8000000,1,0,,
"""
        out, err = self.ridgeline("import", self.write("c.csv", table), "--json")
        self.assertEqual((json.loads(out)["tasks"], err), (3, ""))
        self.assertEqual(
            [(title, time_ns, config["split_k_slices"]) for title, time_ns, config in self.bests()],
            [("c n=1 Filter=f16:nhwc", 250_000, 2), ("c n=1 Filter=f32:nhwc", 2_000_000, 1)],
        )
        self.assertEqual([row[0] for row in self.rows(1)], ["ok", "ok", "wrong_answer", "invalid"])
        self.assertAlmostEqual(self.json("best")[0]["best"]["gflops"], 8)

    def test_google_benchmark_has_units_arguments_repetitions_and_errors(self):
        table = """Running ./bench
Load Average: 0.5, 0.4, 0.3
name,iterations,real_time,cpu_time,time_unit,bytes_per_second,label,error_occurred,error_message,"hits"
"Blur<a, 2>/tile:8/min_time:0.100/real_time",90,900,800,ns,,"a, b",,,3
"Blur<a, 2>/tile:16/repeats:3",50,0.1,0.1,us,,,,,3
"Blur<a, 2>/tile:16/repeats:3",50,1.5,1.5,us,,,,,3
"Blur<a, 2>/tile:16/repeats:3",50,1.4,1.4,us,,,,,3
"Blur<a, 2>/tile:16/repeats:3_mean",3,1,1,us,,,,,3
"Blur<a, 2>/tile:16/repeats:3_median",3,1.4,1.4,us,,,,,3
"Blur<a, 2>/tile:16/repeats:3_stddev",3,0,0,us,,,,,0
"Blur<a, 2>/tile:16/repeats:3_min",3,0.1,0.1,us,,,,,0
"Blur<a, 2>/tile:32",,,,,,,true,"no room"
"Blur<a, 2>_BigO",,4.5,4.4,NlgN,,,,,
"Blur<a, 2>_RMS",,0.06,0.06,,,,,,
"Copy/aligned/64_mean",5,8,8,ns,,,,,
"Copy/aligned/64_median",5,7,7,ns,,,,,
"Copy/aligned/64_stddev",5,1,1,ns,,,,,
"Copy/aligned/4096",100,70,70,ns,,,,,
"running_mean",100,2,2,ms,,,,,
"""
        _, err = self.ridgeline("import", self.write("g.csv", table))
        self.assertRegex(err, r"^[^\n]*no name are taken to be the problem's sizes[^\n]*\n$")
        self.assertEqual(
            self.bests(),
            [
                ("Blur<a, 2>", 900, {"tile": 8}),
                ("Copy/aligned arg1=64", 7, {"arg1": 64}),
                ("Copy/aligned arg1=4096", 70, {"arg1": 4096}),
                ("running_mean", 2_000_000, {"benchmark": "running_mean"}),
            ],
        )
        first, repeated, failed = self.json("trials", 1)
        self.assertAlmostEqual(first["metrics"]["cpu_time_s"] * 1e9, 800)
        self.assertEqual((round(repeated["time_s"] * 1e9), len(repeated["samples_s"])), (1400, 3))
        self.assertEqual((failed["status"], failed["log"]), ("run_error", "no room"))
        renamed = table.replace("real_time,cpu_time,time_unit", "Real Time,CPU Time,Time Unit")
        self.assertEqual(self.json("import", self.write("h.csv", renamed))["duplicates"], 6)
        self.assertEqual(self.json("import", "g.csv", "--task-columns", "")["tasks"], 3)


@unittest.skipUnless(
    (DATA / "results").is_dir(), "the real results are not here; RIDGELINE_DATA names their parent"
)
class RealResults(ImportTest):
    """The expected values are those of ANSWERS.tsv there."""

    def test_cutlass(self):
        counts = self.json("import", DATA / "results/cutlass_gemm.csv")
        self.assertEqual((counts["records"], counts["ok"], counts["tasks"]), (1210, 1200, 10))
        bests = {config["m"]: time_ns for _, time_ns, config in self.bests()}
        self.assertEqual((bests[1024], bests[10240]), (51_318, 43_015_000))

    def test_google_benchmark(self):
        self.assertEqual(self.json("import", DATA / "results/google_benchmark.csv")["ok"], 3)
        self.assertEqual(self.bests(), [("BM_Transpose", 5230, {"tile": 32})])

    def test_ktt(self):
        self.assertEqual(self.json("import", DATA / "results/ktt_t4.json")["ok"], 4)
        self.assertEqual(self.bests(), [("ktt_t4", 53_792, {"multiply_block_size": 64})])


@unittest.skipUnless(
    (DATA / "logs").is_dir(), "the real logs are not here; RIDGELINE_DATA names their parent"
)
class RealFiles(ProgramTest):
    def answers(self, folder):
        with (DATA / folder / "ANSWERS.tsv").open() as file:
            for i, row in enumerate(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)):
                self.environment["RIDGELINE_DB"] = str(self.folder / f"{i}.db")
                yield row, self.json("import", DATA / folder / row["file"])

    def test_logs_have_their_known_counts_and_bests(self):
        statuses = {"1": "invalid", "2": "build_error", "4": "run_error", "6": "build_timeout"}
        for row, counts in self.answers("logs"):
            self.assertEqual(
                (counts["records"], counts["tasks"]), (int(row["records"]), int(row["distinct_tasks"]))
            )
            self.assertEqual(
                self.json("import", DATA / "logs" / row["file"])["duplicates"], counts["records"]
            )
            if row["ok_records"] == "-":
                continue
            bests = [study["best"]["time_s"] for study in self.json("best")]
            self.assertEqual(
                (counts["ok"], len(bests)), (int(row["ok_records"]), int(row["tasks_with_ok_record"]))
            )
            failed = Counter(t["status"] for study in counts["studies"] for t in self.json("trials", study))
            del failed["ok"]
            self.assertEqual(
                failed, {statuses[k]: n for k, n in json.loads(row["failures_by_error_no"]).items()}
            )
            if bests:
                self.assertAlmostEqual(bests[0] / float(row["first_task_best_mean_s"]), 1)
                self.assertAlmostEqual(sum(bests) / float(row["sum_of_task_bests_s"]), 1)

    def test_spaces_have_their_known_counts_and_bests(self):
        for row, counts in self.answers("spaces"):
            self.assertEqual((counts["records"], counts["ok"]), (int(row["configs"]), int(row["valid"])))
            self.assertAlmostEqual(self.json("best")[0]["best"]["time_s"] * 1e3, float(row["best_time_ms"]))


if __name__ == "__main__":
    unittest.main()
