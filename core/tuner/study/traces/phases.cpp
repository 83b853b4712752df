#include "core/tuner/study/traces/phases.h"

#include "core/profiler/trace/builder.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::study {
namespace {

struct Phase {
  const char* title;
  double Phases::* time_s;
};

constexpr std::array phase_table{Phase{"Propose", &Phases::propose_s}, Phase{"Build", &Phases::build_s},
                                 Phase{"Check", &Phases::check_s}, Phase{"Time", &Phases::measure_s}};

std::int64_t whole_ns(double time_s) {
  return time_s > 0 ? std::llround(std::min(time_s, 1e8) * 1e9) : 0;
}

} // namespace

trace::Trace trace_of_phases(std::span<const TrialTimes> trials) {
  trace::Builder builder;
  std::map<std::string, std::int64_t> workers;
  for (const TrialTimes& trial : trials) {
    const std::uint32_t process =
        builder.process(workers.try_emplace(trial.worker, std::ssize(workers)).first->second);
    builder.process_at(process).name = trial.worker.empty() ? "Trials" : "Worker: " + trial.worker;
    const trace::TextId name = builder.name(
        trial.status == Status::ok ? fmt::format("#{}", trial.number)
                                   : fmt::format("#{} {}", trial.number, to_string(trial.status)));
    std::int64_t end_ns = whole_ns(trial.wall_s);
    for (auto row = std::ssize(phase_table) - 1; row >= 0; --row) {
      if (const std::int64_t length_ns = whole_ns(trial.phases.*phase_table[row].time_s); length_ns > 0) {
        const std::uint32_t track = builder.track(process, trace::Role::loose, row);
        builder.name_track(track, phase_table[row].title);
        end_ns -= length_ns;
        builder.add(track, {.start_ns = end_ns,
                            .duration_ns = length_ns,
                            .name = name,
                            .correlation = static_cast<std::uint32_t>(trial.number)});
      }
    }
  }
  return std::move(builder).finish();
}

} // namespace ridgeline::study
