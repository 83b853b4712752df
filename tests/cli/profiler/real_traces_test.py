"""`stats` on real traces, against answers that were computed without Ridgeline."""

import csv
import json
import unittest
from pathlib import Path

from harness import DATA, ProgramTest

TRACES = DATA / "traces"
SPREAD = {"Avg": "avg", "Med": "median", "Min": "min", "Max": "max", "StdDev": "stddev"}
TIMES = {"Time (%)": "percent", "Total Time (ns)": "total_ns"} | {
    f"{a} (ns)": f"{b}_ns" for a, b in SPREAD.items()
}
# Each of nsys's reports: ours, the column that names a row, and our field for each of its figures.
NSYS = {
    "cuda_gpu_kern_sum": ("kernels", "Name", TIMES | {"Instances": "count"}),
    "cuda_api_sum": ("api", "Name", TIMES | {"Num Calls": "count"}),
    "cuda_gpu_mem_time_sum": ("memory", "Operation", TIMES | {"Count": "count"}),
    "cuda_gpu_mem_size_sum": (
        "memory",
        "Operation",
        {"Total (B)": "bytes", "Count": "count"} | {f"{a} (B)": f"{b}_bytes" for a, b in SPREAD.items()},
    ),
    "nvtx_sum": ("nvtx", "Range", TIMES | {"Instances": "count"}),
    "nvtx_gpu_proj_sum": (
        "nvtx-gpu",
        "Range",
        {f"Proj {a} (ns)": f"{b}_ns" for a, b in SPREAD.items()}
        | {
            "Total Proj Time (ns)": "total_ns",
            "Total Range Time (ns)": "range_total_ns",
            "Range Instances": "count",
        }
        | {"Total GPU Ops": "gpu_ops", "Avg Range Lvl": "avg_level", "Avg Num Child": "avg_children"},
    ),
}


def total(rows, field="count"):
    return sum(row[field] for row in rows)


@unittest.skipUnless(
    TRACES.is_dir(), "the real traces are not here; RIDGELINE_DATA names their parent folder"
)
class RealTraces(ProgramTest):
    def rows(self, path, report):
        return self.json("stats", path, "--report", report)["rows"]

    def figures(self, path):
        kernels, spans = self.rows(path, "kernels"), self.json("stats", path, "--report", "spans")
        copies = [row for row in self.rows(path, "memory") if "memset" not in row["name"].lower()]
        top = kernels[0] if kernels else {"name": "-", "count": 0, "total_ns": 0}
        return {
            "kernels": total(kernels),
            "kernel_ns": total(kernels, "total_ns"),
            "kernel_names": len(kernels),
            "top_kernel": top["name"],
            "top_count": top["count"],
            "top_ns": top["total_ns"],
            "memcpys": total(copies),
            "memcpy_bytes": total(copies, "bytes"),
            "api_calls": total(self.rows(path, "api")),
            "nvtx_ranges": total(self.rows(path, "nvtx")),
            "spans": total(spans["rows"]),
            "span_ns": total(spans["rows"], "total_ns"),
        }

    def answers(self):
        lines = [
            line for line in (TRACES / "ANSWERS.tsv").read_text().splitlines() if not line.startswith("#")
        ]
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))

    def test_every_trace_gives_its_known_answers(self):
        for answer in self.answers():
            with self.subTest(answer["file"]):
                found = {
                    name: str(value)
                    for name, value in self.figures(TRACES / answer["file"]).items()
                    if answer[name] != "-"
                }
                self.assertEqual(found, {name: answer[name] for name in found})

    def test_converting_keeps_them(self):
        for answer in self.answers():
            if Path(answer["file"]).stem.split("_")[0] in (
                "two",
                "cupy",
                "fuser",
                "alexnet",
                "array",
                "handwritten",
            ):
                source = TRACES / answer["file"]
                for ending in ("trace", "json"):
                    with self.subTest(answer["file"], ending=ending):
                        copy = self.folder / f"copy.{ending}"
                        self.ridgeline("convert", source, "-o", copy)
                        self.assertEqual(self.figures(copy), self.figures(source))
                        self.assertEqual(self.rows(copy, "nvtx-gpu"), self.rows(source, "nvtx-gpu"))
                json.loads(copy.read_text())

    def test_the_reports_are_those_of_nsight_systems(self):
        paths = sorted((TRACES / "nsys/stats").glob("*.csv"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                name, kind = path.stem.rsplit(".", 1)
                report, title, fields = NSYS[kind]
                ours = sorted(
                    (
                        f"{row['domain']}:{row['name']}" if "domain" in row else row["name"],
                        row.get("style"),
                        *(row[field] for field in fields.values()),
                    )
                    for row in self.rows(TRACES / f"nsys/{name}.sqlite", report)
                )
                theirs = sorted(
                    (row[title], row.get("Style"), *(float(row[column]) for column in fields))
                    for row in csv.DictReader(path.read_text().splitlines())
                )
                self.assertEqual([row[:2] for row in ours], [row[:2] for row in theirs])
                for own, their in zip(ours, theirs, strict=True):
                    for field, a, b in zip(fields.values(), own[2:], their[2:], strict=True):
                        # nsys prints one decimal.
                        self.assertAlmostEqual(a, b, delta=0.0501, msg=f"{field} of {own[0]}")

    def test_a_cut_export_gives_what_is_left_and_is_not_changed(self):
        whole = (TRACES / "nsys/balinski_2025.5.sqlite").read_bytes()
        cut = self.folder / "cut?#.sqlite"
        cut.write_bytes(whole[: len(whole) * 2 // 3])
        before = sorted(self.folder.iterdir())
        report = self.json("stats", cut, "--report", "spans")
        self.assertGreater(report["events"], 0)
        self.assertIn("only in part", str(report["warnings"]))
        self.assertEqual(
            (cut.read_bytes(), sorted(self.folder.iterdir())), (whole[: len(whole) * 2 // 3], before)
        )

    def test_a_closed_report_gets_the_command_that_converts_it(self):
        self.environment["PATH"] = str(self.folder)
        report = TRACES / "nsys/fuser_2024.6.nsys-rep"
        self.assertIn("nsys export --type sqlite -o", self.ridgeline("stats", report, status=2)[1])
        tool = self.folder / "nsys"
        tool.write_text(f'#!/bin/sh\nexec /bin/cp "{report.with_suffix(".sqlite")}" "$5"\n')
        tool.chmod(0o755)
        self.assertEqual(total(self.rows(report, "kernels")), 19)


if __name__ == "__main__":
    unittest.main()
