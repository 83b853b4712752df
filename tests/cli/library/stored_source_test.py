"""A study of a user's kernel outlives its files, and a cached build does not outlive its headers."""

import json
import shutil
import unittest

import numpy as np
from harness import ProgramTest

SOURCE = """\
// ridgeline: kernel scale
// ridgeline: define FACTOR = 3
// ridgeline: knob STEP = 1, 2
// ridgeline: include ../shared "{home}/far" unused
// ridgeline: input f32 x = "x.npy"
// ridgeline: output f32 y[64]
#include "near.h"
#include <shared.h>
#include "{home}/exact.h"
void scale(const float* x, float* y) {{
  for (int i = 0; i < 64; ++i) y[i] = FACTOR * x[i] + (NEAR + SHARED + FAR + EXACT);
}}
"""
HEADERS = {
    "kernels/near.h": "#define NEAR 1\n",
    "shared/shared.h": "#include <far.h>\n#define SHARED 2\n",
    "far/far.h": "#define FAR 3\n",
    "exact.h": "#define EXACT 4\n",
}


class StoredSource(ProgramTest):
    def setUp(self):
        super().setUp()
        self.home = self.folder / "my work"
        self.kernel = self.home / "kernels/scale.c"
        self.source = SOURCE.format(home=self.home)
        for name, text in {**HEADERS, "kernels/scale.c": self.source}.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)
        (self.home / "kernels/unused").mkdir()
        np.save(self.home / "kernels/x.npy", np.ones(64, np.float32))

    def code(self, kind, *words, status=0):
        return self.ridgeline("explain", 1, "--code", kind, *words, status=status)[status != 0]

    def defines(self, *words):
        return self.ridgeline("export", 1, "--format", "defines", "-o", "-", *words)[0]

    def test_the_stored_winner_keeps_its_scalar_arguments(self):
        lines = "kernel fill", "knob STEP = 1", "output f32 y[7]", "scalar i32 n = 7"
        description = "".join(f"// ridgeline: {line}\n" for line in lines)
        self.kernel.write_text(description + "void fill(float* y, int n) { while (n--) y[n] = 1; }\n")
        self.json("tune", self.kernel)
        ((unit,),) = self.sql("SELECT unit FROM artefacts")
        scalar = json.loads(unit)["launches"][0]["operands"][1]
        self.assertEqual((scalar["kind"], scalar["type"], scalar["bytes"]), ("scalar", "i32", [7, 0, 0, 0]))

    def test_a_study_is_explained_and_exported_after_its_files_are_edited_or_deleted(self):
        self.json("tune", self.kernel, "FACTOR=5")

        def views(*words):
            return [self.defines(*words), *(self.code("asm", "--trial", n, *words) for n in (1, 2))]

        before = views()
        self.assertIn("#define FACTOR 5\n", before[0])
        self.assertIn("scale:", before[1])
        (self.home / "far/far.h").write_text("#error edited\n")
        self.assertEqual(views(), before)
        shutil.rmtree(self.home)
        self.json("library", "merge", "library.db", "--db", "merged.db")
        self.json("library", "backup", "backup.db")
        self.json("library", "prune", "--older-than", 0)
        for library in ("library.db", "merged.db", "backup.db"):
            self.assertEqual(views("--db", library), before)
            self.assertEqual(self.code("source", "--db", library), self.source)
            self.ridgeline("library", "verify", "--db", library)
        self.assertIn("gone", self.json("best")[0]["stale"])

    def test_a_t1_problem_is_kept_with_its_kernel_and_its_raw_data(self):
        (self.home / "fill.c").write_text("void fill(const int* x, int* y) { *y = *x + N - N; }\n")
        (self.home / "x.bin").write_bytes(bytes(4))
        vector = {"Type": "int32", "MemoryType": "Vector", "Size": 1}
        problem = {
            "ConfigurationSpace": {"TuningParameters": [{"Name": "N", "Values": [1]}]},
            "KernelSpecification": {
                "Language": "C",
                "KernelName": "fill",
                "KernelFile": str(self.home / "fill.c"),
                "Arguments": [
                    {
                        **vector,
                        "Name": "x",
                        "AccessType": "ReadOnly",
                        "FillType": "BinaryRaw",
                        "DataSource": "x.bin",
                    },
                    {**vector, "Name": "y", "AccessType": "WriteOnly"},
                ],
            },
        }
        (self.home / "fill.json").write_text(json.dumps(problem))
        self.json("tune", self.home / "fill.json")
        self.home.rename(self.folder / "moved")
        self.assertIn("fill:", self.code("asm"))

    def test_a_study_with_no_stored_source_still_exports_its_macros(self):
        self.json("tune", self.kernel, "--trials", 1)
        before = self.defines()
        self.sql("DELETE FROM sources")
        self.kernel.write_text(self.source.replace("FACTOR = 3", "FACTOR = 4"))
        self.assertEqual(self.defines(), before)
        self.assertIn("the file has changed", self.code("asm", status=2))

    def test_looking_at_a_merged_study_runs_none_of_its_programs_and_writes_no_file(self):
        self.kernel.write_text("// ridgeline: flags -wrapper env\n" + self.source)
        self.json("tune", self.kernel, "--trials", 1, "--db", "theirs.db")
        self.json("library", "merge", "theirs.db")
        shutil.rmtree(self.home)
        self.assertIn("has the flag -wrapper, so it is not built", self.code("asm", status=2))
        self.environment["TMPDIR"] = str(self.folder)
        self.sql("UPDATE sources SET path = '/a/../../escaped' WHERE path LIKE '%far.h'")
        self.assertIn("not a full path", self.code("source", status=2))
        self.assertFalse((self.folder / "escaped").exists())


class BuildCache(ProgramTest):
    def test_a_changed_system_header_is_built_again_and_an_unchanged_one_is_not(self):
        for name in ("first", "second"):
            (self.folder / name).mkdir()
        self.environment["C_INCLUDE_PATH"] = f"{self.folder}/first:{self.folder}/second"
        (self.folder / "k.c").write_text(
            "/* ridgeline\n kernel f\n knob A = 1\n output i32 y[1] expect 1\n*/\n"
            "#include <value.h>\nvoid f(int* y) { *y = VALUE; }\n"
        )
        for header, value, right, builds in (
            ("second", 1, True, 1),
            ("second", 1, True, 1),
            ("second", 2, False, 2),
            ("first", 1, True, 2),
            ("first", 3, False, 3),
        ):
            (self.folder / header / "value.h").write_text(f"#define VALUE {value}\n")
            self.json("tune", "k.c", status=0 if right else 1)
            self.assertEqual(len(list((self.folder / "cache/ridgeline/builds").iterdir())), builds)


if __name__ == "__main__":
    unittest.main()
