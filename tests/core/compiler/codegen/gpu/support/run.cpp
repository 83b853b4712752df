#include "tests/core/compiler/codegen/gpu/support/run.h"

#include "core/base/hash.h"
#include "core/device/backend/cpu/arguments.h"
#include "core/device/backend/cpu/guarded.h"
#include "tests/core/compiler/codegen/on_any_inputs.h"
#include "tests/support/cuda_host/cuda_host.h"

#include <algorithm>
#include <cstring>

namespace ridgeline::testing {
namespace {

constexpr std::int64_t alignment = 128;
// Scratch buffers start as NaNs, so that reading what was never written shows.
constexpr char unwritten = -1;

Unit unit_of_call(const Case& generated) {
  Unit unit = generated.unit;
  if (!generated.sizes.empty()) {
    codegen::set_sizes(unit, generated.sizes);
  }
  return unit;
}

// Those after the task's own, as they are before the first call.
std::vector<std::string> scratch_buffers(const Case& generated) {
  std::vector<std::string> buffers;
  const Unit unit = unit_of_call(generated);
  for (const std::int64_t size : unit.scratch_bytes) {
    buffers.emplace_back(size, unwritten);
  }
  for (const Table& table : unit.tables) {
    std::memcpy(buffers.at(table.buffer - generated.task.program().arguments().size()).data(),
                table.values.data(), 4 * table.values.size());
  }
  return buffers;
}

std::string fault_of(const Case& generated, cpu::Arguments& arguments, const std::function<void()>& run) {
  return fault_on_any_inputs(generated.program(), arguments,
                             hash_of(generated.task.text + generated.config) % 1000, run);
}

} // namespace

std::string fault_on_device(gpu::Context& context, const Case& generated) {
  const tensor::Program program = generated.program();
  cpu::Arguments arguments(program, 1, alignment);
  const std::vector<int> tensors = program.arguments();
  std::vector<std::string> scratch = scratch_buffers(generated);
  std::vector<std::span<char>> contents;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    contents.emplace_back(static_cast<char*>(arguments.all()[i]), program.tensors[tensors[i]].bytes());
  }
  contents.insert(contents.end(), scratch.begin(), scratch.end());
  std::vector<std::unique_ptr<gpu::Memory>> owned;
  std::vector<gpu::Memory*> buffers;
  for (const std::span<char> content : contents) {
    buffers.push_back(owned.emplace_back(context.allocate(std::ssize(content), 0)).get());
  }
  const auto kernel = context.load(unit_of_call(generated), context.compile(generated.unit), buffers, {});
  return fault_of(generated, arguments, [&] {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      buffers[i]->write(0, contents[i]);
    }
    kernel->run();
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (program.tensors[tensors[i]].role == tensor::Role::output) {
        buffers[i]->read(0, contents[i]);
      }
    }
  });
}

std::string fault_on_host(const Case& generated) {
  const Unit unit = unit_of_call(generated);
  cpu::Arguments arguments(generated.program(), 1, alignment);
  std::vector<void*> buffers(arguments.all().begin(), arguments.all().end());
  std::vector<cpu::GuardedPages> scratch;
  for (const std::string& content : scratch_buffers(generated)) {
    const std::span<char> pages = scratch.emplace_back(std::ssize(content)).pages();
    std::ranges::fill(pages, unwritten);
    buffers.push_back(pages.last(round_up(std::ssize(content), alignment)).data());
    std::ranges::copy(content, static_cast<char*>(buffers.back()));
  }
  std::vector<std::string> kernels;
  std::ranges::transform(unit.launches, std::back_inserter(kernels), &Launch::kernel);
  HostModule module(compile_for_host(unit.source, kernels, unit.flags));
  return fault_of(generated, arguments, [&] {
    for (const Launch& launch : unit.launches) {
      std::vector<void*> parameters;
      for (const Operand& operand : launch.operands) {
        parameters.push_back(static_cast<void*>(&buffers.at(operand.buffer)));
      }
      module.launch(launch.kernel, launch.grid, launch.block, launch.shared_bytes, parameters.data());
    }
  });
}

} // namespace ridgeline::testing
