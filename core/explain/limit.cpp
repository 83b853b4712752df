#include "core/explain/limit.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/explain/roof.h"
#include "core/explain/roofline.h"
#include "core/explain/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::analysis {
namespace {

using codegen::InnerLoop;
using codegen::Job;

// A trial this near the measured peak is at it, whatever a model says.
constexpr double near_peak = 0.9;
// MCA's figures for a real loop are about this far off.
constexpr double clear_margin = 1.2;
// A trial that takes this many times its largest estimate is mostly doing something else.
constexpr double unexplained_ratio = 1.6;
// Past this many times, the estimate is not even the larger part.
constexpr double doubtful_ratio = 2.2;
// Reading each argument once, and the output once more as it is written.
constexpr double compulsory_ratio = 2.2;
constexpr double low_occupancy = 0.25;
constexpr double min_divide_share = 0.7; // Of a loop's cycles.
// Of the trial's time: what a loop must need for its fault to be worth a sentence,
constexpr double min_remark_share = 0.2;
// and what a level must need for nothing else to matter.
constexpr double min_sole_share = 0.8;
constexpr std::size_t max_remarks = 2;

std::string percent(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

double peak_share(const Evidence& e) {
  const auto gflops = e.study.gflops(e.trial.time_s);
  return gflops && e.study.baseline.peak_gflops ? e.work.work_share * *gflops / *e.study.baseline.peak_gflops
                                                : 0;
}

double metric(const Evidence& e, const char* name) {
  return e.trial.metrics.contains(name) ? e.trial.metrics.at(name) : 0;
}

// 0 if that of the longest is not known.
double loops_time_s(const Evidence& e) {
  double time_s = 0;
  for (const KernelLoop& loop : e.loops) {
    time_s += loop.time_s;
  }
  return !e.loops.empty() && e.loops.front().time_s > 0 ? time_s : 0;
}

// ", which needs about 40% of the time"; nothing if that is not known.
std::string time_share(const Evidence& e, const KernelLoop& loop) {
  return loop.time_s > 0 && loop.time_s < e.trial.time_s
             ? fmt::format(", which needs about {} of the time{}", percent(loop.time_s / e.trial.time_s),
                           loop.is_doubtful ? " if it visits every element" : "")
             : "";
}

Finding at_peak(const Evidence& e) {
  return {Limit::arithmetic, "",
          fmt::format("Arithmetic limits it: it runs at {} of the measured peak", percent(peak_share(e)))};
}

Finding crowded_loop(const KernelLoop& hot, const std::string& cycles) {
  const InnerLoop& loop = hot.code;
  const double memory = share_of(loop, Job::memory);
  const double addresses = share_of(loop, Job::address) + share_of(loop, Job::control);
  const double moves = share_of(loop, Job::move);
  const auto [limit, subject, share] =
      loop.memory_cycles * clear_margin >= loop.port_cycles
          ? std::tuple(Limit::loads, "Loads and stores limit it: they", memory)
      : moves > addresses
          ? std::tuple(Limit::shuffles, "Shuffles and copies of registers limit it: they", moves)
          : std::tuple(Limit::addresses, "Addresses and loop control limit it: they", addresses);
  return {limit, "",
          fmt::format("{} are {} of {}, which takes {}", subject, percent(share), hot.name(), cycles)};
}

Finding loop_finding(const Evidence& e, const KernelLoop& hot) {
  const InnerLoop& loop = hot.code;
  const std::string name = hot.name();
  const bool is_stretched = loop.cycles > clear_margin * loop.arithmetic_cycles;
  const std::string cycles = format_number(loop.cycles) + " cycles" +
                             (is_stretched && loop.arithmetic_cycles > 0
                                  ? " where its arithmetic needs " + format_number(loop.arithmetic_cycles)
                                  : "");
  if (loop.calls > 0) {
    return {Limit::calls, "",
            fmt::format("Function calls limit it: {} makes {} in each iteration", name, loop.calls)};
  }
  if (loop.divide_cycles >= min_divide_share * loop.cycles) {
    return {Limit::division, "",
            fmt::format("Division limits it: divisions or square roots fill {} of the cycles of {}{}",
                        percent(std::min(loop.divide_cycles / loop.cycles, 1.0)), name, time_share(e, hot))};
  }
  // MCA misses much of what a sum costs on its way through memory, so a store counts unless the peak is
  // reached all the same.
  if (loop.spill_stores > 0 || (loop.spill_loads > 0 && loop.cycles > 1.1 * loop.unspilled_cycles)) {
    return {Limit::spills, "",
            fmt::format("Register spills limit it: {} has {} on the stack, and takes {}", name,
                        describe_spills(loop), cycles)};
  }
  if (loop.cycles > clear_margin * loop.port_cycles) {
    return {Limit::latency, "",
            fmt::format("Latency limits it: {} waits on {}, and takes {}", name,
                        loop.accumulators == 0   ? "a long chain of results"
                        : loop.accumulators == 1 ? "a single accumulator"
                                                 : fmt::format("only {} accumulators", loop.accumulators),
                        cycles)};
  }
  if (is_stretched) {
    return crowded_loop(hot, cycles);
  }
  if (const int widest = e.study.target.vector_bytes();
      loop.vector_bytes < widest && loop.flops / loop.cycles < peak_flops_per_cycle(loop, e.work) / 1.5) {
    return {Limit::narrow, "",
            fmt::format("Narrow arithmetic limits it: {} {}, and the CPU has vectors of {} bits", name,
                        loop.vector_bytes == 0 ? "is scalar"
                                               : fmt::format("works on {} bits", 8 * loop.vector_bytes),
                        8 * widest)};
  }
  return {Limit::arithmetic, "",
          fmt::format("Arithmetic limits it: it fills {} of the cycles of {}{}",
                      percent(loop.arithmetic_cycles / loop.cycles), name, time_share(e, hot))};
}

Finding level_finding(const Evidence& e, const Level& level) {
  const std::string bytes = format_bytes(level.bytes);
  const double time_s = level_time_s(level, e.ceilings);
  const std::string rate = format_number(e.ceilings.bytes_per_s(level.name) * 0x1p-30);
  const std::string need = time_s > e.trial.time_s ? fmt::format("at the measured {} GiB/s or more", rate)
                                                   : fmt::format("which needs {} at the measured {} GiB/s",
                                                                 format_time(time_s), rate);
  const double passes = level.bytes / e.traffic.data_bytes;
  if (passes <= compulsory_ratio) {
    return {Limit::bandwidth, level.name,
            fmt::format("The bandwidth of {} limits it: a call moves about {}, {}", level.name, bytes, need)};
  }
  return {Limit::cache, level.name,
          fmt::format("Cache misses limit it: it moves about {} through {}, {} times its data, {}", bytes,
                      level.name, format_number(passes), need)};
}

// Loads that hit L1 are the inner loop's business.
const Level* slowest_level(const Evidence& e) {
  const Level* found = nullptr;
  for (const Level& level : e.traffic.levels) {
    const double time_s = level_time_s(level, e.ceilings);
    const bool is_certain = level.name == "memory" && dwarfs_caches(e.traffic.data_bytes, e.study.target);
    const bool is_refuted = time_s > refuting_ratio * e.trial.time_s && !is_certain;
    if (time_s > (found != nullptr ? level_time_s(*found, e.ceilings) : 0) && !is_refuted &&
        (e.loops.empty() || level.name != "L1")) {
      found = &level;
    }
  }
  return found;
}

Finding gpu_finding(const Evidence& e, const Level* level) {
  const Gpu& gpu = *e.study.target.gpu;
  const double level_share = level != nullptr ? level_time_s(*level, e.ceilings) / e.trial.time_s : 0;
  const double share = peak_share(e);
  if (std::max(level_share, share) * unexplained_ratio >= 1) {
    return level_share > share ? level_finding(e, *level) : at_peak(e);
  }
  if (const double bytes = metric(e, "spill_bytes"); bytes > 0) {
    return {
        Limit::spills, "",
        fmt::format("Register spills limit it: each thread stores {} to local memory", format_bytes(bytes))};
  }
  if (const double blocks = metric(e, "blocks"); blocks > 0 && blocks < gpu.compute_units) {
    return {Limit::threads, "",
            fmt::format("Too few blocks limit it: {} for {} compute units", blocks, gpu.compute_units)};
  }
  if (const double occupancy = metric(e, "occupancy"); occupancy > 0 && occupancy < low_occupancy) {
    return {Limit::occupancy, "",
            fmt::format("Low occupancy probably limits it: {} of the warps that a multiprocessor can hold",
                        percent(occupancy))};
  }
  if (std::max(level_share, share) == 0) {
    return {};
  }
  return {Limit::overhead, "",
          fmt::format("No ceiling limits it: it reaches {} of the nearest, so the time goes to waiting, "
                      "indexing or launches",
                      percent(std::max(level_share, share)))};
}

Finding hedged(Finding found) {
  if (const std::size_t at = found.clause.find(" limit"); at != std::string::npos) {
    found.clause.insert(at, " probably");
  }
  return found;
}

// The hot loops need far less time than the trial took.
Finding beyond_the_loops(const Evidence& e, double loop_s) {
  const std::string share = percent(loop_s / e.trial.time_s);
  const bool are_several = e.loops.size() > 1;
  // The loops of a user's kernel are not known, and so neither are its misses.
  if (e.work.own_bytes > static_cast<double>(e.study.target.l1_bytes)) {
    return {Limit::cache, "",
            fmt::format("Cache misses probably limit it: its {} of data do not fit in L1, and the inner {} "
                        "would need only about {} of the time if they did",
                        format_bytes(e.work.own_bytes), are_several ? "loops" : "loop", share)};
  }
  return {Limit::overhead, "",
          fmt::format("Work outside the inner {} only about {} of the time, and the rest is packing, edges, "
                      "stores, other stages or waiting for data",
                      are_several ? "loops limits it: they need" : "loop limits it: that loop needs", share)};
}

Finding cpu_finding(const Evidence& e, const Level* level, double loop_s) {
  if (peak_share(e) >= near_peak) {
    return at_peak(e);
  }
  const double time_s = e.trial.time_s;
  const double level_s = level != nullptr ? level_time_s(*level, e.ceilings) : 0;
  // With no clock for the loops, a level must account for the time by itself.
  if (level != nullptr && (loop_s > 0 ? level_s > loop_s : level_s * unexplained_ratio > time_s)) {
    if (level_s * doubtful_ratio >= time_s) {
      return level_finding(e, *level);
    }
    return e.work.own_bytes > 0 ? beyond_the_loops(e, loop_s) : hedged(level_finding(e, *level));
  }
  if (e.loops.empty()) {
    return {};
  }
  const StageWork& stage = e.loops.front().stage;
  const Finding found = loop_finding(e, e.loops.front());
  const bool is_clean = found.limit == Limit::arithmetic;
  if (is_clean && busy_share(stage, e.study.target) < 0.8) {
    return {Limit::threads, "",
            fmt::format("Idle threads limit it: {} {} for {} threads", stage.parts,
                        stage.parts == 1 ? "part is too few" : "parts do not come out even",
                        e.study.target.threads)};
  }
  if (loop_s == 0) {
    return found.limit == Limit::calls ? found : hedged(found);
  }
  if (time_s <= (is_clean ? unexplained_ratio : doubtful_ratio) * loop_s) {
    return e.loops.front().is_doubtful ? hedged(found) : found;
  }
  // Spills cost more than MCA can see.
  return found.limit == Limit::spills ? hedged(found) : beyond_the_loops(e, loop_s);
}

// The start of a sentence on a fault that a knob or a change to the source can remove; null for other limits.
const char* fault_words(Limit limit) {
  switch (limit) {
  case Limit::division:
    return "Division also slows";
  case Limit::spills:
    return "Register spills also slow";
  case Limit::latency:
    return "Latency also slows";
  case Limit::narrow:
    return "Narrow arithmetic also slows";
  case Limit::calls:
    return "Function calls also slow";
  default:
    return nullptr;
  }
}

// A kernel's loops run one after another, so a fault in any long one costs time, whatever limits the rest.
std::string remarks_on(const Evidence& e, Limit limit) {
  std::vector<std::string> remarks;
  bool divides = limit == Limit::division;
  for (const KernelLoop& loop : e.loops) {
    const Limit own = loop_finding(e, loop).limit;
    const bool is_named = &loop == &e.loops.front() && own == limit;
    const bool is_long = own == Limit::calls || loop.time_s >= min_remark_share * e.trial.time_s;
    if (fault_words(own) != nullptr && !is_named && is_long && remarks.size() < max_remarks) {
      remarks.push_back(fmt::format("{} {}{}.", fault_words(own), loop.name(), time_share(e, loop)));
      divides = divides || own == Limit::division;
    }
  }
  if (divides) {
    remarks.emplace_back("Where a divisor is used again, multiply by its reciprocal.");
  }
  return join(remarks, " ");
}

} // namespace

const char* to_string(Limit limit) {
  constexpr std::array names{"unknown", "arithmetic", "narrow",    "division",  "spills",
                             "latency", "loads",      "addresses", "shuffles",  "calls",
                             "cache",   "bandwidth",  "threads",   "occupancy", "overhead"};
  return names.at(static_cast<std::size_t>(limit));
}

const char* to_string(Job job) {
  constexpr std::array names{"arithmetic", "memory", "address", "control", "move"};
  return names.at(static_cast<std::size_t>(job));
}

double share_of(const InnerLoop& loop, Job job) {
  return static_cast<double>(std::ranges::count(loop.lines, job, &codegen::LoopLine::job)) /
         static_cast<double>(loop.lines.size());
}

Finding find_limit(const Evidence& evidence) {
  const Level* level = slowest_level(evidence);
  const double loop_s = loops_time_s(evidence);
  Finding found =
      evidence.study.target.gpu ? gpu_finding(evidence, level) : cpu_finding(evidence, level, loop_s);
  if (found.limit == Limit::unknown) {
    found.clause = "Too little is known of this kernel to name its limit";
  }
  found.loop_s = loop_s;
  found.is_at_peak = peak_share(evidence) >= near_peak;
  found.remarks = found.is_at_peak ? "" : remarks_on(evidence, found.limit);
  found.is_sole = level != nullptr && found.remarks.empty() &&
                  level_time_s(*level, evidence.ceilings) >= min_sole_share * evidence.trial.time_s;
  return found;
}

} // namespace ridgeline::analysis
