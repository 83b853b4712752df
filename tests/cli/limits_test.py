"""Input past a limit of docs/limits.md is refused with its cause, in little memory."""

import gzip
import os
import unittest

from harness import ProgramTest

MIB = 1 << 20


class Limits(ProgramTest):
    def refuse(self, cause, *words):
        process = self.start(*words)
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(os.waitstatus_to_exitcode(status), 2, message[:300])
        self.assertRegex(message[:300], cause)
        self.assertLess(usage.ru_maxrss * 1024, 1e9)

    def bomb(self, name, start, unit):
        """Its members unpack to 16 GiB."""
        member = gzip.compress(unit * (16 * MIB // len(unit)))
        (self.folder / name).write_bytes(gzip.compress(start) + member * 1024)
        return name

    def test_gzip_bombs(self):
        event = b'{"ph":"X","name":"a","pid":0,"tid":0,"ts":1,"dur":1},'
        cache = b'{"tune_params_keys": ["a"], "cache": {'
        cause = "unpacks to over 200 times its size"
        self.refuse(cause, "stats", self.bomb("events.json.gz", b'{"traceEvents":[', event))
        self.refuse(cause, "stats", self.bomb("blank.json.gz", b'{"traceEvents":[', b" "))
        self.refuse(cause, "stats", self.bomb("own.trace.gz", b"Ridgeline trace\n", b"\0"))
        self.refuse(cause, "stats", self.bomb("nsys.sqlite.gz", b"SQLite format 3", b"\0"))
        self.refuse(cause, "tune", self.bomb("cache.json.gz", cache, b" "))
        self.refuse(cause, "import", "cache.json.gz")
        self.refuse(cause, "import", self.bomb("table.csv.gz", b"a,time\n", b" " * 200 + b"\n"))
        self.refuse(cause, "tasks", self.bomb("model.onnx.gz", b"\x08\x07\x3a\xff\xff\xff\xff\x07", b"\0"))

    def test_nesting_and_rank(self):
        self.refuse("64", "space", "--expr", "Y[i] = " + "(" * 20000 + "X[i]" + ")" * 20000, "i=4")
        indices = [f"i{axis}" for axis in range(17)]
        expression = "Y[{0}] = X[{0}]".format(",".join(indices))
        self.refuse("16", "space", "--expr", expression, *(f"{index}=2" for index in indices))
        (self.folder / "deep.json").write_text('{"tune_params_keys": ' + "[" * MIB)
        self.refuse("column 123: the values are nested too deeply", "import", "deep.json")
        kernel = "/* ridgeline\nkernel f\nknob A = 1\nrequire " + "(" * 20000 + "\noutput i32 y[8]\n*/\n"
        (self.folder / "deep.c").write_text(kernel)
        self.refuse("column 209: this is nested too deeply", "space", "deep.c")


if __name__ == "__main__":
    unittest.main()
