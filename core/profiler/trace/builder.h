// Makes a trace from events that come in any order. Every importer and the capture use it, so all traces are
// fixed, sorted and laid out by the same rules.
#pragma once

#include "core/profiler/trace/texts.h"

#include <deque>
#include <map>

namespace ridgeline::trace {

class Builder {
public:
  // The three below find what they name, or add it. A track with nothing on it is left out in the end.
  std::uint32_t process(std::int64_t id, std::uint32_t source = 0);
  std::uint32_t track(std::uint32_t process, Role role, std::int64_t id, std::int32_t device = -1);
  std::uint32_t counter(std::uint32_t process, std::string_view title);

  // Its scope starts as its own.
  [[nodiscard]] Process& process_at(std::uint32_t process) { return trace_.processes[process]; }
  // For every track of that thread or stream, present or to come.
  void name_thread(std::uint32_t process, std::int64_t id, std::string_view title);
  void name_track(std::uint32_t track, std::string_view title) {
    drafts_[track].track.name = valid_utf8(title);
  }
  void add_device(Device device);
  void set_origin(std::int64_t unix_ns) { trace_.origin_unix_ns = unix_ns; }

  // Invalid UTF-8 is fixed, and counted.
  TextId name(std::string_view text);
  // `repeats` says that many events are likely to have the same one.
  TextId detail(std::string_view json, bool repeats) {
    return repeats ? texts_.intern(json) : texts_.append(json);
  }
  std::uint16_t group(std::string_view title);
  [[nodiscard]] std::string_view text(TextId id) const { return texts_[id]; }

  // An open event's duration is the least that it has; it is drawn to the trace's end if that is 0.
  void add(std::uint32_t track, const Event& event);
  void add_sample(std::uint32_t track, Sample sample);
  void add_arrow(const Arrow& arrow) { arrows_.push_back(arrow); }
  // Counts with the same text add up. A count of 0 makes the text a sentence of its own.
  void warn(const std::string& text, std::int64_t count = 1);

  [[nodiscard]] Trace finish() &&;

private:
  struct Draft {
    Track track;
    Growing<Event> events;
    std::vector<Sample> samples;
  };

  void find_bounds();
  [[nodiscard]] std::vector<std::uint32_t> shown_order() const;

  Trace trace_;
  Texts texts_;
  std::deque<Draft> drafts_;
  std::vector<Arrow> arrows_;
  std::map<std::pair<std::uint32_t, std::int64_t>, std::uint32_t> processes_;
  std::map<std::tuple<std::uint32_t, Role, std::int64_t, std::int32_t>, std::uint32_t> tracks_;
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> counters_;
  std::map<std::pair<std::uint32_t, std::int64_t>, std::string> thread_names_;
  std::map<std::string, std::uint16_t, std::less<>> groups_{{"", 0}};
  std::map<TextId, TextId> fixed_; // From each name that is not UTF-8.
};

// Times are kept within this of zero, so that no sum or difference of two overflows. It is the year 2116.
inline constexpr std::int64_t farthest_ns = (std::int64_t{1} << 62) - 1;

} // namespace ridgeline::trace
