"""The kit of tests/gpu: packed, moved, and run on the stand-in driver in a root without its libraries."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import IS_SANITISED, PROGRAM, ROOT, ProgramTest
from stand_in import FOLDER, use_stand_in

GPU = ROOT / "tests/gpu"
PYTHON = os.environ.get("RIDGELINE_TEST_PYTHON")
SYSTEM = Path("/usr/lib/x86_64-linux-gnu")
RUNTIMES = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|util|pthread|gcc_s|stdc\+\+|ubsan))\.so")
IN_CLEAN_ROOT = 'mount --bind "$1" "$2/all" && mount --bind "$2/kept" "$1" && shift 2 && exec "$@"'


def needs_of(*files):
    """Maps each shared library's name to its file."""
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True).stdout
    return dict(re.findall(r"^\t(\S+) => (.*?)(?: \(0x.*)?$", listing, re.MULTILINE))


def base_libraries():
    """Those of the shell, Python and the compiler, and of the stand-in itself."""
    tools = ["bash", "env", "readlink", "dirname", "g++", "as", "ld", "ar", "objcopy"]
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    code = "import sysconfig; print(sysconfig.get_config_var('DESTSHARED'))"
    modules = Path(subprocess.check_output([PYTHON, "-c", code], text=True).strip()).glob("*.so")
    return set(needs_of(*map(shutil.which, tools), compiler, PYTHON, *modules, FOLDER / "libcuda.so.1"))


@unittest.skipIf(IS_SANITISED, "a kit is not built with sanitisers")
@unittest.skipUnless(shutil.which("patchelf"), "patchelf is not installed")
@unittest.skipUnless(PYTHON, "RIDGELINE_TEST_PYTHON names no Python that has NumPy, onnx and onnxruntime")
class Kit(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, folder)
        subprocess.run([GPU / "pack", Path(PROGRAM).parents[1], folder / "packed"], check=True)
        cls.kit = (folder / "packed").rename(folder / "the kit")

    def clean_root(self):
        """The start of a command that sees none of the system's libraries but the base ones."""
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
            self.skipTest("this machine does not allow a mount namespace")
        root = Path(tempfile.mkdtemp(dir=self.folder))
        (root / "all").mkdir()
        (root / "kept").mkdir()
        base = base_libraries()
        for file in SYSTEM.iterdir():
            if ".so" not in file.name or file.name in base or RUNTIMES.match(file.name):
                real = file.resolve()
                target = root / "all" / real.relative_to(SYSTEM) if real.is_relative_to(SYSTEM) else real
                (root / "kept" / file.name).symlink_to(target)
        return ["unshare", "-rm", "sh", "-c", IN_CLEAN_ROOT, "sh", SYSTEM, root]

    def check(self, *words, status, inside=()):
        """Gives all the saved results so far, as {name: (verdict, text)}."""
        self.environment["PATH"] = f"{Path(PYTHON).parent}:{os.environ['PATH']}"
        command = [*inside, self.kit / "tests/gpu/run", "--trials", "1", *words]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        results = json.loads((self.folder / "gpu-results/results.json").read_text())
        return {result["name"]: (result["verdict"], result["text"]) for result in results}

    def test_every_library_but_the_c_and_cpp_runtimes_comes_from_the_kit(self):
        programs = list((self.kit / "bin").iterdir())
        self.assertIn(self.kit / "bin/ridgeline-network", programs)
        needs = needs_of(*programs)
        self.assertTrue(any(name.startswith("libprotobuf") for name in needs))
        for name, file in needs.items():
            self.assertEqual(file.startswith(str(self.kit)), not RUNTIMES.match(name), file)

    def test_it_runs_in_a_clean_root(self):
        use_stand_in(self)
        inside = self.clean_root()
        unpacked = subprocess.run([*inside, PROGRAM, "--version"], capture_output=True, text=True)
        self.assertIn("cannot open shared object file", unpacked.stderr)
        self.check("int8", "--only", "matmul", status=0, inside=inside)
        results = self.check("networks", status=0, inside=inside)
        self.assertEqual([verdict for verdict, _ in results.values()], ["ok", "ok"])
        (self.folder / "space.csv").write_text("a,time_s\n" + "".join(f"{a},{a}\n" for a in range(1, 200)))
        search = [self.kit / "bin/ridgeline", "tune", "space.csv", "--strategy", "xgb", "--trials", "80"]
        subprocess.run(
            [*inside, *search], cwd=self.folder, env=self.environment, capture_output=True, check=True
        )

    def test_a_vendor_that_fails_and_a_missing_metric_fail_only_their_own_checks(self):
        use_stand_in(self)
        self.environment["STAND_IN_NO_NVML"] = "1"
        results = self.check("vendors", "--only", "dtype=f32", status=0)
        self.assertEqual([verdict for verdict, _ in results.values()], ["ok"])
        # The stand-in's cuBLAS has only f32.
        results = self.check("vendors", "--only", "dtype=f64", status=1)
        self.assertEqual(list(results.values())[-1], ("failed", "cuBLAS failed, or gave a wrong answer"))
        results = self.check("sensors", status=1)
        self.assertEqual((results["clocks and power"][0], results["energy"][0]), ("failed", "failed"))
        self.assertIn("energy counter", results["energy"][1])

    def test_a_part_that_runs_out_of_time_is_ended_and_the_next_one_starts(self):
        use_stand_in(self)
        results = self.check("networks", "faults", "--timeout", "0", status=1)
        self.assertEqual([verdict for verdict, _ in results.values()], ["timeout", "timeout"])

    def test_an_export_is_built_and_called(self):
        if not any(device["name"] == "opencl:0" for device in self.json("devices")):
            self.skipTest("there is no OpenCL device")
        results = self.check("exports", "--device", "opencl:0", "--only", "f32", status=0)
        self.assertIn("against NumPy", results["f32"][1])


if __name__ == "__main__":
    unittest.main()
