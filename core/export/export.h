// Writes a study out, as code or as data. Each format is a row in one table.
#pragma once

#include "core/library/store/library.h"

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace ridgeline::exporting {

struct Format {
  std::string name;
  std::string summary;
  std::string extension; // Such as ".ll"; empty for a format that writes a folder.
};

[[nodiscard]] std::vector<Format> formats();
// Those that suit the study's task and device. With no ok trial, only the tables do.
[[nodiscard]] std::vector<Format> formats_for(const store::Study& study);

struct Order {
  store::StudyId study = 0;
  std::string format;
  std::filesystem::path path;
  std::string name;                   // The C name of a kernel; empty for `default_name`.
  std::optional<std::int64_t> trial;  // Export this trial's kernel rather than the best.
  std::vector<store::StudyId> others; // More studies, for `lib` and `autotvm`.
  bool only_best = false;             // For `autotvm`: each task's best record alone.
  std::string target;                 // Build the kernel for this instruction set rather than the study's.
  bool force = false;                 // Replace files that Ridgeline did not write.

  std::optional<Accuracy> accuracy;                // If it is not to be the study's.
  std::function<void(const std::string&)> warning; // Hears which layers of a network are untuned.

  [[nodiscard]] std::vector<store::StudyId> studies() const;
};

// The operator's name, "network" or "kernel".
[[nodiscard]] std::string default_name(const store::Study& study);

// Writes all of its files or none, and gives their paths. Throws InputError or WorkError.
std::vector<std::filesystem::path> export_study(store::Library& library, const Order& order);
// The content of a format that is one file. It ignores the order's path.
[[nodiscard]] std::string export_text(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
