#include "core/device/measure/shipping.h"

#include "core/base/text.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/measure/workers/builder.h"
#include "core/device/measure/workers/runner.h"
#include "core/device/measure/workers/steps.h"
#include "core/space/trial/image.h"
#include "core/space/trial/isa.h"

#include <algorithm>

namespace ridgeline::measure {
namespace {

// The first that follow the rule.
constexpr int first_right_cpu_generator = 4;
constexpr int first_right_gpu_generator = 3;
// As for a study of this length, which compares every element of all but the largest layers.
constexpr double budget_s = 10;

bool is_sparse(const Task& task) {
  const auto* program = std::get_if<tensor::Program>(&task.body);
  return program != nullptr && std::ranges::any_of(program->tensors, [](const tensor::Tensor& tensor) {
           return tensor.pattern != nullptr;
         });
}

bool had_special_values_wrong(const tensor::Expr& expr, bool is_gpu) {
  using tensor::Op;
  const bool is_own =
      expr.op == Op::min || expr.op == Op::max ||
      (is_gpu && (expr.op == Op::relu || expr.op == Op::sin || expr.op == Op::cos || expr.op == Op::pow)) ||
      (expr.op == Op::gelu && (is_gpu || expr.type == Type::f64));
  return (is_own && is_real(expr.type)) ||
         std::ranges::any_of(expr.operands, [&](const tensor::Expr& operand) {
           return had_special_values_wrong(operand, is_gpu);
         });
}

bool runs_here(const DeviceInfo& device, const Artefact& artefact) {
  if (device.target.gpu) {
    return !device.is_remote() && std::ranges::any_of(survey_devices().devices, [&](const DeviceInfo& here) {
      return here.name == device.name && here.target.isa == device.target.isa;
    });
  }
  const Target host = cpu::host_target();
  const std::string base = find_isa(artefact.isa).base;
  const bool has_base = base == host.isa || (base != "neon" && host.isa != "neon" &&
                                             device.target.vector_bytes() < host.vector_bytes());
  return has_base && (artefact.isa == base || std::ranges::count(cpu::dot_extensions(), artefact.isa) > 0);
}

} // namespace

bool may_have_guard(const Task& task, const Target& target, const std::string& config) {
  const std::string algorithm =
      config.starts_with("algorithm=") ? split(split(config, ',').front(), '=').back() : "";
  return !target.gpu && (algorithm.starts_with("winograd") || algorithm.starts_with("strassen") ||
                         (is_sparse(task) && !algorithm.empty() && algorithm != "sparse"));
}

bool breaks_accuracy_rule(const Task& task, const Target& target, const std::string& generator,
                          const std::string& config) {
  const bool is_gpu = target.gpu.has_value();
  if (task.kernel() || parse_integer(split(generator, '-').back()).value_or(0) >=
                           (is_gpu ? first_right_gpu_generator : first_right_cpu_generator)) {
    return false;
  }
  return may_have_guard(task, target, config) || (is_gpu && is_sparse(task)) ||
         std::ranges::any_of(task.program().stages, [&](const tensor::Stage& stage) {
           return (stage.reduction == tensor::Reduction::max && is_real(stage.value.type)) ||
                  had_special_values_wrong(stage.value, is_gpu);
         });
}

std::optional<Trial> check_artefact(const Task& task, const DeviceInfo& device, const Artefact& artefact,
                                    TimingOptions timing) {
  if (!runs_here(device, artefact)) {
    return std::nullopt;
  }
  DeviceInfo here = device;
  here.name = device.target.gpu ? device.name : "cpu";
  std::string image = artefact.unit || !artefact.image.empty() ? artefact.image : link_image(artefact.object);
  if (image.empty()) {
    const Outcome built =
        Builder({.target = here.target, .timeout_s = timing.build_timeout_s, .device = here.name},
                Recipe{.may_launch = false})
            .build_unit(*artefact.unit, {})
            .value();
    if (!built.artefact) {
      return built.trial;
    }
    image = built.artefact->image;
  }
  timing = {.number = 1, .repeat = 1, .timeout_s = timing.timeout_s};
  RunnerSetup setup = runner_setup(task, here, {.timing = timing}, std::nullopt);
  setup.budget_s = budget_s;
  Trial trial;
  add_measurement(trial, Runner(setup).measure(image, {}).value());
  return trial;
}

} // namespace ridgeline::measure
