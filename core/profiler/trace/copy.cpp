#include "core/profiler/trace/copy.h"

namespace ridgeline::trace {

void Copier::add(const Trace& trace, const std::string& title, std::int64_t start_ns,
                 const std::function<bool(const Track&, const Event&)>& wanted) {
  // Sums that wrap are left out by the builder, or land among the strays.
  const auto moved = [&](std::int64_t time_ns) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time_ns) - trace.first_ns + start_ns);
  };
  const std::vector<std::uint32_t> processes = add_processes(trace, title);
  std::vector<std::uint32_t> tracks;
  for (const Track& track : trace.tracks) {
    const std::uint32_t process = processes[track.process];
    const std::uint32_t to = tracks.emplace_back(
        track.role == Role::counter ? builder_.counter(process, track.name)
                                    : builder_.track(process, track.role, track.id, track.device));
    builder_.name_track(to, track.name);
    for (const Sample& sample : track.samples) {
      if (!wanted || wanted(track, {.start_ns = sample.time_ns})) {
        builder_.add_sample(to, {moved(sample.time_ns), sample.value});
      }
    }
    for (const Lane& lane : track.lanes) {
      for (Event event : lane.events) {
        if (wanted && !wanted(track, event)) {
          continue;
        }
        event.start_ns = (event.flags & Event::stray) != 0 ? 0 : moved(event.start_ns);
        event.name = builder_.name(trace.text(event.name));
        event.detail = builder_.detail(trace.text(event.detail), true);
        event.group = builder_.group(trace.group_of(event));
        builder_.add(to, event);
      }
    }
  }
  for (const Arrow& arrow : trace.arrows) {
    if (arrow.from_track < tracks.size() && arrow.to_track < tracks.size()) {
      builder_.add_arrow(
          {moved(arrow.from_ns), moved(arrow.to_ns), tracks[arrow.from_track], tracks[arrow.to_track]});
    }
  }
}

std::vector<std::uint32_t> Copier::add_processes(const Trace& trace, const std::string& title) {
  const std::uint32_t first_source = sources_;
  const std::uint32_t first_scope = scopes_;
  std::vector<std::uint32_t> places;
  for (const Process& process : trace.processes) {
    Process& added =
        builder_.process_at(places.emplace_back(builder_.process(process.id, first_source + process.source)));
    added.name = title + (process.name.empty() || title.empty() ? "" : ": ") + process.name;
    added.scope = first_scope + process.scope;
    sources_ = std::max(sources_, added.source + 1);
    scopes_ = std::max(scopes_, added.scope + 1);
  }
  for (Device device : trace.devices) {
    device.source += first_source;
    builder_.add_device(std::move(device));
  }
  return places;
}

} // namespace ridgeline::trace
