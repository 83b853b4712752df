#include "core/compiler/codegen/c/generator.h"

#include "core/base/integer.h"
#include "core/compiler/codegen/c/kernel.h"
#include "core/compiler/lower/gpu/lower.h"

#include <algorithm>
#include <cstring>

namespace ridgeline::codegen {

GpuGenerator::GpuGenerator(const tensor::Program& program, const Target& target)
    : scheduler_(program, target), gpu_(target.gpu.value()) {
  std::ranges::transform(program.sizes, std::back_inserter(largest_sizes_), &tensor::Size::high);
}

Unit GpuGenerator::unit(const Config& config) const {
  const ir::Module module = lower::gpu::lower(scheduler_.plan(config));
  Unit result{.language = generated_language(gpu_.api)};
  gpu::Writer out(gpu_);
  for (const ir::Function& function : module.functions) {
    if (!result.launches.empty()) {
      out.line("");
    }
    result.launches.emplace_back(gpu::write_kernel(out, module, function)).sized_grid = function.sized_grid;
  }
  const auto arguments = std::ranges::count(module.buffers, ir::Memory::argument, &ir::Buffer::memory);
  for (const ir::Buffer& buffer : module.buffers) {
    if (buffer.argument < arguments) {
      continue;
    }
    const auto scratch = static_cast<std::size_t>(buffer.argument - arguments);
    result.scratch_bytes.resize(std::max(result.scratch_bytes.size(), scratch + 1));
    result.scratch_bytes[scratch] =
        std::max(result.scratch_bytes[scratch], buffer.elements * size_of(buffer.type));
    if (!buffer.table.empty()) {
      result.tables.push_back({buffer.argument, {buffer.table.begin(), buffer.table.end()}});
    }
    if (buffer.flag == tensor::Flag::bad_index) {
      result.status = buffer.argument;
    }
  }
  if (!largest_sizes_.empty()) {
    result.scratch_bytes.insert(result.scratch_bytes.begin(),
                                std::ssize(largest_sizes_) * size_of(Type::i64));
    result.tables.insert(result.tables.begin(), {.buffer = static_cast<int>(arguments) - 1});
    set_sizes(result, largest_sizes_);
  }
  result.source = out.text();
  return result;
}

void set_sizes(Unit& unit, const std::vector<std::int64_t>& sizes) {
  std::vector<std::int32_t>& words = unit.tables.at(0).values;
  words.resize(2 * sizes.size());
  std::memcpy(words.data(), sizes.data(), sizes.size() * sizeof sizes[0]);
  for (Launch& launch : unit.launches) {
    if (const std::optional<SizedGrid>& grid = launch.sized_grid) {
      launch.grid[0] =
          std::min(launch.grid[0], ceil_div(grid->scale * sizes.at(grid->size), grid->unit) * grid->blocks);
    }
  }
}

} // namespace ridgeline::codegen
