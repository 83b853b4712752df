#include "core/device/measure/device_fit.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/compiler/schedule/groups.h"
#include "core/device/backend/cpu/machine.h"
#include "core/task/size_ranges.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>

namespace ridgeline::measure {
namespace {

void check_language(const Task& task, const DeviceInfo& device) {
  const Language language = task.kernel()->language;
  const std::optional<Gpu>& gpu = device.target.gpu;
  if (api_of(language) != (gpu ? std::optional(gpu->api) : std::nullopt)) {
    throw InputError(fmt::format("{} is written in {}, which {} does not run; try --device {}{}", task.title,
                                 to_string(language), device.name, default_device(task),
                                 device.is_remote() ? ", or a key whose workers offer such a device" : ""));
  }
}

// Those that no config can keep in registers, or hold only a block of.
std::vector<const tensor::Tensor*> whole_tensors(const tensor::Program& program) {
  const std::vector<schedule::FusedStage> stages = schedule::fuse_stages(program);
  const std::vector<schedule::FusionGroup> groups = schedule::find_groups(program, stages);
  std::vector<const tensor::Tensor*> whole;
  for (const int argument : program.arguments()) {
    whole.push_back(&program.tensors[argument]);
  }
  for (const schedule::FusedStage& fused : stages) {
    const int position = fused.stage.write.tensor;
    const tensor::Tensor& written = program.tensors[position];
    if (written.role == tensor::Role::temporary && !written.is_decoded &&
        std::ranges::none_of(
            groups, [&](const schedule::FusionGroup& group) { return group.locals.contains(position); })) {
      whole.push_back(&written);
    }
  }
  return whole;
}

} // namespace

void check_fits(const Task& task, const DeviceInfo& device) {
  // Each buffer with its name, and what the check of the answers holds on the host besides.
  std::vector<std::pair<std::string, double>> buffers;
  double reference = 0;
  task.visit(
      [&](const tensor::Program& program) {
        if (!program.sizes.empty() && device.is_remote()) {
          throw InputError(
              fmt::format("{}: a range is tuned on this machine, not on {}; give {} one value, or a list "
                          "for a study of each",
                          range_text(program.sizes.front()), device.name, program.sizes.front().name));
        }
        for (const tensor::Tensor* tensor : whole_tensors(program)) {
          buffers.emplace_back(tensor->name, tensor->bytes());
        }
      },
      [&](const SourceKernel& kernel) {
        check_language(task, device);
        for (const Buffer& buffer : kernel.test_data.buffers) {
          buffers.emplace_back(buffer.name, buffer.bytes());
          reference += buffer.role == Buffer::Role::output ? 2 * buffers.back().second : 0;
        }
      },
      [](const Recording&) {});
  const std::optional<Gpu>& gpu = device.target.gpu;
  double own = 0;
  for (const auto& [name, bytes] : buffers) {
    own += bytes;
    if (gpu && bytes > static_cast<double>(gpu->max_buffer_bytes)) {
      throw InputError(fmt::format("{} needs {}, but a buffer on {} holds at most {}", name,
                                   format_bytes(bytes), device.name,
                                   format_bytes(static_cast<double>(gpu->max_buffer_bytes))));
    }
  }
  if (is_architecture(device.name)) {
    return;
  }
  if (const auto memory = static_cast<double>(device.memory_bytes); gpu && own > memory) {
    throw InputError(fmt::format("the tensors need {}, but {} has {} of memory", format_bytes(own),
                                 device.name, format_bytes(memory)));
  }
  if (const auto memory = static_cast<double>(gpu ? cpu::memory_bytes() : device.memory_bytes);
      own + reference > memory && !(gpu && device.is_remote())) {
    throw InputError(fmt::format("the tensors need {}{}, but {} has {} of memory", format_bytes(own),
                                 reference > 0 ? " and their reference " + format_bytes(reference) : "",
                                 gpu ? "the host" : device.name, format_bytes(memory)));
  }
}

} // namespace ridgeline::measure
