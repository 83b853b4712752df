// Several tasks at once: from words whose values are lists, or from a table in a file. Both give each task as
// the words that `tune` takes, so that one parser judges every task.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ridgeline {

inline constexpr std::size_t max_listed_tasks = 10'000;

struct ListedTask {
  std::vector<std::string> words;
  std::string option; // "--expr" or "--einsum" where `formula` stands in for an operator.
  std::string formula;
  std::string name;  // The user's own, if any.
  std::string place; // For messages: "layers.csv, line 3". Empty for the command line.

  bool operator==(const ListedTask&) const = default;
};

// Every combination of the values of `m=128,256 dtype=f16,bf16`, the last key turning fastest. Where one
// value may have commas, as in `stride=2,1`, a list has slashes: `stride=1/2`. Throws InputError.
[[nodiscard]] std::vector<ListedTask> expand_lists(const ListedTask& task);

// By its content, or failing that by its ending.
[[nodiscard]] bool is_task_table(const std::filesystem::path& path);
// The line of a table's headings. Empty if no early row has one such as `op`. Throws InputError.
[[nodiscard]] std::optional<std::int64_t> task_headings_line(const std::filesystem::path& path);
// A task for each row; docs/batches.md gives the columns. Any other file has a task on each line.
// `defaults` are key=value words for the keys that a row leaves out, and may be lists. Throws InputError.
[[nodiscard]] std::vector<ListedTask> read_task_table(const std::filesystem::path& path,
                                                      const std::vector<std::string>& defaults = {});

} // namespace ridgeline
