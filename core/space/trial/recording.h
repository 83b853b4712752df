// A space whose times were measured elsewhere, as a file gave it. Its configs are the whole space.
#pragma once

#include "core/space/trial/trial.h"

#include <filesystem>

namespace ridgeline {

// Of those that are skipped in a file.
inline constexpr std::size_t max_lines_named = 10;

struct Recording {
  std::filesystem::path path; // Absolute.
  std::string title;          // The file's name without its endings.
  std::string kernel;         // Empty if the file does not say.
  std::string device;         // Likewise.
  // Of the configs and their times alone, so it survives renaming, compressing, reordering and conversion to
  // another format.
  std::string fingerprint;
  std::optional<double> flops;      // Of one call, if the file tells.
  std::string doubt;                // What had to be assumed in reading it, if anything.
  std::string accuracy = "default"; // As store::Study has it.
  std::vector<Knob> knobs;
  // One for each config, in the file's order. `wall_s` adds up the phases that the file gives.
  std::vector<Trial> trials;
  std::int64_t handed_on = 0; // Trials that went to a reader's sink, and so are not in `trials`.
  std::int64_t skipped = 0;   // Entries that were torn, damaged or repeated, or that break a constraint.
  std::string first_skip;     // Why the first of those was left out.
  std::vector<std::int64_t> skipped_lines; // The first few, where they are known.
  bool interrupted = false;                // The file ends before its last bracket.

  [[nodiscard]] std::int64_t configs() const { return std::ssize(trials) + handed_on; }

  // The fastest ok trial; null if there is none.
  [[nodiscard]] const Trial* best() const {
    const Trial* found = nullptr;
    for (const Trial& trial : trials) {
      if (trial.status == Status::ok && (found == nullptr || trial.time_s < found->time_s)) {
        found = &trial;
      }
    }
    return found;
  }
};

} // namespace ridgeline
