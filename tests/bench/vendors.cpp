// The system's OpenBLAS and oneDNN, and the FMA peak, as C functions for the benchmark to call.
#include "core/device/backend/cpu/loaded_kernel.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/backend/cpu/peak.h"
#include "core/device/backend/cpu/vendor/vendor.h"

using namespace ridgeline;

// Null if that library lacks the task. `arguments` must outlive the result.
extern "C" cpu::Vendor* vendor_create(const char* name, const char* task, void* const* arguments, int count) {
  const auto make = std::string(name) == "OpenBLAS" ? cpu::make_openblas : cpu::make_onednn;
  return make(parse_task_text(task), std::span(arguments, count)).release();
}

extern "C" void vendor_run(cpu::Vendor* vendor) {
  vendor->run();
}

// Calls an export's `run` or `vendor_run` so many times. Each takes up to four pointers, in registers.
extern "C" void repeat_calls(int (*run)(void*, void*, void*, void*), void* const* arguments, int count) {
  for (int call = 0; call < count; ++call) {
    run(arguments[0], arguments[1], arguments[2], arguments[3]);
  }
}

extern "C" void vendor_destroy(cpu::Vendor* vendor) {
  delete vendor;
}

// Fills `gflops` with samples of the f32 peak.
extern "C" void sample_peak(int threads, double* gflops, int count) {
  Target target = cpu::host_target();
  target.threads = threads;
  const cpu::Pool pool = cpu::make_pool(threads);
  for (double& sample : std::span(gflops, count)) {
    sample = cpu::sample_peak_gflops(target, Type::f32, *pool);
  }
}
