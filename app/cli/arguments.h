// What the user gave a command, still as text. Each reader checks its value, and throws an InputError that
// names the option and what it takes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ridgeline {
struct Overwrite;
namespace study {
struct StudyPlan;
}
namespace store {
class Library;
}
} // namespace ridgeline

namespace ridgeline::cli {

struct Arguments {
  std::vector<std::string> words;
  std::map<std::string, std::string> options;           // By long name. A flag's value is empty.
  std::map<std::string, std::vector<std::string>> uses; // Every value that each option was given.

  [[nodiscard]] bool has(const std::string& name) const { return options.contains(name); }
  [[nodiscard]] bool json() const { return has("--json"); }
  [[nodiscard]] bool has_formula() const { return has("--expr") || has("--einsum"); }

  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& name, std::int64_t minimum,
                                                    std::int64_t maximum) const;
  // From 1 up; 0 if it was not given.
  [[nodiscard]] int count(const std::string& name, int maximum) const;
  [[nodiscard]] std::optional<std::uint64_t> seed() const;
  // Finite and above 0, or 0 as well if `zero_allowed`.
  [[nodiscard]] std::optional<double> duration(const std::string& name, bool zero_allowed = false) const;

  // "default" or "fast".
  [[nodiscard]] std::optional<std::string> accuracy() const;

  // The file that is named in place of a task, if one is.
  [[nodiscard]] std::optional<std::string> file() const;
  // Its task, device and threads. The task is in the words and --expr or --einsum, or is the file that the
  // only word names.
  [[nodiscard]] study::StudyPlan plan() const;
  // From the only word.
  [[nodiscard]] std::int64_t study_id() const;
  // From the words from `first` on, each once. A word may be a range, such as 3-8. There is at least one.
  [[nodiscard]] std::vector<std::int64_t> study_ids(std::size_t first = 0) const;
  [[nodiscard]] store::Library open_library() const;
  // What the command's outputs may replace.
  [[nodiscard]] Overwrite overwrite() const;
  // A command for the user to run next, on the same library.
  [[nodiscard]] std::string follow_up(const std::string& command) const;
};

} // namespace ridgeline::cli
