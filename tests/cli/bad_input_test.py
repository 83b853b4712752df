"""Bad input gets one clear line and exit status 2, and stores nothing."""

import shlex
import unittest

from harness import MATMUL, ProgramTest

TUNE = "tune " + " ".join(MATMUL)

CASES = {
    "": "name a command",
    "tnue": "did you mean 'tune'?",
    "--trials 3 tune": "unknown option '--trials'",
    "ops 3": "takes only options",
    "studies 3": "there is no study 3",
    "tune": "name a task",
    "tune matmal m=1 n=1 k=1": "did you mean 'matmul'?",
    "tune matmul m=1 n=1 k=1 bacth=2": "did you mean 'batch'?",
    "tune matmul m=1 n=1": "add, for example, k=",
    "tune matmul m=0 n=1 k=1": "m must be",
    "tune matmul m=-4 n=1 k=1": "m must be",
    "tune matmul m=99999999999999999999 n=1 k=1": "m must be",
    "tune matmul m=2000000000 n=2000000000 k=2000000000": "elements",
    "tune matmul m=4000000 n=4000000 k=8": "memory",
    f"{TUNE} dtype=f33": "dtype must be one of f32, f64",
    f"{TUNE} --trails 3": "did you mean '--trials'?",
    f"{TUNE} --trials": "--trials needs a value: --trials N",
    f"{TUNE} --trials 0": "--trials must be a whole number from 1",
    f"{TUNE} --trials -1": "--trials must be a whole number from 1",
    f"{TUNE} --trials 1.5": "not '1.5'",
    f"{TUNE} --time 0": "--time must be a number above 0",
    f"{TUNE} --time nan": "--time must be a number above 0",
    f"{TUNE} --time inf": "--time must be a number above 0",
    f"{TUNE} --time 10s": "with no unit, not '10s'",
    f"{TUNE} --early-stop 0": "--early-stop must be",
    f"{TUNE} --threads 0": "--threads must be",
    f"{TUNE} --jobs 99999999999": "--jobs must be",
    f"{TUNE} --seed -1": "--seed must be",
    f"{TUNE} --number 0": "--number must be",
    f"{TUNE} --repeat x": "--repeat must be",
    f"{TUNE} --min-repeat-ms -1": "--min-repeat-ms must be a number from 0",
    f"{TUNE} --timeout 0": "--timeout must be",
    f"{TUNE} --build-timeout -2": "--build-timeout must be",
    f"{TUNE} --strategy radnom": "did you mean 'random'?",
    f"{TUNE} --device gpu": "unknown device 'gpu'",
    f"{TUNE} --config colour=red": "unknown knob 'colour'",
    f"{TUNE} --config nonsense": "knob=value",
    f"{TUNE} --db .": "it is a folder",
    f"{TUNE} --db absent/library.db": "cannot open the library absent/library.db",
    "resume": "name one study",
    "resume latest": "'latest' is not a study's number",
    "resume 7": "there is no study 7",
    "trials 7": "there is no study 7",
    "best --device gpu": "unknown device 'gpu'",
    "export 7": "say what to write and where",
    "export 7 --format csv -o t.csv": "there is no study 7",
    "export 7 --format lvm -o t": "did you mean 'llvm'?",
    "export 7 --format lib -o -": "name a folder",
    "export 7 --format lib -o t --name 'a b'": "cannot name a library",
}


class BadInput(ProgramTest):
    def expect_refusal(self, words, message):
        out, err = self.ridgeline(*words, status=2)
        self.assertEqual(out, "")
        self.assertRegex(err, r"\Aridgeline: .*\n\Z")
        self.assertIn(message, err)

    def test_each_mistake_is_named(self):
        for line, message in CASES.items():
            with self.subTest(line):
                self.expect_refusal(shlex.split(line), message)
        self.assertEqual(self.json("studies"), [])

    def test_a_broken_expression_gets_a_caret_under_the_column(self):
        expression = "C[i,j] += A[i,k] * B[k,j]"
        lines = self.ridgeline("tune", "--expr", expression, "i=4", "j=4", status=2)[1].splitlines()
        self.assertIn("--expr, column 15: index 'k' has no extent", lines[0])
        self.assertEqual(lines[1:], ["  " + expression, "  " + " " * 14 + "^"])

    def test_a_foreign_file_is_left_alone(self):
        notes = self.folder / "notes.txt"
        notes.write_text("Not a database.\n")
        self.expect_refusal(["tune", *MATMUL, "--db", notes], "notes.txt is not a Ridgeline library")
        self.assertEqual(notes.read_text(), "Not a database.\n")
        self.assertEqual(list(self.folder.iterdir()), [notes])


if __name__ == "__main__":
    unittest.main()
