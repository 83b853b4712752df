#include "core/results/remeasure.h"

#include "core/base/error.h"
#include "core/device/measure/problem.h"
#include "core/results/nearest.h"
#include "core/tuner/study/resumption.h"
#include "core/tuner/study/transfer/fitted.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::results {
namespace {

constexpr std::size_t max_entrants = 8;

} // namespace

measure::DeviceInfo device_for(const store::Study& result) {
  switch (result.kind()) {
  case store::Kind::recording:
  case store::Kind::log:
    throw InputError("its times were recorded elsewhere, so it has no kernel to run");
  case store::Kind::network:
    throw InputError(fmt::format(
        "it is a whole network, whose layers have studies of their own; `ridgeline resume {}` times it again",
        result.id));
  case store::Kind::range:
    throw InputError(fmt::format("it has a range of sizes; `ridgeline resume {}` times it again", result.id));
  case store::Kind::generated:
  case store::Kind::user_kernel:
  case store::Kind::sweep:
    break;
  }
  measure::DeviceInfo info = measure::find_device(result.device, 0);
  if (info.model != result.device_model) {
    throw InputError(fmt::format("it was measured on {}, and this is {}", result.device_model, info.model));
  }
  if (result.target.gpu) {
    return info;
  }
  if (info.cores < result.target.threads) {
    throw InputError(
        fmt::format("it uses {} threads, and only {} can run here", result.target.threads, info.cores));
  }
  if (info.target.vector_bytes() < result.target.vector_bytes()) {
    throw InputError(fmt::format("it needs {}, and this device has {}", result.target.isa, info.target.isa));
  }
  info.target = result.target;
  return info;
}

study::StudyPlan remeasure_plan(store::Library& library, const store::Study& result) {
  study::StudyPlan plan{.device = result.device,
                        .timing = result.timing,
                        .objective = result.objective,
                        .accuracy = result.accuracy};
  try {
    const measure::DeviceInfo info = device_for(result);
    plan.threads = info.target.gpu ? 0 : info.target.threads;
    plan.task = parse_task_text(result.task);
    if (const std::string isa = study::device_of(plan).target.isa; isa != info.target.isa) {
      throw InputError(fmt::format("it is for {0}, and new studies here are for {1}; set RIDGELINE_ISA={0}",
                                   info.target.isa, isa));
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("study {} cannot be measured again: {}", result.id, error.what()));
  }
  const measure::Problem problem = study::problem_of(plan);
  std::vector<store::Study> rivals = library.studies_of(result.task);
  std::erase_if(rivals,
                [&](const store::Study& other) { return !other.best || !study::are_rivals(result, other); });
  std::ranges::sort(rivals, {}, [&](const store::Study& other) {
    return std::pair(other.id != result.id, other.best->time_s);
  });
  rivals.resize(std::min(rivals.size(), max_entrants));
  std::vector<std::vector<Config>> tops(rivals.size());
  std::ranges::transform(rivals, tops.begin(), [&](const store::Study& rival) {
    return study::top_configs(library, rival, max_entrants);
  });
  // Every study's first comes before any study's second, since times do not compare between studies.
  for (std::size_t place = 0; place < max_entrants; ++place) {
    for (std::size_t rival = 0; rival < rivals.size() && plan.entrants.size() < max_entrants; ++rival) {
      if (place >= tops[rival].size()) {
        continue;
      }
      std::string text =
          to_string(problem.space.knobs(), study::fitted(rivals[rival].knobs, tops[rival][place], problem));
      if (std::ranges::count(plan.entrants, text) == 0) {
        plan.entrants.push_back(std::move(text));
      }
    }
  }
  return plan;
}

} // namespace ridgeline::results
