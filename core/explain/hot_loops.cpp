#include "core/explain/hot_loops.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::analysis {
namespace {

constexpr double min_hot_share = 0.03;
// MCA cannot see into a function, and even a short one of libm takes this long.
constexpr double min_call_cycles = 10;
// FLOPs that are this many times those of one pass are not a matter of how they were counted.
constexpr double reuse_ratio = 2;

double declared_bytes(const Trial& trial) {
  return trial.metrics.contains("bytes") ? trial.metrics.at("bytes") : 0;
}

// Of all threads together: whatever makes the model's peak the measured one. A study with no FLOPs has no
// peak, and then L1 is taken to give two vectors a cycle.
double cycles_per_s(const codegen::InnerLoop& loop, const KernelWork& work, const store::Study& study,
                    const Ceilings& ceilings) {
  const auto& peak = study.baseline.peak_gflops;
  return peak && loop.peak_flops_per_cycle > 0
             ? *peak * 1e9 / peak_flops_per_cycle(loop, work)
             : ceilings.bytes_per_s("L1") / (2 * study.target.vector_bytes());
}

// Where the stage's loops are not known, this one is taken to do all the kernel's work.
double iterations_of(const KernelLoop& loop, const store::Study& study, const Trial& trial) {
  const codegen::InnerLoop& code = loop.code;
  return loop.stage.flops > 0 && code.flops > 0 ? loop.stage.flops / code.flops
         : loop.stage.iterations > 0            ? loop.stage.iterations
         : code.flops > 0 && study.flops        ? *study.flops / code.flops
         : code.bytes > 0                       ? declared_bytes(trial) / code.bytes
                                                : 0;
}

// Each of a user's loops is taken to pass once over the largest buffer, as those of a norm or a softmax do.
// If the kernel has far more FLOPs than that, as a product has, they are the busiest loop's.
std::vector<double> iterations_of_passes(const std::vector<KernelLoop>& loops, const KernelWork& work,
                                         const store::Study& study, const Trial& trial) {
  const double bytes = declared_bytes(trial) > 0 ? std::min(declared_bytes(trial), work.largest_buffer_bytes)
                                                 : work.largest_buffer_bytes;
  std::vector<double> counts;
  double flops = 0;
  for (const KernelLoop& loop : loops) {
    counts.push_back(loop.code.pass_bytes > 0 ? bytes / loop.code.pass_bytes : 0);
    flops += counts.back() * loop.code.flops;
  }
  if (const double own = loops.front().code.flops;
      own > 0 && (counts.front() == 0 || study.flops > reuse_ratio * flops)) {
    counts.front() += std::max(study.flops.value_or(0) - flops, 0.0) / own;
  }
  return counts;
}

struct Weighed {
  KernelLoop loop;
  double cycles = 0; // In one call.
};

// A loop that could not have made a whole pass in the trial's time is one for a remainder, or for each row.
// The likeliest to be passes have the first claim on that time, and a doubtful one gets no allowance for
// error.
void drop_refuted_passes(std::vector<Weighed>& loops, double time_s) {
  int deepest = 0;
  for (const Weighed& each : loops) {
    deepest = std::max(deepest, each.loop.code.depth);
  }
  for (Weighed& each : loops) {
    each.loop.is_doubtful = each.loop.code.depth < deepest;
  }
  std::ranges::stable_sort(loops.begin() + 1, loops.end(), {}, &Weighed::cycles);
  std::ranges::stable_partition(loops, [](const Weighed& each) { return !each.loop.is_doubtful; });
  std::vector<Weighed> kept;
  double total_s = 0;
  for (Weighed& each : loops) {
    if (kept.empty() || total_s + each.loop.time_s <= (each.loop.is_doubtful ? 1 : refuting_ratio) * time_s) {
      total_s += each.loop.time_s;
      kept.push_back(std::move(each));
    }
  }
  loops = std::move(kept);
}

} // namespace

double busy_share(const StageWork& stage, const Target& target) {
  const double threads = target.threads;
  return stage.parts > 0 && !target.gpu ? stage.parts / std::ceil(stage.parts / threads) / threads : 1;
}

double peak_flops_per_cycle(const codegen::InnerLoop& loop, const KernelWork& work) {
  return loop.peak_flops_per_cycle / (work.is_f64 ? 2 : 1);
}

std::vector<KernelLoop> hot_loops(std::vector<KernelLoop> loops, const KernelWork& work,
                                  const store::Study& study, const Trial& trial, const Ceilings& ceilings) {
  const bool are_passes = work.own_bytes > 0 && loops.size() > 1;
  const std::vector<double> passes =
      are_passes ? iterations_of_passes(loops, work, study, trial) : std::vector<double>();
  std::vector<Weighed> weighed;
  for (KernelLoop& loop : loops) {
    const double cycles = (are_passes ? passes[weighed.size()] : iterations_of(loop, study, trial)) *
                          std::max(loop.code.cycles, loop.code.calls * min_call_cycles) /
                          busy_share(loop.stage, study.target);
    const double rate = cycles_per_s(loop.code, work, study, ceilings);
    loop.time_s = rate > 0 ? cycles / rate : 0;
    weighed.push_back({std::move(loop), cycles});
  }
  if (are_passes) {
    drop_refuted_passes(weighed, trial.time_s);
  }
  std::ranges::stable_sort(weighed, std::greater(), &Weighed::cycles);
  const double cycles =
      std::transform_reduce(weighed.begin(), weighed.end(), 0.0, std::plus(), std::mem_fn(&Weighed::cycles));
  std::vector<KernelLoop> hot;
  double time_s = 0;
  for (Weighed& each : weighed) {
    if (hot.empty() || each.cycles >= min_hot_share * cycles) {
      time_s += each.loop.time_s;
      hot.push_back(std::move(each.loop));
    }
  }
  for (KernelLoop& loop : hot) {
    loop.time_s = loop.code.calls > 0 || time_s > refuting_ratio * trial.time_s ? 0 : loop.time_s;
  }
  return hot;
}

} // namespace ridgeline::analysis
