// When each GPU was busy, and what the CPU did while it was not.
#include "core/profiler/reports/tally.h"
#include "core/profiler/trace/lanes.h"
#include "core/profiler/trace/names.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace ridgeline::trace {
namespace {

using Stretch = std::pair<std::int64_t, std::int64_t>;
using Stretches = std::vector<Stretch>;

struct Activity {
  std::string name;
  std::set<std::uint32_t> scopes; // Of the processes that use it.
  Stretches all;                  // Each of the three is sorted, with no overlaps.
  Stretches compute;
  Stretches nccl;
};

void unite(Stretches& stretches) {
  std::ranges::sort(stretches);
  Stretches united;
  for (const Stretch& stretch : stretches) {
    if (united.empty() || stretch.first > united.back().second) {
      united.push_back(stretch);
    }
    united.back().second = std::max(united.back().second, stretch.second);
  }
  stretches = std::move(united);
}

std::int64_t length_ns(const Stretches& stretches) {
  std::int64_t total_ns = 0;
  for (const auto& [start_ns, end_ns] : stretches) {
    total_ns += end_ns - start_ns;
  }
  return total_ns;
}

bool is_nccl(std::string_view kernel) {
  return kernel.find("nccl") != std::string_view::npos || kernel.find("rccl") != std::string_view::npos;
}

std::string name_of(const Trace& trace, std::uint32_t source, std::int32_t id) {
  std::string name = fmt::format("GPU {}", id);
  if (std::ranges::any_of(trace.processes, &Process::source)) {
    name += fmt::format(" of file {}", source + 1);
  }
  const auto device = std::ranges::find_if(
      trace.devices, [&](const Device& each) { return each.source == source && each.id == id; });
  return device == trace.devices.end() || device->name.empty() ? name : name + " (" + device->name + ")";
}

std::vector<Activity> activities_of(const Trace& trace, const Question& question) {
  std::map<std::pair<std::uint32_t, std::int32_t>, Activity> found;
  trace.for_each([&](const Track& track, const Event& event) {
    const Stretch cut{std::max(event.start_ns, question.from_ns), std::min(event.end_ns(), question.to_ns)};
    if (is_gpu_work(event.kind) && (event.flags & Event::stray) == 0 && cut.first <= cut.second) {
      const Process& process = trace.processes[track.process];
      Activity& activity = found[{process.source, track.device}];
      activity.scopes.insert(process.scope);
      activity.all.push_back(cut);
      if (event.kind == Kind::kernel || event.kind == Kind::graph) {
        (is_nccl(trace.text(event.name)) ? activity.nccl : activity.compute).push_back(cut);
      }
    }
  });
  std::vector<Activity> activities;
  for (auto& [key, activity] : found) {
    activity.name = name_of(trace, key.first, key.second);
    unite(activity.all);
    unite(activity.compute);
    unite(activity.nccl);
    activities.push_back(std::move(activity));
  }
  return activities;
}

Cell percent(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? Cell(100 * static_cast<double>(part) / static_cast<double>(whole)) : Cell();
}

// The shortest event that covers over half of the gap, or else the one that covers most of it. Only threads
// that call the GPU are looked at, since the others mostly sleep.
Cell doing_in(const Trace& trace, const Activity& activity, const Stretch& gap) {
  std::set<std::pair<std::uint32_t, std::int64_t>> callers;
  for (const Track& track : trace.tracks) {
    if (track.role == Role::api && activity.scopes.contains(trace.processes[track.process].scope)) {
      callers.emplace(track.process, track.id);
    }
  }
  const Event* best = nullptr;
  std::pair<bool, std::int64_t> best_rank{false, 0};
  for (const Track& track : trace.tracks) {
    if (track.role >= Role::stream || !callers.contains({track.process, track.id})) {
      continue;
    }
    for (const Lane& lane : track.lanes) {
      const std::size_t end = first_from(lane, gap.second);
      for (std::size_t i = std::max<std::size_t>(first_from(lane, gap.first), 1) - 1; i < end; ++i) {
        const Event& event = lane.events[i];
        const std::int64_t covered_ns =
            std::min(event.end_ns(), gap.second) - std::max(event.start_ns, gap.first);
        const bool covers_most = covered_ns > (gap.second - gap.first) / 2;
        if (const std::pair rank(covers_most, covers_most ? -event.duration_ns : covered_ns);
            rank > best_rank) {
          best = &event;
          best_rank = rank;
        }
      }
    }
  }
  return best == nullptr ? Cell()
                         : std::string(best->kind == Kind::api ? without_version(trace.text(best->name))
                                                               : trace.text(best->name));
}

} // namespace

Report gpu_report(const Trace& trace, const Question& question) {
  Report report{"gpu",
                {"name", "span_ns", "busy_ns", "idle_ns", "busy_percent", "compute_ns", "nccl_ns",
                 "nccl_overlap_ns", "nccl_overlap_percent"}};
  for (const Activity& activity : activities_of(trace, question)) {
    const std::int64_t span_ns = activity.all.back().second - activity.all.front().first;
    const std::int64_t busy_ns = length_ns(activity.all);
    const std::int64_t compute_ns = length_ns(activity.compute);
    const std::int64_t nccl_ns = length_ns(activity.nccl);
    Stretches either = activity.compute;
    either.insert(either.end(), activity.nccl.begin(), activity.nccl.end());
    unite(either);
    const std::int64_t overlap_ns = compute_ns - length_ns(either) + nccl_ns;
    report.rows.push_back({activity.name, span_ns, busy_ns, span_ns - busy_ns, percent(busy_ns, span_ns),
                           compute_ns, nccl_ns, overlap_ns, percent(overlap_ns, nccl_ns)});
  }
  return report;
}

Report gaps_report(const Trace& trace, const Question& question) {
  const std::vector<Activity> activities = activities_of(trace, question);
  std::vector<std::pair<Stretch, const Activity*>> gaps;
  for (const Activity& activity : activities) {
    for (std::size_t i = 1; i < activity.all.size(); ++i) {
      gaps.emplace_back(Stretch{activity.all[i - 1].second, activity.all[i].first}, &activity);
    }
  }
  std::ranges::stable_sort(gaps, std::greater(),
                           [](const auto& gap) { return gap.first.second - gap.first.first; });
  gaps.resize(std::min(gaps.size(), question.max_gaps));
  Report report{"gaps", {"name", "start_ns", "duration_ns", "cpu"}};
  for (const auto& [gap, activity] : gaps) {
    report.rows.push_back({activity->name, gap.first - trace.first_ns, gap.second - gap.first,
                           doing_in(trace, *activity, gap)});
  }
  return report;
}

} // namespace ridgeline::trace
