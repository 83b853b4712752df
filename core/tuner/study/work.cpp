#include "core/tuner/study/work.h"

#include "core/base/error.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/causal_mask.h"
#include "core/device/measure/devices.h"
#include "core/tuner/study/sweep.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::study {
namespace {

constexpr double max_noted_share = 0.95;

schedule::Algorithm algorithm_of(const store::Study& study, const Config& config, const Task& task) {
  if (study.target.gpu) {
    return schedule::gpu_algorithm(task.program());
  }
  const std::vector<schedule::Algorithm> algorithms =
      schedule::cpu_algorithms(task.program(), Accuracy::fast);
  const bool has_knob = !study.knobs.empty() && study.knobs.front().name == schedule::algorithm_knob;
  const auto found = std::ranges::find(algorithms,
                                       has_knob ? to_string(study.knobs.front().values.at(config.front()))
                                                : algorithms.front().name,
                                       &schedule::Algorithm::name);
  return found != algorithms.end() ? *found : schedule::direct_algorithm(task.program());
}

std::int64_t fused_rows(const store::Study& study, const Config& config) {
  const auto knob = std::ranges::find(study.knobs, schedule::fuse_knob, &Knob::name);
  return knob == study.knobs.end()
             ? 0
             : std::get<std::int64_t>(knob->values.at(config.at(knob - study.knobs.begin())));
}

// Of the points of a read's axes, those at which this index is inside its dimension.
double share_inside(const tensor::Index& index, std::int64_t size, const std::vector<tensor::Axis>& axes) {
  constexpr std::int64_t max_points = 1 << 16;
  std::vector<std::size_t> used;
  std::int64_t points = 1;
  for (std::size_t axis = 0; axis < axes.size() && points <= max_points; ++axis) {
    points *= index.uses(axis) ? axes[used.emplace_back(axis)].extent : 1;
  }
  if (used.size() < 2 || points > max_points) {
    return 1;
  }
  std::vector<std::int64_t> point(axes.size());
  double inside = 0;
  for (std::int64_t number = 0; number < points; ++number) {
    for (std::int64_t rest = number; const std::size_t axis : used) {
      point[axis] = rest % axes[axis].extent;
      rest /= axes[axis].extent;
    }
    inside += index.at(point) >= 0 && index.at(point) < size ? 1 : 0;
  }
  return inside / static_cast<double>(points);
}

// A kernel may skip the terms that padding makes zero, so they are no work.
double flops_on_padding(const tensor::Program& program) {
  double flops = 0;
  for (const tensor::Stage& stage : program.stages) {
    double inside = 1;
    for (const tensor::Access& read : stage.reads) {
      for (std::size_t dim = 0; dim < read.indices.size(); ++dim) {
        inside *= share_inside(read.indices[dim], program.tensors[read.tensor].shape[dim], stage.axes);
      }
    }
    if (inside < 1 && stage.reduction == tensor::Reduction::sum) {
      flops += (1 - inside) * tensor::Program{.tensors = program.tensors, .stages = {stage}}.flops();
    }
  }
  return flops;
}

} // namespace

Work work_of(const store::Study& study, const Config& config) {
  if (study.kind() != store::Kind::generated || !study.flops) {
    return {};
  }
  try {
    const Task task = parse_task_text(study.task);
    const schedule::Algorithm algorithm = algorithm_of(study, config, task);
    const tensor::Program& program = algorithm.program;
    const double flops =
        study.target.gpu ? program.flops() : schedule::flops_in_a_call(program) - flops_on_padding(program);
    const double hidden = schedule::hidden_flops(program, fused_rows(study, config),
                                                 study.target.gpu ? schedule::gpu_column_granule : 1);
    return {algorithm.name, std::min(1.0, (flops - hidden) / *study.flops)};
  } catch (const InputError&) {
    return {};
  }
}

std::string Work::note() const {
  return share < max_noted_share
             ? fmt::format("{} does {:.2g}% of the plain formula's work, which is what GFLOPS count",
                           algorithm, 100 * share)
             : "";
}

std::optional<double> peak_share(const store::Study& study) {
  const std::optional<double> gflops = study.best ? study.gflops(study.best->time_s) : std::nullopt;
  const double peak = study.baseline.peak_gflops.value_or(0);
  return gflops && peak > 0 ? std::optional(work_of(study, study.best->config).share * *gflops / peak)
                            : std::nullopt;
}

} // namespace ridgeline::study
