#include "widgets/timeline/rows.h"

#include <algorithm>

namespace ridgeline::widgets {
namespace {

constexpr int heading_height = 26;
constexpr int counter_lanes = 2;
constexpr std::size_t max_open_lanes = 24;
constexpr std::size_t max_open_lanes_over_gpu = 4;
constexpr std::size_t max_lanes = 10'000;

} // namespace

const Row* Rows::at(int y, int scroll) const {
  const int place = y < pinned_height ? y : y + scroll;
  const auto after = std::ranges::upper_bound(rows, place, {}, &Row::top);
  return after == rows.begin() || place >= height ? nullptr : &after[-1];
}

Folding first_folding(const trace::Trace& trace) {
  Folding folding;
  // Deep stacks of calls would push the GPU's rows out of sight.
  const bool has_gpu = std::ranges::count(trace.tracks, trace::Role::stream, &trace::Track::role) > 0;
  for (std::uint32_t i = 0; i < trace.tracks.size(); ++i) {
    if (trace.tracks[i].lanes.size() >
        (has_gpu && trace.tracks[i].role != trace::Role::stream ? max_open_lanes_over_gpu : max_open_lanes)) {
      folding.tracks.insert(i);
    }
  }
  return folding;
}

Rows rows_of(const trace::Trace& trace, const Folding& folding) {
  Rows laid{.of_track = std::vector(trace.tracks.size(), -1)};
  const auto add_track = [&](std::uint32_t index) {
    const trace::Track& track = trace.tracks[index];
    const int lanes = folding.tracks.contains(index) ? 1
                      : track.role == trace::Role::counter
                          ? counter_lanes
                          : static_cast<int>(std::clamp<std::size_t>(track.lanes.size(), 1, max_lanes));
    laid.of_track[index] = static_cast<int>(laid.rows.size());
    laid.rows.push_back({false, index, laid.height, lanes * lane_height + 2 * row_padding, lanes});
    laid.height += laid.rows.back().height;
  };
  std::ranges::for_each(folding.pinned, add_track);
  laid.pinned = laid.rows.size();
  laid.pinned_height = laid.height;
  for (std::uint32_t i = 0; i < trace.tracks.size(); ++i) {
    const std::uint32_t process = trace.tracks[i].process;
    if (i == 0 || trace.tracks[i - 1].process != process) {
      laid.rows.push_back({true, process, laid.height, heading_height});
      laid.height += heading_height;
    }
    if (!folding.processes.contains(process) && !folding.pinned.contains(i)) {
      add_track(i);
    }
  }
  return laid;
}

std::string track_title(const trace::Track& track) {
  switch (track.role) {
  case trace::Role::api:
    return "API · " + track.name;
  case trace::Role::os:
    return "OS · " + track.name;
  case trace::Role::stream_notes:
    return track.name + " · waits, ranges";
  default:
    return track.name;
  }
}

std::string process_title(const trace::Process& process) {
  return process.name.empty() ? "Process " + std::to_string(process.id) : process.name;
}

} // namespace ridgeline::widgets
