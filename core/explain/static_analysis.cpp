#include "core/explain/static_analysis.h"

#include "core/base/error.h"
#include "core/compiler/lower/gpu/lower.h"
#include "core/compiler/lower/lower.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/compiler/schedule/gpu/scheduler.h"
#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"
#include "core/task/sweep/sweep.h"
#include "core/task/user_kernel/kernel.h"
#include "core/tuner/study/studied_task.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::analysis {
namespace {

bool is_plain_product(const schedule::Nest& nest) {
  return nest.reduction == tensor::Reduction::sum && nest.value.op == tensor::Op::multiply &&
         std::ranges::count(nest.value.operands, tensor::Op::read, &tensor::Expr::op) == 2;
}

double density_of(const schedule::Nest& nest) {
  return nest.sparsity ? nest.sparsity->pattern->density() : 1;
}

StageWork stage_work(const schedule::Compute& compute, const schedule::Step& step) {
  const schedule::Nest& nest = compute.nest;
  const schedule::Tiling& t = compute.tiling;
  // A vector with masked lanes takes as long as a full one.
  const std::int64_t columns = compute.roles.n.extent;
  const double filled =
      static_cast<double>(columns) / static_cast<double>(t.dot ? columns : round_up(columns, t.lanes));
  const double points = step.repeats() * nest.points() * density_of(nest) / filled;
  const std::int64_t steps = nest.windowed ? nest.terms() : t.unroll;
  return {.name = nest.name,
          .function = "compute." + nest.name,
          .knob_prefix = nest.name + ".",
          .iterations = points / static_cast<double>(t.m.tile * t.vectors * t.lanes * steps),
          .flops = is_plain_product(nest) ? 2 * points : 0,
          .parts = static_cast<double>(step.parts)};
}

KernelWork work_of(const schedule::CpuPlan& plan) {
  KernelWork work{.is_f64 = plan.type == Type::f64};
  std::vector<double> points;
  for (const schedule::Step& step : plan.steps) {
    for (const schedule::Compute& compute : step.stages()) {
      // The short step that adds up the pieces of a split reduction has its stage's name.
      if (!plan.is_setup(step) && !plan.buffers[step.written()].is_guard &&
          (work.stages.empty() || work.stages.back().name != compute.nest.name)) {
        work.stages.push_back(stage_work(compute, step));
        points.push_back(step.repeats() * compute.nest.points());
      }
    }
  }
  // The knobs of the stage with the most points have bare names.
  if (!points.empty()) {
    work.stages[std::ranges::max_element(points) - points.begin()].knob_prefix.clear();
  }

  return work;
}

KernelWork own_work(const SourceKernel& kernel, const Geometry& geometry) {
  KernelWork work{
      .stages = {{.function = kernel.call.name.substr(0, kernel.call.name.find('<')),
                  .parts = static_cast<double>(std::min(volume(geometry.grid), volume(geometry.block)))}},
      .is_f64 = std::ranges::count(kernel.test_data.buffers, Type::f32, &Buffer::type) == 0};
  for (const Buffer& buffer : kernel.test_data.buffers) {
    work.own_bytes += static_cast<double>(buffer.bytes());
    work.largest_buffer_bytes = std::max(work.largest_buffer_bytes, static_cast<double>(buffer.bytes()));
  }
  return work;
}

} // namespace

struct StaticAnalysis::State {
  Task task;
  Target target;
  bool cold = false;
  std::optional<Space> space;
  std::optional<schedule::Scheduler> cpu;
  std::optional<schedule::gpu::Scheduler> gpu;
};

StaticAnalysis::StaticAnalysis(store::Library& library, const store::Study& study) {
  if (study.recorded) {
    throw InputError(fmt::format("study {} holds recorded times, so it has no kernel to explain", study.id));
  }
  auto state = std::make_shared<State>(
      State{study::studied_task(library, study), study.target, study.timing.flush_cache});
  const Task& task = state->task;
  task.visit(
      [&](const tensor::Program& program) {
        if (study.generator == measure::generator_version(task, study.target)) {
          state->space = study.target.gpu ? state->gpu.emplace(program, study.target).space()
                                          : state->cpu.emplace(program, study.target).space();
        }
      },
      [&](const SourceKernel& kernel) {
        state->space = kernel.fingerprint == study.fingerprint ? std::optional(kernel.space) : std::nullopt;
      },
      [](const Recording&) {});
  if (state->space &&
      !std::ranges::equal(state->space->knobs(), study.knobs, {}, &Knob::values, &Knob::values)) {
    state->space.reset();
    state->cpu.reset();
    state->gpu.reset();
  }
  state_ = std::move(state);
}

const Task& StaticAnalysis::task() const {
  return state_->task;
}

bool StaticAnalysis::is_current() const {
  return state_->space.has_value();
}

std::string StaticAnalysis::nest_text(const Config& config) const {
  return state_->cpu   ? lower::loops_text(state_->cpu->plan(config))
         : state_->gpu ? lower::gpu::loops_text(state_->gpu->plan(config))
                       : "";
}

std::string StaticAnalysis::passes_text(const Config& config) const {
  return state_->cpu   ? lower::passes_text(state_->cpu->plan(config))
         : state_->gpu ? lower::gpu::passes_text(state_->gpu->plan(config))
                       : "";
}

Traffic StaticAnalysis::traffic(const Trial& trial) const {
  const State& s = *state_;
  if (s.cpu || s.gpu) {
    return s.cpu ? estimate_traffic(s.cpu->plan(trial.config), s.cold)
                 : estimate_traffic(s.gpu->plan(trial.config), s.target, s.cold);
  }
  if (!trial.metrics.contains("bytes")) {
    return {};
  }
  // A sweep of the caches reads its working set many times over.
  const double bytes = trial.metrics.at("bytes");
  const std::optional<Sweep> sweep = sweep_of(s.task.text);
  const std::int64_t kib = sweep ? point_of(*sweep, trial.config).kib : 0;
  Traffic traffic = declared_traffic(kib > 0 ? static_cast<double>(kib << 10) : bytes, s.target, s.cold);
  traffic.levels.front().bytes = traffic.data_bytes = bytes;
  return traffic;
}

KernelWork StaticAnalysis::work(const Config& config) const {
  if (state_->cpu) {
    return work_of(state_->cpu->plan(config));
  }
  if (const auto kernel = state_->task.kernel()) {
    return own_work(*kernel,
                    is_current() && kernel->call.geometry ? kernel->call.geometry(config) : Geometry());
  }
  return {.stages = {{.function = "compute"}},

          .is_f64 = state_->task.type == Type::f64};
}

const Space* StaticAnalysis::space() const {
  return state_->space ? &*state_->space : nullptr;
}

std::function<double(const Config&)> StaticAnalysis::estimate() const {
  return state_->cpu   ? state_->cpu->prior().estimate_s
         : state_->gpu ? state_->gpu->prior().estimate_s
                       : nullptr;
}

} // namespace ridgeline::analysis
