#include "core/device/measure/problem.h"

#include "core/compiler/codegen/c/generator.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/device/measure/replay.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>

namespace ridgeline::measure {
namespace {

// A network asks for each of its tasks' problems in every round, and for those of similar tasks.
Problem remembered(const Task& task, const Target& target, const std::function<Problem()>& make) {
  constexpr std::size_t max_kept = 256;
  using Key = std::tuple<std::string, std::string, Target>;
  static std::mutex mutex;
  static std::deque<std::pair<Key, Problem>> kept;
  const Key key(task.text, generator_version(task, target), target);
  std::unique_lock lock(mutex);
  if (const auto found = std::ranges::find(kept, key, &std::pair<Key, Problem>::first); found != kept.end()) {
    return found->second;
  }
  lock.unlock();
  Problem problem = make();
  lock.lock();
  kept.emplace_front(key, problem);
  kept.resize(std::min(kept.size(), max_kept), kept.front());
  return problem;
}

Problem generated_problem(const Task& task, const Target& target) {
  if (target.gpu) {
    const codegen::GpuGenerator generator(task.program(), target);
    return {generator.space(), generator.prior()};
  }
  const auto make = [&]() -> Problem {
    const schedule::Scheduler scheduler(task.program(), target);
    return {scheduler.space(), scheduler.prior()};
  };
  return task.text.empty() ? make() : remembered(task, target, make);
}

} // namespace

std::string generator_version(const Task& task, const Target& target) {
  return task.visit(
      [&](const tensor::Program&) {
        return target.gpu ? fmt::format("gpu-{}", codegen::gpu_generator_version)
                          : fmt::format("cpu-{}", schedule::generator_version);
      },
      [](const SourceKernel&) { return std::string("source"); },
      [](const Recording&) { return std::string(); });
}

Problem make_problem(const Task& task, const Target& target) {
  return task.visit(
      [&](const tensor::Program&) { return generated_problem(task, target); },
      [](const SourceKernel& kernel) { return Problem{kernel.space, {.seed_configs = {kernel.usual}}}; },
      [](const Recording& recording) { return replay_problem(recording); });
}

} // namespace ridgeline::measure
