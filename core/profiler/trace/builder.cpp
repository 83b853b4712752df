#include "core/profiler/trace/builder.h"

#include "core/profiler/trace/lanes.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numeric>

namespace ridgeline::trace {
namespace {

// Times from 1970 are all past this, and times from a trace's or a machine's start are all before it.
constexpr std::int64_t thirty_years_ns = std::int64_t{30} * 365 * 86400 * 1'000'000'000;

struct Storage {
  Texts texts;
  std::deque<LaidOut> tracks;
  std::deque<std::vector<Sample>> samples;
  std::vector<Arrow> arrows;
};

std::string usual_name(const Track& track) {
  return track.role >= Role::stream && (track.id < 0 || track.id == UINT32_MAX) ? "All streams"
         : track.role >= Role::stream ? fmt::format("Stream {}", track.id)
                                      : fmt::format("Thread {}", track.id);
}

} // namespace

std::uint32_t Builder::process(std::int64_t id, std::uint32_t source) {
  const auto [found, is_new] = processes_.try_emplace({source, id}, trace_.processes.size());
  if (is_new) {
    trace_.processes.push_back({.id = id, .scope = found->second, .source = source});
  }
  return found->second;
}

std::uint32_t Builder::track(std::uint32_t process, Role role, std::int64_t id, std::int32_t device) {
  const auto [found, is_new] = tracks_.try_emplace({process, role, id, device}, drafts_.size());
  if (is_new) {
    drafts_.push_back({{.process = process, .role = role, .id = id, .device = device}});
  }
  return found->second;
}

std::uint32_t Builder::counter(std::uint32_t process, std::string_view title) {
  const auto [found, is_new] = counters_.try_emplace({process, std::string(title)}, drafts_.size());
  if (is_new) {
    drafts_.push_back({{.process = process, .role = Role::counter, .name = valid_utf8(title)}});
  }
  return found->second;
}

void Builder::name_thread(std::uint32_t process, std::int64_t id, std::string_view title) {
  thread_names_[{process, id}] = valid_utf8(title);
}

void Builder::add_device(Device device) {
  device.name = valid_utf8(device.name);
  // Each process of a capture describes the devices again.
  if (std::ranges::none_of(trace_.devices, [&](const Device& known) {
        return known.source == device.source && known.id == device.id;
      })) {
    trace_.devices.push_back(std::move(device));
  }
}

TextId Builder::name(std::string_view text) {
  const std::size_t known = texts_.ends().size();
  const TextId id = texts_.intern(text);
  if (id >= known && !is_utf8(text)) {
    fixed_[id] = texts_.intern(valid_utf8(text));
    warn("names that are not valid UTF-8");
  }
  const auto fixed = fixed_.find(id);
  return fixed == fixed_.end() ? id : fixed->second;
}

std::uint16_t Builder::group(std::string_view title) {
  if (const auto found = groups_.find(title); found != groups_.end()) {
    return found->second;
  }
  if (groups_.size() > UINT16_MAX) {
    warn("events whose category or domain was left out, since there are over 65,535 of those");
    return 0;
  }
  trace_.groups.push_back(valid_utf8(title));
  return groups_.emplace(title, groups_.size()).first->second;
}

void Builder::add(std::uint32_t track, const Event& event) {
  if (event.start_ns < -farthest_ns || event.start_ns > farthest_ns ||
      event.duration_ns > farthest_ns - event.start_ns) {
    warn("events left out for a time past the year 2116");
    return;
  }
  Event& added = *drafts_[track].events.extend(1) = event;
  if (event.duration_ns < 0) {
    added.duration_ns = 0;
    warn("events that end before they start, shown with no length");
  }
}

void Builder::add_sample(std::uint32_t track, Sample sample) {
  if (std::isfinite(sample.value) && sample.time_ns >= -farthest_ns && sample.time_ns <= farthest_ns) {
    drafts_[track].samples.push_back(sample);
  } else {
    warn("counter samples left out for a value or a time that is no number");
  }
}

void Builder::warn(const std::string& text, std::int64_t count) {
  const auto found = std::ranges::find(trace_.warnings, text, &Warning::text);
  (found == trace_.warnings.end() ? trace_.warnings.emplace_back(Warning{text}) : *found).count += count;
}

// Where most times are from 1970, the few that are not would squeeze all the others into one pixel.
void Builder::find_bounds() {
  std::array<std::int64_t, 2> counts{};
  std::array<std::int64_t, 2> firsts{INT64_MAX, INT64_MAX};
  std::array<std::int64_t, 2> lasts{INT64_MIN, INT64_MIN};
  const auto see = [&](std::int64_t start_ns, std::int64_t end_ns) {
    const std::size_t era = start_ns >= thirty_years_ns ? 1 : 0;
    ++counts[era];
    firsts[era] = std::min(firsts[era], start_ns);
    lasts[era] = std::max(lasts[era], end_ns);
  };
  for (const Draft& draft : drafts_) {
    for (const Event& event : draft.events.all()) {
      see(event.start_ns, event.end_ns());
    }
    for (const Sample& sample : draft.samples) {
      see(sample.time_ns, sample.time_ns);
    }
  }
  const std::size_t era = counts[1] >= counts[0] ? 1 : 0;
  trace_.first_ns = counts[era] > 0 ? firsts[era] : 0;
  trace_.last_ns = counts[era] > 0 ? lasts[era] : 0;
  if (counts[1 - era] > 0) {
    warn("events at a time decades from the rest, counted but not shown", counts[1 - era]);
  }
  for (const Draft& draft : drafts_) {
    for (Event& event : draft.events.all()) {
      if ((event.start_ns >= thirty_years_ns) != (era == 1)) {
        event.flags |= Event::stray;
      } else if ((event.flags & Event::open) != 0 && event.duration_ns == 0) {
        event.duration_ns = trace_.last_ns - event.start_ns;
      }
    }
  }
}

// Processes that only run a GPU's work come after those that launch it.
std::vector<std::uint32_t> Builder::shown_order() const {
  std::vector<std::uint32_t> order(drafts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order,
                [&](std::uint32_t i) { return drafts_[i].events.size() + drafts_[i].samples.size() == 0; });
  std::vector<bool> calls(trace_.processes.size());
  for (const std::uint32_t i : order) {
    calls[drafts_[i].track.process] = calls[drafts_[i].track.process] || drafts_[i].track.role == Role::api;
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) {
    const Track& track = drafts_[i].track;
    const Process& process = trace_.processes[track.process];
    return std::tuple(process.source, !calls[track.process], process.id, track.role != Role::counter,
                      track.device, track.role >= Role::stream, track.id, track.role);
  });
  return order;
}

Trace Builder::finish() && {
  texts_.forget_index();
  find_bounds();
  const auto storage = std::make_shared<Storage>();
  std::vector<std::uint32_t> places(drafts_.size(), UINT32_MAX);
  for (const std::uint32_t i : shown_order()) {
    Draft& draft = drafts_[i];
    places[i] = trace_.tracks.size();
    Track& track = trace_.tracks.emplace_back(std::move(draft.track));
    if (track.name.empty()) {
      const auto named = thread_names_.find({track.process, track.id});
      track.name =
          named != thread_names_.end() && track.role < Role::stream ? named->second : usual_name(track);
    }
    const LaidOut& laid = storage->tracks.emplace_back(lay_out(std::move(draft.events)));
    track.lanes = laid.lanes;
    if (track.role == Role::thread && laid.crossings > 0) {
      warn("spans that overlap another on their thread without nesting", laid.crossings);
    }
    std::ranges::stable_sort(draft.samples, {}, &Sample::time_ns);
    track.samples = storage->samples.emplace_back(std::move(draft.samples));
  }
  for (const Arrow& arrow : arrows_) {
    if (places[arrow.from_track] != UINT32_MAX && places[arrow.to_track] != UINT32_MAX) {
      storage->arrows.push_back(
          {arrow.from_ns, arrow.to_ns, places[arrow.from_track], places[arrow.to_track]});
    }
  }
  for (Process& process : trace_.processes) {
    process.name = valid_utf8(process.name);
  }
  std::ranges::stable_sort(storage->arrows, {}, &Arrow::from_ns);
  storage->texts = std::move(texts_);
  trace_.arrows = storage->arrows;
  trace_.text_ends = storage->texts.ends();
  trace_.text_bytes = storage->texts.bytes();
  trace_.storage = storage;
  return std::move(trace_);
}

} // namespace ridgeline::trace
