#include "widgets/timeline/finding.h"

#include "core/profiler/trace/lanes.h"

#include <algorithm>

namespace ridgeline::widgets {
namespace {

constexpr double reach_pixels = 3;

template <typename Visit>
void visit_spots(const trace::Trace& trace, Visit visit) {
  for (std::uint32_t track = 0; track < trace.tracks.size(); ++track) {
    const std::vector<trace::Lane>& lanes = trace.tracks[track].lanes;
    for (std::uint32_t lane = 0; lane < lanes.size(); ++lane) {
      for (std::uint32_t index = 0; const trace::Event& event : lanes[lane].events) {
        if ((event.flags & trace::Event::stray) == 0) {
          visit(Spot{track, lane, index}, event);
        }
        ++index;
      }
    }
  }
}

} // namespace

std::optional<std::uint32_t> event_near(const trace::Lane& lane, const Viewport& viewport, double x) {
  const std::size_t after = first_from(lane, viewport.time_at(x) + 1);
  std::optional<std::uint32_t> found;
  double minimum = reach_pixels;
  for (std::size_t i = std::max<std::size_t>(after, 1) - 1; i <= after && i < lane.events.size(); ++i) {
    const trace::Event& event = lane.events[i];
    const double distance =
        std::max({viewport.x_of(event.start_ns) - x, x - viewport.x_of(event.end_ns()), 0.0});
    if (distance < minimum && (event.flags & trace::Event::stray) == 0) {
      minimum = distance;
      found = i;
    }
  }
  return found;
}

Matches find_events(const trace::Trace& trace, const std::function<bool(const trace::Event&)>& wanted) {
  Matches matches;
  for (const trace::Track& track : trace.tracks) {
    matches.events.emplace_back(track.lanes.size());
  }
  visit_spots(trace, [&](const Spot& spot, const trace::Event& event) {
    if (wanted(event)) {
      matches.events[spot.track][spot.lane].push_back(spot.index);
      ++matches.count;
    }
  });
  return matches;
}

Matches find_named(const trace::Trace& trace, const std::function<bool(std::string_view)>& wanted) {
  std::vector<std::optional<bool>> known(trace.text_ends.size());
  return find_events(trace, [&](const trace::Event& event) {
    if (event.name >= known.size()) {
      return false;
    }
    std::optional<bool>& answer = known[event.name];
    return *(answer = answer ? answer : wanted(trace.text(event.name)));
  });
}

std::optional<Spot> next_match(const trace::Trace& trace, const Matches& matches, std::optional<Spot> from,
                               std::int64_t time_ns, bool forward) {
  using Key = std::pair<std::int64_t, std::optional<Spot>>;
  const Key here{from ? event_at(trace, *from).start_ns : time_ns, from};
  std::optional<Key> next;
  std::optional<Key> round; // The first of all, or the last.
  const auto keep = [forward](std::optional<Key>& best, const Key& key) {
    best = !best ? key : forward ? std::min(*best, key) : std::max(*best, key);
  };
  for (std::uint32_t track = 0; track < matches.events.size(); ++track) {
    for (std::uint32_t lane = 0; lane < matches.events[track].size(); ++lane) {
      const std::vector<std::uint32_t>& found = matches.events[track][lane];
      const auto key_of = [&](std::uint32_t index) {
        const Spot spot{track, lane, index};
        return Key(event_at(trace, spot).start_ns, spot);
      };
      const auto edge = std::ranges::partition_point(
          found, [&](std::uint32_t index) { return forward ? key_of(index) <= here : key_of(index) < here; });
      if (edge != (forward ? found.end() : found.begin())) {
        keep(next, key_of(forward ? *edge : edge[-1]));
      }
      if (!found.empty()) {
        keep(round, key_of(forward ? found.front() : found.back()));
      }
    }
  }
  return next ? next->second : round ? round->second : std::nullopt;
}

std::vector<Link> links_of(const trace::Trace& trace) {
  const auto key_of = [&](const Spot& spot, const trace::Event& event) {
    return std::uint64_t{trace.processes[trace.tracks[spot.track].process].scope} << 32 | event.correlation;
  };
  std::vector<std::pair<std::uint64_t, Spot>> calls;
  visit_spots(trace, [&](const Spot& spot, const trace::Event& event) {
    if (event.kind == trace::Kind::api && event.correlation != 0) {
      calls.emplace_back(key_of(spot, event), spot);
    }
  });
  std::ranges::sort(calls);
  std::vector<Link> links;
  visit_spots(trace, [&](const Spot& spot, const trace::Event& event) {
    if (is_gpu_work(event.kind) && event.correlation != 0) {
      const std::uint64_t key = key_of(spot, event);
      const auto call = std::ranges::lower_bound(calls, std::pair(key, Spot()));
      if (call != calls.end() && call->first == key) {
        links.push_back({event_at(trace, call->second).start_ns, call->second, spot});
      }
    }
  });
  std::ranges::stable_sort(links, {}, &Link::call_ns);
  return links;
}

std::vector<Spot> events_around(const trace::Trace& trace, const Spot& spot) {
  const trace::Track& own = trace.tracks[spot.track];
  const trace::Event& inner = event_at(trace, spot);
  std::vector<Spot> around;
  for (std::uint32_t track = 0; track < trace.tracks.size(); ++track) {
    const trace::Track& other = trace.tracks[track];
    if (other.process != own.process || other.id != own.id || other.role != trace::Role::thread) {
      continue;
    }
    for (std::uint32_t lane = 0; lane < other.lanes.size(); ++lane) {
      const auto after = static_cast<std::uint32_t>(first_from(other.lanes[lane], inner.start_ns + 1));
      const Spot outer{track, lane, after - 1};
      if (after > 0 && outer != spot && event_at(trace, outer).end_ns() >= inner.end_ns()) {
        around.push_back(outer);
      }
    }
  }
  std::ranges::reverse(around);
  return around;
}

} // namespace ridgeline::widgets
