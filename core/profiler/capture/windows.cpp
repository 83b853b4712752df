#include "core/profiler/capture/windows.h"

#include "core/profiler/trace/builder.h"
#include "core/profiler/trace/copy.h"

#include <set>

namespace ridgeline::capture {
namespace {

using namespace trace;
using Window = std::pair<std::int64_t, std::int64_t>;

std::vector<Window> profiler_windows(const Trace& trace) {
  std::vector<std::pair<std::int64_t, bool>> switches;
  trace.for_each([&](const Track& /*track*/, const Event& event) {
    const std::string_view name = event.kind == Kind::api ? trace.text(event.name) : "";
    for (const char* prefix : {"cudaProfilerSt", "cuProfilerSt"}) {
      if (name.starts_with(prefix)) {
        switches.emplace_back(event.start_ns, name.find("Start") != std::string_view::npos);
      }
    }
  });
  std::ranges::sort(switches);
  std::vector<Window> windows;
  for (const auto& [time_ns, starts] : switches) {
    if (const bool is_on = !windows.empty() && windows.back().second == INT64_MAX; starts && !is_on) {
      windows.emplace_back(time_ns, INT64_MAX);
    } else if (!starts && is_on) {
      windows.back().second = time_ns;
    }
  }
  return windows;
}

// In order of their starts, each with the latest end so far.
std::vector<Window> windows_of(const Trace& trace, const Options& options) {
  std::vector<Window> windows = options.profiler_api ? profiler_windows(trace) : std::vector<Window>();
  trace.for_each([&](const Track& /*track*/, const Event& event) {
    if (options.range && is_nvtx_range(event.kind) && trace.text(event.name) == *options.range) {
      windows.emplace_back(event.start_ns, event.end_ns());
    }
  });
  if (!options.range && !options.profiler_api) {
    windows.emplace_back(INT64_MIN, INT64_MAX);
  }
  const auto from_ns = static_cast<std::int64_t>(options.delay_s * 1e9);
  const std::int64_t to_ns =
      options.duration_s ? from_ns + static_cast<std::int64_t>(*options.duration_s * 1e9) : INT64_MAX;
  for (Window& window : windows) {
    window = {std::max(window.first, from_ns), std::min(window.second, to_ns)};
  }
  std::erase_if(windows, [](const Window& window) { return window.second < window.first; });
  std::ranges::sort(windows);
  for (std::size_t i = 1; i < windows.size(); ++i) {
    windows[i].second = std::max(windows[i].second, windows[i - 1].second);
  }
  return windows;
}

} // namespace

Trace wanted_part(Trace whole, const Options& options) {
  if (!options.range && !options.profiler_api && options.delay_s == 0 && !options.duration_s) {
    return whole;
  }
  const std::vector<Window> windows = windows_of(whole, options);
  const auto overlaps = [&](std::int64_t start_ns, std::int64_t end_ns) {
    const auto after = std::ranges::upper_bound(windows, end_ns, {}, &Window::first);
    return after != windows.begin() && after[-1].second >= start_ns;
  };
  std::set<std::pair<std::uint32_t, std::uint32_t>> launches;
  whole.for_each([&](const Track& track, const Event& event) {
    if (event.kind == Kind::api && overlaps(event.start_ns, event.end_ns())) {
      launches.emplace(track.process, event.correlation);
    }
  });
  Builder builder;
  builder.set_origin(whole.origin_unix_ns);
  Copier(builder).add(whole, "", whole.first_ns, [&](const Track& track, const Event& event) {
    return overlaps(event.start_ns, event.end_ns()) ||
           (is_gpu_work(event.kind) && launches.contains({track.process, event.correlation}));
  });
  Trace part = std::move(builder).finish();
  part.warnings = whole.warnings;
  if (windows.empty()) {
    part.warnings.push_back(
        {options.range ? "the program had no NVTX range named '" + *options.range + "', so nothing is kept"
                       : "the program did not call cudaProfilerStart, so nothing is kept"});
  }
  return part;
}

} // namespace ridgeline::capture
