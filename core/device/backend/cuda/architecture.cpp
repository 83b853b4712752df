#include "core/device/backend/cuda/architecture.h"

#include <algorithm>

namespace ridgeline::cuda {
namespace {

constexpr std::int64_t warp_threads = 32;
// A multiprocessor has four parts, each with its own registers, which a warp takes in lots.
constexpr std::int64_t parts = 4;
constexpr std::int64_t part_registers = 16384;
constexpr std::int64_t register_lot = 256;

struct Row {
  int architecture;
  std::int64_t threads, blocks, shared_kib;
  int multiprocessors;
};

constexpr std::array<Row, 16> rows{{{50, 2048, 32, 64, 24},
                                    {61, 2048, 32, 96, 28},
                                    {70, 2048, 32, 96, 80},
                                    {75, 1024, 16, 64, 68},
                                    {80, 2048, 32, 164, 108},
                                    {86, 1536, 16, 100, 82},
                                    {87, 1536, 16, 164, 16},
                                    {88, 1536, 16, 100, 12},
                                    {89, 1536, 24, 100, 128},
                                    {90, 2048, 32, 228, 132},
                                    {100, 2048, 32, 228, 148},
                                    {101, 1536, 24, 228, 20},
                                    {103, 2048, 32, 228, 148},
                                    {110, 1536, 24, 228, 20},
                                    {120, 1536, 24, 100, 170},
                                    {121, 1536, 24, 100, 48}}};

const Row& row_of(int architecture) {
  const auto* after = std::ranges::upper_bound(rows, architecture, {}, &Row::architecture);
  return after == rows.begin() ? *after : *(after - 1);
}

std::int64_t lots(std::int64_t count, std::int64_t lot) {
  return (count + lot - 1) / lot;
}

std::int64_t warps_with(std::int64_t registers) {
  return parts * (part_registers /
                  (lots(std::max<std::int64_t>(registers, 1) * warp_threads, register_lot) * register_lot));
}

} // namespace

Multiprocessor multiprocessor_of(int architecture) {
  const Row& row = row_of(architecture);
  return {row.threads, row.blocks, row.shared_kib << 10, architecture >= 80 ? 1024 : 0};
}

Target target_of(int architecture) {
  const Multiprocessor unit = multiprocessor_of(architecture);
  return {.isa = "sm_" + std::to_string(architecture),
          .l1_bytes = 0,
          .l2_bytes = 32 << 20,
          .l3_bytes = 0,
          .gpu = Gpu{.architecture = architecture,
                     .compute_units = row_of(architecture).multiprocessors,
                     .shared_bytes = architecture >= 70 ? unit.shared_bytes - unit.reserved_bytes : 48 << 10,
                     .max_buffer_bytes = INT64_MAX}};
}

std::int64_t max_threads_with(std::int64_t registers) {
  return warps_with(registers) * warp_threads;
}

std::int64_t resident_blocks(int architecture, const Launch& launch, const gpu::Resources& used) {
  const Multiprocessor unit = multiprocessor_of(architecture);
  const std::int64_t warps = lots(volume(launch.block), warp_threads);
  const std::int64_t lot = architecture >= 80 ? 128 : 256;
  const std::int64_t shared =
      lots(launch.shared_bytes + std::max<std::int64_t>(used.shared_bytes, 0) + unit.reserved_bytes, lot) *
      lot;
  return std::min({unit.blocks, unit.threads / warp_threads / warps, warps_with(used.registers) / warps,
                   shared > 0 ? unit.shared_bytes / shared : unit.blocks});
}

double occupancy(int architecture, const Launch& launch, const gpu::Resources& used) {
  const std::int64_t threads = lots(volume(launch.block), warp_threads) * warp_threads;
  return static_cast<double>(resident_blocks(architecture, launch, used) * threads) /
         static_cast<double>(multiprocessor_of(architecture).threads);
}

} // namespace ridgeline::cuda
