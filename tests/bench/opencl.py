"""The generated OpenCL matmul against CLBlast's, in one process and on one queue of the same device."""

import ctypes
import statistics
import subprocess
import time
from ctypes import POINTER, byref, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import partial

import numpy as np
from kernels import matmul_task
from product import ridgeline

DEVICE_TYPE_ALL, DEVICE_NAME, COPY_HOST_PTR = 0xFFFFFFFF, 0x102B, 1 << 5
ROW_MAJOR, NO_TRANSPOSE = 101, 111


def call(library, name, *arguments, gives=c_int):
    function = getattr(library, name)
    function.restype = gives
    result = function(*arguments)
    if (result != 0) if gives is c_int else (result is None):
        raise SystemExit(f"{name} failed with {result}")
    return gives(result)


class Device:
    """The OpenCL device of this model, with a queue."""

    def __init__(self, model):
        self.api = ctypes.CDLL("libOpenCL.so.1")
        self.id = next(device for device in self.all_devices() if self.name_of(device) == model)
        self.context = call(
            self.api, "clCreateContext", None, 1, byref(self.id), None, None, None, gives=c_void_p
        )
        self.queue = call(
            self.api, "clCreateCommandQueue", self.context, self.id, c_uint64(0), None, gives=c_void_p
        )

    def all_devices(self):
        platforms, devices, count = (c_void_p * 16)(), (c_void_p * 16)(), c_uint()
        call(self.api, "clGetPlatformIDs", 16, platforms, byref(count))
        for platform in platforms[: count.value]:
            if (
                self.api.clGetDeviceIDs(
                    c_void_p(platform), c_uint64(DEVICE_TYPE_ALL), 16, devices, byref(count)
                )
                == 0
            ):
                yield from map(c_void_p, devices[: count.value])

    def name_of(self, device):
        name = ctypes.create_string_buffer(1024)
        call(self.api, "clGetDeviceInfo", device, DEVICE_NAME, c_size_t(len(name)), name, None)
        return name.value.decode().strip()

    def upload(self, array):
        data = array.ctypes.data_as(POINTER(c_float))
        return call(
            self.api,
            "clCreateBuffer",
            self.context,
            c_uint64(COPY_HOST_PTR),
            c_size_t(array.nbytes),
            data,
            None,
            gives=c_void_p,
        )

    def download(self, buffer, like):
        array = np.empty_like(like)
        data = array.ctypes.data_as(POINTER(c_float))
        call(
            self.api,
            "clEnqueueReadBuffer",
            self.queue,
            buffer,
            1,
            c_size_t(0),
            c_size_t(array.nbytes),
            data,
            0,
            None,
            None,
        )
        return array

    def time_s(self, enqueue):
        start = time.perf_counter()
        enqueue()
        call(self.api, "clFinish", self.queue)
        return time.perf_counter() - start


def race(library_path, model, size, span_s):
    """Each side's times, from calls in turn. Both answers are checked first."""
    device = Device(model)
    ours, clblast = ctypes.CDLL(library_path), ctypes.CDLL("libclblast.so.1")
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, size, size)).astype(np.float32)
    in_a, in_b, our_c, their_c = map(device.upload, (a, b, np.zeros_like(a), np.zeros_like(a)))
    handle = call(ours, "gemm_create_in", device.context, device.id, gives=c_void_p)
    n, zero = c_size_t(size), c_size_t(0)
    layout = (ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE)
    product = (n, n, n, c_float(1), in_a, zero, n, in_b, zero, n, c_float(0), their_c, zero, n)
    sides = {
        "ours_s": lambda: call(ours, "gemm_run_device", handle, in_a, in_b, our_c, device.queue),
        "clblast_s": lambda: call(clblast, "CLBlastSgemm", *layout, *product, byref(device.queue), None),
    }
    expected = np.einsum("ik,kj->ij", a, b)  # Unlike matmul, it leaves no threads spinning.
    for enqueue, output in zip(sides.values(), (our_c, their_c), strict=True):
        device.time_s(enqueue)
        np.testing.assert_allclose(device.download(output, a), expected, atol=1e-3)
    times: dict[str, list[float]] = {name: [] for name in sides}
    end = time.perf_counter() + span_s
    while time.perf_counter() < end or len(times["ours_s"]) < 5:
        for name, enqueue in sides.items():
            times[name].append(device.time_s(enqueue))
    return times


def tune_and_race(run, name, size):
    library, folder = ("--db", run.empty_library(name)), run.folder / name
    budget = ("--time", 2 * run.tuning_s, "--seed", 1)
    study = ridgeline(
        "tune", *matmul_task(size, size, size).split(), "--device", "opencl:0", *budget, *library
    )
    ridgeline("export", study["study"], "--format", "opencl", "--name", "gemm", "-o", folder, *library)
    subprocess.run(["cc", "-shared", "-fPIC", "gemm.c", "-lOpenCL", "-o", "gemm.so"], cwd=folder, check=True)
    model = {each["name"]: each.get("model") for each in ridgeline("devices", *library)}["opencl:0"]
    return {**study, "model": model, **race(str(folder / "gemm.so"), model, size, run.timing_s)}


def opencl(run):
    for size in (512,) if run.quick else (512, 1024):
        row = run.saved(f"opencl_{size}", partial(tune_and_race, run, f"opencl_{size}", size))
        ours, theirs = (2e-9 * size**3 / statistics.median(row[side]) for side in ("ours_s", "clblast_s"))
        ratio = statistics.median(t / o for o, t in zip(row["ours_s"], row["clblast_s"], strict=True))
        run.figure(
            f"Matmul {size}³ after {row['trials']} trials, against CLBlast",
            f"{ratio:.1f}×, which is {ours:.0f} GFLOPS against {theirs:.0f}",
            "1.0×",
            ratio >= 1,
        )
