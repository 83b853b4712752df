// Where each process and track of a trace lies, from top to bottom, given what is folded and pinned.
#pragma once

#include "core/profiler/trace/trace.h"

#include <set>

namespace ridgeline::widgets {

inline constexpr int lane_height = 18;
inline constexpr int row_padding = 3;

struct Folding {
  std::set<std::uint32_t> processes; // Only their headings show.
  std::set<std::uint32_t> tracks;    // Only their first lanes show.
  std::set<std::uint32_t> pinned;    // Tracks that stay at the top.
};

struct Row {
  bool heading = false;
  std::uint32_t index = 0; // Of the process for a heading, else of the track.
  int top = 0;
  int height = 0;
  int lanes = 0; // On show.
};

struct Rows {
  std::vector<Row> rows; // The pinned ones first.
  std::size_t pinned = 0;
  int pinned_height = 0;
  int height = 0;
  std::vector<int> of_track; // A position in `rows`; -1 in a folded process.

  // On a screen that is scrolled by so much.
  [[nodiscard]] int top_of(const Row& row, int scroll) const {
    return row.top < pinned_height ? row.top : row.top - scroll;
  }
  // Null where there is none.
  [[nodiscard]] const Row* at(int y, int scroll) const;
};

// Very deep tracks start folded.
[[nodiscard]] Folding first_folding(const trace::Trace& trace);
[[nodiscard]] Rows rows_of(const trace::Trace& trace, const Folding& folding);

[[nodiscard]] std::string process_title(const trace::Process& process);
// With what it holds, where a thread or a stream has several.
[[nodiscard]] std::string track_title(const trace::Track& track);

} // namespace ridgeline::widgets
