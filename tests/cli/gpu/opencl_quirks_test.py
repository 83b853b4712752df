"""The OpenCL path on a driver with the habits of NVIDIA's, which a layer in front of the real loader adds."""

import subprocess
import unittest
from pathlib import Path

from harness import ProgramTest

# It understates each kernel's largest block, has registers for 512 threads, and keeps each source in
# `sources`. Since it is not named PoCL, the runner loads binaries, as on any GPU.
LAYER = r"""
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#define REAL(name) ((__typeof__(&name))dlsym(dlopen(LOADER, RTLD_NOW), #name))

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t size, void* value,
                         size_t* needed) {
  static const char name[] = "NVIDIA CUDA";
  if (what != CL_PLATFORM_NAME) return REAL(clGetPlatformInfo)(platform, what, size, value, needed);
  if (value) memcpy(value, name, sizeof name);
  if (needed) *needed = sizeof name;
  return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint what, size_t size, void* value,
                                size_t* needed) {
  const cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, device, what, size, value, needed);
  if (what == CL_KERNEL_WORK_GROUP_SIZE) *(size_t*)value = 256;
  return code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint count, const cl_event* waits,
                              cl_event* event) {
  if (local[0] > 512) return CL_OUT_OF_RESOURCES;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, count, waits, event);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* sizes, cl_int* code) {
  FILE* file = fopen("sources", "a");
  fprintf(file, "%.*s\f", (int)sizes[0], texts[0]);
  fclose(file);
  return REAL(clCreateProgramWithSource)(context, count, texts, sizes, code);
}
"""
KERNEL = """/* ridgeline
   kernel  fill
   knob    THREADS = 256, 512, 1024
   output  f32 y[1024]
   grid    1024 // THREADS
   block   THREADS
*/
#include "value.h"
__kernel void fill(__global float* y) { y[get_global_id(0)] = VALUE; }
"""


class NvidiasHabits(ProgramTest):
    def compile(self, *words):
        return subprocess.run(
            ["cc", *words], cwd=self.folder, check=True, capture_output=True, text=True
        ).stdout

    def setUp(self):
        super().setUp()
        if "opencl:0" not in [device["name"] for device in self.json("devices")]:
            self.skipTest("there is no opencl:0")
        loader = Path(self.compile("-print-file-name=libOpenCL.so.1").strip()).resolve()
        (self.folder / "layer.c").write_text(LAYER)
        # The layer has the loader's name, so it depends on the loader by its whole path.
        self.compile("-shared", "-xc", "/dev/null", f"-Wl,-soname,{loader}", "-o", "path.so")
        options = ["-shared", "-fPIC", f'-DLOADER="{loader}"', "-Wl,--no-as-needed"]
        self.compile(*options, "layer.c", "./path.so", "-o", "libOpenCL.so.1")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        (self.folder / "fill.cl").write_text(KERNEL)
        (self.folder / "value.h").write_text("#define VALUE 1\n")

    def test_the_launch_decides_how_large_a_block_can_be(self):
        self.json("tune", "fill.cl")
        statuses = {trial["config"]["THREADS"]: trial["status"] for trial in self.json("trials", 1)}
        self.assertEqual(statuses, {256: "ok", 512: "ok", 1024: "invalid"})

    def test_a_changed_header_changes_the_source_that_the_drivers_cache_sees(self):
        for value in (1, 2):
            (self.folder / "value.h").write_text(f"#define VALUE {value}\n")
            self.json("tune", "fill.cl", "--config", "THREADS=256")
        sources = (self.folder / "sources").read_text().split("\f")
        self.assertEqual(len({source for source in sources if "void fill" in source}), 2)


if __name__ == "__main__":
    unittest.main()
