"""LIBRARY DTYPE M N K: calls an exported matmul named gemm, and prints its relative error against NumPy."""

import ctypes
import sys

import numpy as np

path, dtype, *sizes = sys.argv[1:]
m, n, k = map(int, sizes)
element = {"f32": np.float32, "f16": np.float16}[dtype]
random = np.random.default_rng()
a, b = (random.standard_normal(shape).astype(element) for shape in ((m, k), (k, n)))
c = np.full((m, n), np.nan, element)

library = ctypes.CDLL(path)
library.gemm_create.restype = ctypes.c_void_p
handle = ctypes.c_void_p(library.gemm_create())
if not handle:
    sys.exit("gemm_create gave NULL")
if status := library.gemm_run(handle, *(ctypes.c_void_p(array.ctypes.data) for array in (a, b, c))):
    sys.exit(f"gemm_run gave {status}")
library.gemm_destroy(handle)
expected = a.astype(np.float64) @ b.astype(np.float64)
print(np.linalg.norm(c - expected) / np.linalg.norm(expected))
