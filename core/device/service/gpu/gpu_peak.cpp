#include "core/device/service/gpu/gpu_peak.h"

#include <fmt/core.h>

namespace ridgeline::measure {
namespace {

// Enough independent chains to hide an addition's latency on a CPU, and few enough for its registers.
constexpr int chains = 10;
constexpr int unrolled = 16;

std::string peak_source(bool cuda, const std::string& scalar, const std::string& type) {
  std::string starts;
  std::string turn;
  std::string total = "x0";
  for (int chain = 0; chain < chains; ++chain) {
    starts += fmt::format("  {} x{} = start + {};\n", type, chain, chain);
    turn += fmt::format(" x{0} = x{0} * factor + step;", chain);
    total += chain > 0 ? fmt::format(" + x{}", chain) : "";
  }
  std::string turns;
  for (int i = 0; i < unrolled; ++i) {
    turns += "   " + turn + "\n";
  }
  return fmt::format("{0} void peak({1}{2}* sink, {3} factor, {3} step, int turns) {{\n"
                     "  const int thread = {4};\n  const {2} start = sink[0] + ({3})thread;\n{5}"
                     "  for (int i = 0; i < turns; ++i) {{\n{6}  }}\n  sink[1 + thread] = {7};\n}}\n",
                     cuda ? "extern \"C\" __global__" : "__kernel", cuda ? "" : "__global ", type, scalar,
                     cuda ? "blockIdx.x * blockDim.x + threadIdx.x" : "get_global_id(0)", starts, turns,
                     total);
}

} // namespace

GpuPeak::GpuPeak(gpu::Context& context, bool f64) {
  const Gpu& gpu = *context.gpu_info().target.gpu;
  const Type element = f64 ? Type::f64 : Type::f32;
  const std::string scalar = f64 ? "double" : "float";
  const int lanes = gpu.is_cpu ? gpu.vector_bytes / size_of(element) : 1;
  const int turns = gpu.is_cpu ? 2048 : 256;
  const Launch launch{.kernel = "peak",
                      .grid = {std::int64_t{gpu.compute_units} * (gpu.is_cpu ? 32 : 16), 1, 1},
                      .block = {gpu.is_cpu ? 1 : std::min<std::int64_t>(256, gpu.max_threads), 1, 1},
                      .operands = {{.type = element},
                                   {Operand::Kind::scalar, 0, element, bytes_of(element, 0.999)},
                                   {Operand::Kind::scalar, 0, element, bytes_of(element, 0.37)},
                                   {Operand::Kind::scalar, 0, Type::i32, bytes_of(Type::i32, turns)}}};
  const Unit unit{.language = generated_language(gpu.api),
                  .source = peak_source(gpu.api == GpuApi::cuda, scalar,
                                        lanes > 1 ? scalar + std::to_string(lanes) : scalar),
                  .launches = {launch}};
  const std::int64_t elements = volume(launch.grid) * volume(launch.block) * lanes;
  const std::vector<char> zeros((elements + lanes) * size_of(element));
  sink_ = context.allocate(std::ssize(zeros), 0);
  sink_->write(0, zeros);
  kernel_ = context.load(unit, context.compile(unit), std::array{sink_.get()}, {});
  flops_ = 2.0 * chains * unrolled * turns * static_cast<double>(elements);
}

double GpuPeak::sample_gflops() {
  return flops_ / std::max(kernel_->time_s(1), 1e-9) * 1e-9;
}

} // namespace ridgeline::measure
