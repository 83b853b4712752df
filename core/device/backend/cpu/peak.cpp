#include "core/device/backend/cpu/peak.h"

#include "core/base/clock.h"
#include "core/base/error.h"

#include <memory>

namespace ridgeline::cpu {
namespace {

// Enough independent chains for two ports with a latency of six, and few enough for sixteen registers.
constexpr int chains = 12;
constexpr std::int64_t turns = 400000;

// Both types issue at the same rate, so floats serve for both.
template <typename Vector>
[[gnu::always_inline]] inline void multiply_add(void* scratch) {
  volatile float* sink = static_cast<float*>(scratch);
  *sink = 0.37F;
  const Vector factor = Vector{} + *sink;
  const Vector addend = Vector{} + *sink;
  Vector sums[chains]; // NOLINT(*-c-arrays): std::array would drop the vector's attributes.
#pragma GCC unroll 12
  for (Vector& sum : sums) {
    sum = Vector{} + *sink;
  }
  for (std::int64_t turn = 0; turn < turns; ++turn) {
#pragma GCC unroll 12
    for (Vector& sum : sums) {
      sum = sum * factor + addend;
    }
  }
#pragma GCC unroll 12
  for (const Vector& sum : sums) {
    __builtin_memcpy(scratch, &sum, sizeof sum);
    asm volatile("" ::: "memory");
  }
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] void run_avx512(std::int64_t, std::int64_t, void* const*, void*, void* scratch) {
  multiply_add<float __attribute__((vector_size(64)))>(scratch);
}

[[gnu::target("avx2,fma")]] void run_avx2(std::int64_t, std::int64_t, void* const*, void*, void* scratch) {
  multiply_add<float __attribute__((vector_size(32)))>(scratch);
}
#endif

void run_narrow(std::int64_t, std::int64_t, void* const*, void*, void* scratch) {
  multiply_add<float __attribute__((vector_size(16)))>(scratch);
}

auto loop_for([[maybe_unused]] const Target& target) {
#ifdef __x86_64__
  return target.isa == "avx512" ? run_avx512 : target.isa == "avx2" ? run_avx2 : run_narrow;
#else
  return run_narrow;
#endif
}

} // namespace

double sample_peak_gflops(const Target& target, Type type, rl_pool& pool) {
  const std::int64_t parts = target.threads;
  const rl_kernel kernel{.threads = target.threads,
                         .scratch_bytes = 64,
                         .steps = 1,
                         .parts = &parts,
                         .run_part = loop_for(target)};
  const std::unique_ptr<rl_instance, decltype(&rl_destroy)> instance(rl_create(&kernel, &pool, nullptr),
                                                                     rl_destroy);
  if (!instance) {
    throw WorkError("out of memory");
  }
  rl_run(instance.get(), nullptr);
  const double start_s = now_s();
  rl_run(instance.get(), nullptr);
  const std::int64_t flops =
      2 * turns * chains * parts * (target.vector_bytes() / size_of(arithmetic_type(type)));
  return static_cast<double>(flops) / (now_s() - start_s) * 1e-9;
}

} // namespace ridgeline::cpu
