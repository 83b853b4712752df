// Small traces from text, and what they hold as text.
#pragma once

#include "core/base/files/file.h"
#include "core/profiler/importers/traces.h"

#include <fmt/core.h>

namespace ridgeline::trace {

inline Trace read_text(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.path() / "file", text);
  return importers::read_trace(folder.path() / "file");
}

// "name start+duration lane" for each event.
inline std::vector<std::string> events_of(const Trace& trace) {
  std::vector<std::string> lines;
  for (const Track& track : trace.tracks) {
    for (std::size_t lane = 0; lane < track.lanes.size(); ++lane) {
      for (const Event& event : track.lanes[lane].events) {
        lines.push_back(
            fmt::format("{} {}+{} {}", trace.text(event.name), event.start_ns, event.duration_ns, lane));
      }
    }
  }
  return lines;
}

inline std::vector<std::string> warnings_of(const Trace& trace) {
  std::vector<std::string> lines;
  lines.reserve(trace.warnings.size());
  for (const Warning& warning : trace.warnings) {
    lines.push_back(to_string(warning));
  }
  return lines;
}

} // namespace ridgeline::trace
