#include "core/network/service/session.h"

#include "core/base/cuda_paths.h"
#include "core/base/error.h"
#include "core/device/backend/cpu/machine.h"

#include <fmt/core.h>

#include <dlfcn.h>

namespace ridgeline::network {
namespace {

const rl_vendor* find_vendor(const std::string& name) {
  const std::map<std::string, const rl_vendor*> vendors{
      {"", nullptr},
      {"cuDNN", &rl_cudnn},
      {"cuBLAS", &rl_cublas},
#ifdef RIDGELINE_ONEDNN
      {"oneDNN", &rl_onednn},
#endif
  };
  if (!vendors.contains(name)) {
    throw WorkError("this build of Ridgeline has no " + name);
  }
  // The runtime asks for these by their bare names, which finds them wherever they were loaded from.
  if (name == "cuDNN" || name == "cuBLAS") {
    [[maybe_unused]] static const std::array loaded{cuda::open_library(cuda::Library::cublas),
                                                    cuda::open_library(cuda::Library::cudnn)};
  }
  return vendors.at(name);
}

} // namespace

const rl_kernel* Session::load(const Code& code) {
  cpu::allow_matrix_unit();
  void* library =
      libraries_
          .emplace_back(dlopen(files_.emplace_back(code.image).path().c_str(), RTLD_NOW | RTLD_LOCAL),
                        dlclose)
          .get();
  const auto* kernel =
      library != nullptr ? static_cast<const rl_kernel*>(dlsym(library, "ridgeline_kernel")) : nullptr;
  if (kernel == nullptr) {
    throw WorkError(fmt::format("cannot load a kernel: {}", dlerror()));
  }
  return kernel;
}

const rl_module* Session::describe(const Code& code) {
  std::vector<rl_launch>& launches = launches_.emplace_back();
  for (const Launch& launch : code.launches) {
    std::vector<std::int64_t>& operands = numbers_.emplace_back();
    for (const Operand& operand : launch.operands) {
      operands.push_back(operand.buffer);
    }
    launches.push_back({launch.kernel.c_str(), launch.grid[0], launch.block[0], launch.shared_bytes,
                        std::ssize(operands), operands.data()});
  }
  return &modules_.emplace_back(
      rl_module{code.image.c_str(), std::ssize(launches), launches.data(), code.status});
}

Session::Session(const Frame& frame, const Package& package, std::span<const char> weights) {
  const bool is_cpu = frame.driver == "cpu";
  std::vector<rl_step> loaded;
  for (const Code& code : package.codes) {
    loaded.push_back(is_cpu ? rl_step{.kernel = load(code)} : rl_step{.module = describe(code)});
  }
  for (const Sequence& sequence : package.sequences) {
    std::vector<rl_step>& steps = steps_.emplace_back();
    for (const Step& step : sequence.steps) {
      const rl_step own = step.code < 0 ? rl_step() : loaded.at(step.code);
      steps.push_back({step.name.c_str(), step.kind, own.kernel, own.module, find_vendor(step.vendor),
                       step.numbers.data(), std::ssize(step.places), step.places.data()});
    }
    plans_.push_back({sequence.batch, std::ssize(steps), steps.data()});
  }
  const std::vector<std::int64_t>& fixed = numbers_.emplace_back(frame.argument_bytes()[0]);
  const std::vector<std::int64_t>& each = numbers_.emplace_back(frame.argument_bytes()[1]);
  network_ = {.driver = is_cpu                   ? &rl_cpu_driver
                        : frame.driver == "cuda" ? &rl_cuda_driver
                                                 : &rl_opencl_driver,
              .threads = frame.threads,
              .device_model = frame.device_model.c_str(),
              .device_index = frame.device_index,
              .weights = weights.data(),
              .weights_bytes = std::ssize(weights),
              .arena_bytes = package.arena_bytes,
              .input_count = std::ssize(frame.inputs),
              .argument_count = std::ssize(fixed),
              .fixed_bytes = fixed.data(),
              .sample_bytes = each.data(),
              .plan_count = std::ssize(plans_),
              .plans = plans_.data()};
  const char* why = "";
  session_.reset(rl_session_create(&network_, &why));
  if (!session_) {
    throw WorkError(why);
  }
}

} // namespace ridgeline::network
