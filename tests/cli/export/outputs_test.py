"""An output replaces only what Ridgeline wrote, and is written whole or not at all."""

import gzip
import json
import platform
import shutil
import subprocess
import tarfile
import unittest

import numpy as np
from harness import RELEASES, ProgramTest

RELEASE = RELEASES / "0.1"
MINE = b"/* My own work, which Ridgeline tuned. */\n"
LOG = json.dumps(
    {
        "input": ["cuda", "template", [], {}],
        "config": {"entity": [["unroll", "ot", 4]]},
        "result": [[0.5], 0, 1, 1600000000],
        "version": 0.2,
    }
)
# Each command, and the files that it writes. Study 1 is a matmul, 4 a network, and 99 is made from the log.
COMMANDS = {
    "export 1 --format lib -o lib --name k": [
        "lib/k.h",
        "lib/libk.so",
        "lib/libk.a",
        "lib/kConfig.cmake",
        "lib/k.py",
    ],
    **{
        f"export 1 --format {name} -o {name}": [name]
        for name in ("llvm", "asm", "defines", "json", "csv", "html", "kernel-tuner", "t4")
    },
    "export 99 --format autotvm -o autotvm": ["autotvm"],
    "library backup backup": ["backup"],
    "profile -o trace -- true": ["trace"],
    "convert run.trace -o chrome.json": ["chrome.json"],
    "model train 1 --features knobs --trees 1 -o model": ["model"],
    "model features 1 --features knobs -o features": ["features"],
    "compare space.csv --strategies random --seeds 1 --trials 1 --csv curves": ["curves"],
    "check 3 --junit junit --markdown markdown": ["junit", "markdown"],
    "run net.onnx --input x.npy -o y.npy --trace layers.json": ["y.npy", "layers.json"],
    "manual -o share": [
        "share/man/man1/ridgeline-tune.1",
        "share/bash-completion/completions/ridgeline",
        "share/zsh/site-functions/_ridgeline",
    ],
}


@unittest.skipUnless(platform.machine() == "x86_64", "its kernels are for x86-64")
class Outputs(ProgramTest):
    def setUp(self):
        super().setUp()
        for name in ("net.onnx", "run.trace"):
            shutil.copy(RELEASE / name, self.folder)
        (self.folder / "library.db").write_bytes(gzip.decompress((RELEASE / "library.db.gz").read_bytes()))
        (self.folder / "space.csv").write_text("a,time_s\n1,2\n")
        (self.folder / "tvm.log").write_text(LOG + "\n")
        np.save(self.folder / "x.npy", np.ones((8, 32), np.float32))
        self.sql("UPDATE sqlite_sequence SET seq = 98 WHERE name = 'studies'")
        self.json("import", "tvm.log")
        self.environment["RIDGELINE_ISA"] = "sse2"

    def write(self, command, *more):
        name, *words = command.split()
        # Study 3 is an import, so nothing is checked.
        self.ridgeline(name, *more, *words, status=1 if name == "check" else 0)

    def refused(self, command, message="Ridgeline did not write it"):
        self.assertIn(message, self.ridgeline(*command.split(), status=2)[1], command)

    def contents(self, folder):
        return {
            file.name: file.is_symlink() or file.read_bytes() for file in (self.folder / folder).iterdir()
        }

    def test_each_output_spares_a_users_file_until_it_is_forced_and_then_replaces_its_own(self):
        for command, names in COMMANDS.items():
            with self.subTest(command):
                files = [self.folder / name for name in names]
                for file in files:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(MINE)
                    self.refused(command)
                    self.assertEqual([each.read_bytes() for each in files if each.exists()], [MINE])
                    file.unlink()
                files[0].write_bytes(MINE)
                self.write(command, "--force")
                self.assertNotIn(MINE, [file.read_bytes() for file in files])
                self.write(command)

    def test_the_outputs_of_release_0_1_are_replaced(self):
        with tarfile.open(RELEASE.with_name("0.1-outputs.tar.gz")) as archive:
            for member in archive:
                (self.folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / member.name).write_bytes(archive.extractfile(member).read())
        for command, names in COMMANDS.items():
            with self.subTest(command):
                self.assertTrue(all((self.folder / name).exists() for name in names))
                self.write(command)

    def test_other_programs_files_of_the_same_formats_are_spared(self):
        self.refused("run net.onnx --input x.npy -o x.npy")
        self.refused("export 99 --format autotvm -o tvm.log")
        (self.folder / "longer.log").write_text(LOG + "\n" + LOG.replace("0.5", "0.25") + "\n")
        self.refused("export 99 --format autotvm -o longer.log")
        (self.folder / "torch.json").write_text('{"displayTimeUnit":"ns","traceEvents":[]}')
        self.refused("convert run.trace -o torch.json")
        self.write("export 1 --format kernel-tuner -o cache.json")
        cache = self.folder / "cache.json"
        cache.write_text(cache.read_text()[:-3] + ',\n"1": {"time": 1.5, "framework_time": 0.25}}\n}')
        self.refused("export 1 --format kernel-tuner -o cache.json")

    def test_a_program_that_links_an_export_is_spared_and_a_stripped_export_is_not(self):
        self.write("export 1 --format lib -o . --name k")
        (self.folder / "main.c").write_text('#include "k.h"\nint main(void) { k_destroy(k_create()); }\n')
        script = "cc main.c libk.a -lm -pthread -o app && strip libk.so"
        subprocess.run(script, shell=True, cwd=self.folder, check=True)
        self.refused("profile -o app -- ./app")
        self.write("export 1 --format lib -o . --name k")

    def test_no_output_replaces_a_library_or_a_file_beside_it(self):
        self.write("library backup copy.db")
        for name, message in (
            ("library.db", "itself"),
            ("copy.db", "itself"),
            ("library.db-lock", "part of"),
        ):
            self.refused(f"profile --force -o {name} -- true", message)
            self.refused(f"export 1 --force --format csv -o {name}", message)

    def test_a_file_that_the_profiled_program_writes_is_kept_and_so_is_the_trace(self):
        self.ridgeline("profile", "-o", "out.json", "--", "sh", "-c", "echo 42 > out.json")
        self.assertEqual((self.folder / "out.json").read_text(), "42\n")
        (trace,) = self.folder.glob("out.*.json")
        self.assertIn("traceEvents", json.loads(trace.read_text()))

    def test_a_full_disk_leaves_the_earlier_export_whole(self):
        self.sql("UPDATE studies SET task = replace(task, '/tmp/release', ?)", str(self.folder))
        self.write("export 1 1 --format lib -o out --name k")
        self.write("export 1 --format lib -o out --name k")
        (self.folder / "out/k.py").unlink()
        (self.folder / "out/k.py").symlink_to("/dev/full")
        before = self.contents("out")
        self.refused("export 4 --format lib -o out --name k", "out/k.py: No space left on device")
        self.assertEqual(self.contents("out"), before)
        (self.folder / "out/k.py").unlink()
        self.write("export 4 --format lib -o out --name k")
        self.write("export 1 --format lib -o out --name k")

    def test_the_code_of_a_sparse_kernel_replaces_itself_despite_its_long_tables(self):
        keys = ["m=4", "n=512", "k=512", "block=1x1", "density=0.1"]
        study = self.json("tune", "bsr_dense", *keys, "--trials", 1)["study"]
        for name in ("llvm", "asm", "llvm"):
            self.write(f"export {study} --format {name} -o code")

    def test_gpu_source_replaces_itself(self):
        if "opencl:0" not in [device["name"] for device in self.json("devices")]:
            self.skipTest("there is no OpenCL device")
        study = self.json("tune", "softmax", "m=4", "n=4", "--device", "opencl:0", "--trials", 1)["study"]
        for _ in range(2):
            self.write(f"export {study} --format opencl -o out")
        (self.folder / "out/softmax.cl").write_text("__kernel void compute0_mine() {}\n")
        self.refused(f"export {study} --format opencl -o out")


if __name__ == "__main__":
    unittest.main()
