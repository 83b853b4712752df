// What to make fast: a catalogue operator with its keys, the user's own index expression, or a kernel's
// source. A task's text is its identity. The library stores it, and workers rebuild the task from it.
#pragma once

#include "core/compiler/tensor/program.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline {

struct SourceKernel;

struct Task {
  std::string op;                          // The operator's name; empty for the user's own expression.
  std::map<std::string, std::string> keys; // Every key, with defaults filled in.
  std::string expression;                  // What `program` was parsed from.
  Type type = Type::f32;
  tensor::Program program;
  std::string text;  // Canonical, and as a shell would pass it to `tune`: "matmul m=64 n=64 k=64 dtype=f32".
  std::string title; // For people: "matmul 64×64×64 f32".
  // Set for a user's kernel and for a bandwidth sweep, whose `program` is empty.
  std::shared_ptr<const SourceKernel> kernel;
};

// `words` are an operator's name and its key=value words, or with an expression just the key=value words.
// All throw InputError.
[[nodiscard]] Task parse_task(const std::vector<std::string>& words,
                              const std::optional<std::string>& expression = std::nullopt);
[[nodiscard]] Task parse_task_text(std::string_view text);

} // namespace ridgeline
