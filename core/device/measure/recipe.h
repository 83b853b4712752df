// How a task whose kernels are source text becomes a unit for each config: by the GPU generator, or from the
// user's own source.
#pragma once

#include "core/space/space.h"
#include "core/space/trial/target.h"
#include "core/task/task.h"

namespace ridgeline::measure {

inline constexpr const char* default_config_name = "the default config";

struct Recipe {
  // Throws InputError where one of the user's formulas has no fit value.
  std::function<Unit(const Config&)> unit;
  // What gives the answers of a user's kernel, unless files give them all.
  std::function<Unit()> reference;
  std::string reference_name;         // "the default config"
  std::string place;                  // "FILE:LINE", for an error that has no place of its own.
  std::vector<std::string> constants; // The __constant__ arrays.
  std::int64_t largest_buffer_bytes = 0;
  bool may_launch = true; // A builder may rehearse the kernel, where that saves time.
};

// Empty for a task that the CPU generator builds.
[[nodiscard]] std::optional<Recipe> recipe_of(const Task& task, const Target& target);

} // namespace ridgeline::measure
