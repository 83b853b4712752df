// What to make fast: a catalogue operator with its keys, the user's own index expression, a kernel's source,
// or a recorded space. A task's text is its identity. The library stores it, and workers rebuild the task
// from it.
#pragma once

#include "core/compiler/tensor/program.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ridgeline {

struct Recording;
struct SourceKernel;

struct Task {
  // The kinds of task. An operator or an expression is a program, from which Ridgeline generates kernels. A
  // user's kernel and a bandwidth sweep are source text. A recorded space has times and no kernel.
  using Body =
      std::variant<tensor::Program, std::shared_ptr<const SourceKernel>, std::shared_ptr<const Recording>>;

  std::string op;                          // The operator's name; empty for the user's own expression.
  std::map<std::string, std::string> keys; // Every key, with defaults filled in.
  std::string expression;                  // What its program was parsed from.
  Type type = Type::f32;
  std::string text;  // Canonical, and as a shell would pass it to `tune`: "matmul m=64 n=64 k=64 dtype=f32".
  std::string title; // For people: "matmul 64×64×64 f32".
  Body body;

  // Calls whichever of the cases takes this task's kind, as a Program, a SourceKernel or a Recording. Code
  // that treats the kinds differently uses this, so that it does not compile while a kind has no case.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the cases may return nothing.
  template <typename... Cases>
  auto visit(Cases... cases) const {
    struct Visitor : Cases... {
      using Cases::operator()...;
    };
    return std::visit([visitor = Visitor{cases...}](const auto& each) { return visitor(value_of(each)); },
                      body);
  }

  // For code that serves one kind only. The task must be an operator or an expression.
  [[nodiscard]] const tensor::Program& program() const { return std::get<tensor::Program>(body); }
  // Both are null for a task of another kind.
  [[nodiscard]] std::shared_ptr<const SourceKernel> kernel() const { return held<SourceKernel>(); }
  [[nodiscard]] std::shared_ptr<const Recording> recording() const { return held<Recording>(); }

  // Its ranges, such as m=1..512; see size_ranges.h. Only an operator or an expression has any.
  [[nodiscard]] std::vector<tensor::Size> sizes() const;
  // Of one call, at the largest sizes; 0 if unknown.
  [[nodiscard]] double flops() const;
  // Of the file that it was read from; empty for an operator or an expression.
  [[nodiscard]] std::string fingerprint() const;

private:
  static const tensor::Program& value_of(const tensor::Program& program) { return program; }
  template <typename Kind>
  static const Kind& value_of(const std::shared_ptr<const Kind>& held) {
    return *held;
  }
  template <typename Kind>
  [[nodiscard]] std::shared_ptr<const Kind> held() const {
    const auto* found = std::get_if<std::shared_ptr<const Kind>>(&body);
    return found != nullptr ? *found : nullptr;
  }
};

// `words` are an operator's name and its key=value words, or with an expression just the key=value words.
// All throw InputError.
[[nodiscard]] Task parse_task(const std::vector<std::string>& words,
                              const std::optional<std::string>& expression = std::nullopt);
[[nodiscard]] Task parse_task_text(std::string_view text);

} // namespace ridgeline
