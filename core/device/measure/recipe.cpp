#include "core/device/measure/recipe.h"

#include "core/compiler/codegen/c/generator.h"
#include "core/device/measure/kernel_unit.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::measure {
namespace {

Recipe kernel_recipe(const std::shared_ptr<const SourceKernel>& kernel) {
  Recipe recipe{.unit = [kernel](const Config& config) { return unit_of(*kernel, kernel->call, config); },
                .place = fmt::format("{}:{}", kernel->path, kernel->call.line)};
  for (const Buffer& buffer : kernel->test_data.buffers) {
    recipe.largest_buffer_bytes = std::max(recipe.largest_buffer_bytes, buffer.bytes());
    if (buffer.role == Buffer::Role::constant) {
      recipe.constants.push_back(buffer.name);
    } else if (buffer.role == Buffer::Role::output && buffer.expected.path.empty() && !kernel->copy) {
      recipe.reference = [kernel] {
        return unit_of(*kernel, kernel->reference.value_or(kernel->call), kernel->usual);
      };
      recipe.reference_name =
          kernel->reference ? "the reference " + kernel->reference->name : default_config_name;
    }
  }
  return recipe;
}

Recipe gpu_recipe(const tensor::Program& program, const Target& target) {
  const codegen::GpuGenerator generator(program, target);
  // A rehearsal's buffers hold anything, which would be sizes outside their ranges.
  Recipe recipe{.unit = [generator](const Config& config) { return generator.unit(config); },
                .may_launch = program.sizes.empty()};
  for (const int argument : program.arguments()) {
    recipe.largest_buffer_bytes = std::max(recipe.largest_buffer_bytes, program.tensors[argument].bytes());
  }
  return recipe;
}

} // namespace

std::optional<Recipe> recipe_of(const Task& task, const Target& target) {
  return task.visit(
      [&](const tensor::Program& program) {
        return target.gpu ? std::optional(gpu_recipe(program, target)) : std::nullopt;
      },
      [&](const SourceKernel&) { return std::optional(kernel_recipe(task.kernel())); },
      [](const Recording&) { return std::optional<Recipe>(); });
}

} // namespace ridgeline::measure
