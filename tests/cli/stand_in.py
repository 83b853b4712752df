"""Puts the stand-in for NVIDIA's libraries, from tests/support/stand_in, in front of any real ones."""

import os
from pathlib import Path

from harness import PROGRAM

FOLDER = Path(PROGRAM).parent.parent / "stand_in"


def use_stand_in(test):
    if os.environ.get("RIDGELINE_REAL_GPU"):
        return
    if not (FOLDER / "libcuda.so.1").exists():
        test.skipTest("the stand-in driver is built only where the CUDA Toolkit and cuDNN are installed")
    test.environment["LD_LIBRARY_PATH"] = str(FOLDER)
    for name in ("CUDA_HOME", "CUDA_PATH"):
        test.environment.pop(name, None)
