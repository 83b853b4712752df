// Projects ranges onto GPU work, by Nsight Systems' rules. A range owns each call that lies wholly inside it
// on its thread, and its projection runs from the start of those calls' first GPU operation to the end of
// their last.
#include "core/profiler/reports/tally.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace ridgeline::trace {
namespace {

struct Extent {
  std::int64_t start_ns = INT64_MAX;
  std::int64_t end_ns = INT64_MIN;

  void cover(const Extent& other) {
    *this = {std::min(start_ns, other.start_ns), std::max(end_ns, other.end_ns)};
  }
};

struct Call {
  const Event* event;
  Extent work;
};

struct Thread {
  std::vector<const Event*> ranges;
  std::vector<Call> calls; // Only those that launched work.
};

struct Projected {
  const Event* range;
  Extent work;
  std::int64_t operations = 0;
  std::int64_t level = 0;
  std::int64_t children = 0;
};

std::map<std::pair<std::uint32_t, std::int64_t>, Thread> threads_of(const Trace& trace) {
  const auto key = [&](const Track& track, const Event& event) {
    return std::uint64_t{trace.processes[track.process].scope} << 32 | event.correlation;
  };
  std::unordered_map<std::uint64_t, Extent> work;
  trace.for_each([&](const Track& track, const Event& event) {
    if (is_gpu_work(event.kind) && event.correlation != 0 && (event.flags & Event::stray) == 0) {
      work[key(track, event)].cover({event.start_ns, event.end_ns()});
    }
  });
  std::map<std::pair<std::uint32_t, std::int64_t>, Thread> threads;
  trace.for_each([&](const Track& track, const Event& event) {
    if (is_nvtx_range(event.kind) && (event.flags & Event::crossed) == 0 && !work.empty()) {
      threads[{track.process, track.id}].ranges.push_back(&event);
    } else if (const auto found = event.kind == Kind::api ? work.find(key(track, event)) : work.end();
               found != work.end()) {
      threads[{track.process, track.id}].calls.push_back({&event, found->second});
    }
  });
  return threads;
}

std::vector<Projected> project(Thread& thread) {
  const auto start_of = [](const Call& call) { return call.event->start_ns; };
  std::ranges::sort(thread.calls, {}, start_of);
  std::ranges::stable_sort(
      thread.ranges, {}, [](const Event* range) { return std::pair(range->start_ns, ~range->duration_ns); });
  std::vector<Projected> all;
  std::vector<std::size_t> around;
  std::vector<std::uint32_t> launches;
  for (const Event* range : thread.ranges) {
    std::erase_if(around, [&](std::size_t outer) { return all[outer].range->end_ns() <= range->start_ns; });
    Projected projected{range};
    launches.clear();
    for (auto call = std::ranges::lower_bound(thread.calls, range->start_ns, {}, start_of);
         call != thread.calls.end() && start_of(*call) <= range->end_ns(); ++call) {
      if (call->event->end_ns() <= range->end_ns()) {
        projected.work.cover(call->work);
        launches.push_back(call->event->correlation);
      }
    }
    std::ranges::sort(launches);
    projected.operations = std::ranges::unique(launches).begin() - launches.begin();
    const auto contains = [&](std::size_t outer) { return all[outer].range->end_ns() >= range->end_ns(); };
    projected.level = std::ranges::count_if(around, contains);
    if (const auto parent = std::find_if(around.rbegin(), around.rend(), contains); parent != around.rend()) {
      all[*parent].children += projected.operations > 0 ? 1 : 0;
    }
    // A range with no work has none inside it either, so nothing needs its level.
    if (projected.operations > 0) {
      around.push_back(all.size());
      all.push_back(projected);
    }
  }
  return all;
}

} // namespace

Report projection_report(const Trace& trace, const Question& question) {
  std::map<std::tuple<TextId, std::uint16_t, Kind>, std::vector<Projected>> groups;
  for (auto& [key, thread] : threads_of(trace)) {
    for (const Projected& projected : project(thread)) {
      if (const Event& range = *projected.range; question.admits(range)) {
        groups[{range.name, range.group, range.kind}].push_back(projected);
      }
    }
  }
  std::vector<Tally> tallies;
  for (const auto& [key, members] : groups) {
    const Event& first = *members.front().range;
    Tally& tally = tallies.emplace_back(Tally{std::string(trace.text(first.name))});
    std::vector<std::int64_t> ranges_ns;
    Projected sum{};
    for (const Projected& member : members) {
      tally.durations_ns.push_back(member.work.end_ns - member.work.start_ns);
      ranges_ns.push_back(member.range->duration_ns);
      sum.operations += member.operations;
      sum.level += member.level;
      sum.children += member.children;
    }
    const auto mean = [count = static_cast<double>(members.size())](std::int64_t total) {
      return static_cast<double>(total) / count;
    };
    tally.more = {std::string(trace.group_of(first)),
                  to_string(first.kind),
                  Spread(ranges_ns).total,
                  sum.operations,
                  mean(sum.level),
                  mean(sum.children)};
  }
  return tabulate("nvtx-gpu", std::move(tallies),
                  {"domain", "style", "range_total_ns", "gpu_ops", "avg_level", "avg_children"});
}

} // namespace ridgeline::trace
