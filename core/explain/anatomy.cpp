#include "core/explain/anatomy.h"

#include "core/base/error.h"
#include "core/explain/nest_text.h"
#include "core/measure/devices.h"
#include "core/schedule/gpu/scheduler.h"
#include "core/schedule/scheduler.h"
#include "core/study/studied_task.h"
#include "core/task/kernel.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::analysis {
namespace {

// A dot product of words stands for all its multiplications and the additions between them.
double operations_in(const tensor::Expr& expr) {
  double count = expr.op == tensor::Op::dot_bytes  ? 7
                 : expr.op == tensor::Op::dot_bf16 ? 3
                 : expr.operands.empty()           ? 0
                                                   : 1;
  for (const tensor::Expr& operand : expr.operands) {
    count += operations_in(operand);
  }
  return count;
}

// Of either generator's nest.
template <typename Nest>
double flops_in(const Nest& nest, double density) {
  double outputs = 1;
  double terms = density;
  for (const tensor::Axis& axis : nest.axes) {
    (axis.reduced ? terms : outputs) *= static_cast<double>(axis.extent);
  }
  double each = terms * (operations_in(nest.value) + (nest.reduction == tensor::Reduction::none ? 0 : 1));
  for (const tensor::Expr& step : nest.finish) {
    each += operations_in(step);
  }
  return outputs * each;
}

double share_of_work(double flops, const Task& task) {
  return task.program.flops() > 0 ? std::min(flops / task.program.flops(), 1.0) : 1;
}

bool is_plain_product(const schedule::Nest& nest) {
  return nest.reduction == tensor::Reduction::sum && nest.value.op == tensor::Op::multiply &&
         std::ranges::count(nest.value.operands, tensor::Op::read, &tensor::Expr::op) == 2;
}

MainStage main_stage_of(const schedule::Plan& plan, const Task& task) {
  double flops = 0;
  MainStage stage;
  double most = 0;
  for (const schedule::Step& step : plan.steps) {
    const auto* compute = std::get_if<schedule::Compute>(&step.work);
    if (compute == nullptr) {
      continue;
    }
    const double density = compute->nest.sparsity ? compute->nest.sparsity->pattern->density() : 1;
    const double points = compute->nest.points() * density;
    const double own = flops_in(compute->nest, density);
    flops += own;
    // A stage that only moves data has no FLOPs.
    if (own + points <= most) {
      continue;
    }
    most = own + points;
    const schedule::Tiling& t = compute->tiling;
    // A vector with masked lanes takes as long as a full one.
    const std::int64_t columns = compute->roles.n.extent;
    const double filled =
        static_cast<double>(columns) / static_cast<double>(t.dot ? columns : round_up(columns, t.lanes));
    const std::int64_t steps = compute->nest.windowed ? compute->nest.terms() : t.unroll;
    stage = {.function = "compute." + compute->nest.name,
             .iterations = points / filled / static_cast<double>(t.m.tile * t.vectors * t.lanes * steps),
             .flops = is_plain_product(compute->nest) ? 2 * points / filled : 0,
             .parts = static_cast<double>(step.parts)};
  }
  stage.work_share = share_of_work(flops, task);
  stage.is_f64 = plan.type == Type::f64;
  return stage;
}

} // namespace

struct Anatomy::State {
  Task task;
  Target target;
  bool cold = false;
  std::optional<Space> space;
  std::optional<schedule::Scheduler> cpu;
  std::optional<schedule::gpu::Scheduler> gpu;
};

Anatomy::Anatomy(store::Library& library, const store::Study& study) {
  if (study.recorded) {
    throw InputError(fmt::format("study {} holds recorded times, so it has no kernel to explain", study.id));
  }
  auto state = std::make_shared<State>(
      State{study::studied_task(library, study), study.target, study.timing.flush_cache});
  const Task& task = state->task;
  if (task.kernel) {
    state->space =
        task.kernel->fingerprint == study.fingerprint ? std::optional(task.kernel->space) : std::nullopt;
  } else if (study.generator == measure::generator_version(task, study.target)) {
    state->space = study.target.gpu
                       ? state->gpu.emplace(task.program, study.target, task.generator == 1).space()
                       : state->cpu.emplace(task.program, study.target, task.generator).space();
  }
  if (state->space &&
      !std::ranges::equal(state->space->knobs(), study.knobs, {}, &Knob::values, &Knob::values)) {
    state->space.reset();
    state->cpu.reset();
    state->gpu.reset();
  }
  state_ = std::move(state);
}

const Task& Anatomy::task() const {
  return state_->task;
}

bool Anatomy::is_current() const {
  return state_->space.has_value();
}

std::string Anatomy::nest_text(const Config& config) const {
  return state_->cpu   ? analysis::nest_text(state_->cpu->plan(config), state_->task.program)
         : state_->gpu ? analysis::nest_text(state_->gpu->plan(config))
                       : "";
}

Traffic Anatomy::traffic(const Trial& trial) const {
  const State& s = *state_;
  return s.cpu                             ? estimate_traffic(s.cpu->plan(trial.config), s.cold)
         : s.gpu                           ? estimate_traffic(s.gpu->plan(trial.config), s.target, s.cold)
         : trial.metrics.contains("bytes") ? declared_traffic(trial.metrics.at("bytes"), s.target, s.cold)
                                           : Traffic();
}

MainStage Anatomy::main_stage(const Config& config) const {
  if (state_->cpu) {
    return main_stage_of(state_->cpu->plan(config), state_->task);
  }
  const auto& kernel = state_->task.kernel;
  if (!kernel) {
    double flops = 0;
    for (const auto& each :
         state_->gpu ? state_->gpu->plan(config).kernels : std::vector<schedule::gpu::Kernel>()) {
      flops += flops_in(each.nest, 1);
    }
    return {.function = "compute",
            .work_share = state_->gpu ? share_of_work(flops, state_->task) : 1,
            .is_f64 = state_->task.type == Type::f64};
  }
  const Geometry geometry =
      is_current() && kernel->call.geometry ? kernel->call.geometry(config) : Geometry();
  double bytes = 0;
  for (const Buffer& buffer : kernel->harness.buffers) {
    bytes += static_cast<double>(buffer.bytes());
  }
  return {.function = kernel->call.name.substr(0, kernel->call.name.find('<')),
          .parts = static_cast<double>(std::min(volume(geometry.grid), volume(geometry.block))),
          .own_bytes = bytes,
          .is_f64 = std::ranges::count(kernel->harness.buffers, Type::f32, &Buffer::type) == 0};
}

const Space* Anatomy::space() const {
  return state_->space ? &*state_->space : nullptr;
}

std::function<double(const Config&)> Anatomy::estimate() const {
  return state_->cpu   ? state_->cpu->prior().estimate_s
         : state_->gpu ? state_->gpu->prior().estimate_s
                       : nullptr;
}

} // namespace ridgeline::analysis
