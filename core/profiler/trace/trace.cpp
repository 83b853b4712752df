#include "core/profiler/trace/trace.h"

#include "core/base/units.h"

#include <array>

namespace ridgeline::trace {

const char* to_string(Kind kind) {
  constexpr std::array names{"span",   "operator", "PushPop", "StartEnd", "mark", "API call",   "OS call",
                             "kernel", "copy",     "memset",  "graph",    "wait", "projection", "async"};
  const auto position = static_cast<std::size_t>(kind);
  return names.at(position < names.size() ? position : 0);
}

std::string to_string(const Warning& warning) {
  return warning.count > 0 ? warning.text + ": " + format_count(warning.count) : warning.text;
}

std::string_view Trace::text(TextId id) const {
  if (id == 0 || id >= text_ends.size() || text_ends[id - 1] > text_ends[id] ||
      text_ends[id] > text_bytes.size()) {
    return {};
  }
  return text_bytes.substr(text_ends[id - 1], text_ends[id] - text_ends[id - 1]);
}

std::string_view Trace::group_of(const Event& event) const {
  return event.group < groups.size() ? groups[event.group] : std::string_view();
}

std::int64_t Trace::events() const {
  std::int64_t count = 0;
  for (const Track& track : tracks) {
    for (const Lane& lane : track.lanes) {
      count += std::ssize(lane.events);
    }
  }
  return count;
}

} // namespace ridgeline::trace
