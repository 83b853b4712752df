"""Each command that reads studies, on a library that holds a network."""

import json
import sqlite3
import struct
import unittest
from contextlib import closing

from harness import MATMUL, ProgramTest


def field(number, value):
    """One field of a protobuf message."""

    def varint(whole):
        return bytes([whole]) if whole < 128 else bytes([whole & 127 | 128]) + varint(whole >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def two_products():
    """An ONNX model: x[8,32] times w[32,24], times v[24,16]."""

    def node(a, b, result):
        return field(1, field(1, a) + field(1, b) + field(2, result) + field(4, "MatMul"))

    def weights(name, rows, columns):
        data = struct.pack(f"<{rows * columns}f", *(i % 7 - 3 for i in range(rows * columns)))
        return field(5, field(1, rows) + field(1, columns) + field(2, 1) + field(8, name) + field(9, data))

    def tensor(name, *shape):
        sizes = b"".join(field(1, field(1, size)) for size in shape)
        return field(1, name) + field(2, field(1, field(1, 1) + field(2, sizes)))

    graph = node("x", "w", "h") + node("h", "v", "y") + weights("w", 32, 24) + weights("v", 24, 16)
    graph += field(11, tensor("x", 8, 32)) + field(12, tensor("y", 8, 16))
    return field(1, 8) + field(7, graph) + field(8, field(2, 17))


class NetworkStudies(ProgramTest):
    def setUp(self):
        super().setUp()
        self.model = self.folder / "my net.onnx"
        self.model.write_bytes(two_products())
        self.layers = self.json("tune", self.model, "--trials", 4, "--threads", 1)["layers"]
        self.ids = sorted({layer["study"] for layer in self.layers} - {None})
        self.assertTrue(self.ids)

    def test_lists_mark_it_and_best_finds_it(self):
        heading, network, layer = self.ridgeline("studies")[0].splitlines()[:3]
        self.assertIn(f"network '{self.model}'", network)
        self.assertEqual(layer[heading.index("part of") :].split()[0], "1")
        self.assertIn("explain 1", self.ridgeline("trials", 1)[1])
        self.assertIn("my net", self.ridgeline("studies", 1, 2)[0])

        for words in ([self.model.name], [self.model, "--history"], ["--op", "network"]):
            (result,) = self.json("best", *words)
            self.assertEqual((result["study"], result.get("stale")), (1, None))
        self.assertEqual(self.json("best", self.model, "--threads", 7, status=1), [])
        self.model.unlink()
        self.assertEqual(self.json("best", "--op", "network")[0]["stale"], "its model's file is gone")

    def test_what_needs_one_task_says_so(self):
        self.ridgeline("export", 1, "--format", "json", "-o", "net.json")
        exported = json.loads((self.folder / "net.json").read_text())
        self.assertEqual(exported["study"]["layers"], self.layers)
        for words, hint in [
            (["rerun", 1], "ridgeline run 1 --profile"),
            (["steer", 1, "--only", "layers=tuned"], "is a network"),
            (["model", "train", 1, "-o", "m"], "is a whole network"),
            (["model", "train", 2, 1, "-o", "m"], "is a whole network"),
            (["model", "features", 1, "--features", "knobs"], "is a whole network"),
            (["best", self.model, "--remeasure"], "not a network"),
            (["compare", self.model], "is a network"),
            (["import", self.model], "is a network"),
            (["import", "net.json"], "library merge"),
            (["export", 1, "--format", "html", "-o", "r.html"], "is a network"),
        ]:
            with self.subTest(words=words):
                self.assertIn(hint, self.ridgeline(*words, status=2)[1])

    def test_check_and_remeasure_take_its_layers(self):
        out = self.ridgeline("check", "--time", 0.02, "--tolerance", 1e6)[0]
        self.assertNotIn("study 1:", out)
        self.assertIn(f"{len(self.ids)} ok", out)
        self.assertRegex(self.ridgeline("check", 1, status=1)[0], r"skipped study 1.*\n.*a whole network")
        tasks = {layer["task"] for layer in self.layers if layer["study"]}
        self.assertEqual({each["task"] for each in self.json("best", "--remeasure")}, tasks)

    def test_a_merge_renumbers_its_layers(self):
        other = ["--db", self.folder / "other.db"]
        self.ridgeline("tune", *MATMUL, "--trials", 1, *other)
        for _ in range(2):
            self.ridgeline("library", "merge", self.folder / "library.db", *other)
        studies = {each["study"]: each for each in self.json("studies", *other)}
        self.assertEqual(len(studies), 2 + len(self.ids))
        for before, after in zip(self.layers, self.json("explain", 2, *other)["layers"], strict=True):
            self.assertEqual(after, {**before, "study": before["study"] and before["study"] + 1})
            if after["study"]:
                own = studies[after["study"]]
                self.assertEqual((own["task"], own["parent"]), (after["task"], 2))
        self.ridgeline("library", "verify", *other)
        self.ridgeline("resume", 2, "--trials", 1, *other)

    def test_it_and_its_layers_outlive_each_other(self):
        self.ridgeline("library", "delete", *self.ids)
        self.ridgeline("library", "prune")
        self.ridgeline("export", 1, "--format", "lib", "-o", "out")
        self.ridgeline("resume", 1, "--trials", 2)
        self.ridgeline("library", "delete", 1)
        self.ridgeline("library", "prune")
        self.ridgeline("library", "verify")
        self.assertEqual({each["network"] for each in self.json("studies")}, {False})

    def test_verify_reads_its_table(self):
        with closing(sqlite3.connect(self.folder / "library.db")) as database, database:
            database.execute("UPDATE artefacts SET source = '{}' WHERE study = 1")
        self.assertIn("network 1 is damaged", self.ridgeline("library", "verify", status=1)[0])


if __name__ == "__main__":
    unittest.main()
