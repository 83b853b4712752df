// Finds a table's row of headings, and what each column holds.
#pragma once

#include "core/base/files/csv_rows.h"
#include "core/library/importers/recording.h"

namespace ridgeline::importers {

struct Columns {
  enum class Role : std::uint8_t { knob, time, unit, status, cause, gflops, metric, none };
  enum class Kind : std::uint8_t { plain, cutlass, google_benchmark };

  char separator = ',';
  std::int64_t line = 0;
  std::vector<std::string> names;
  std::vector<Role> roles;
  std::optional<double> unit_s; // Empty if neither the heading nor the options say.
  Kind kind = Kind::plain;
  std::vector<std::string> task_keys; // The knobs that surely describe the problem.

  [[nodiscard]] std::optional<std::size_t> find(Role role) const;
  [[nodiscard]] std::vector<std::string> knob_names() const;
};

// Throws InputError if no early row names a time and a knob.
[[nodiscard]] Columns find_columns(const std::filesystem::path& path, const TableOptions& options);

// In lower case and without signs or spaces, so that "real_time" and "Real Time" are both "realtime".
[[nodiscard]] std::string heading_key(const std::string& heading);
// Whether a column or an argument of this name is usually the size of a problem, such as `n` or `seq_len`.
[[nodiscard]] bool names_a_size(const std::string& heading);
// Throws InputError if the options name a task's column that is not among the table's knobs.
void check_task_columns(const TableOptions& options, const std::vector<std::string>& knobs,
                        const std::filesystem::path& path);

// Takes off the apostrophe that keeps a spreadsheet from running a text as a formula.
[[nodiscard]] std::string unguarded(const std::string& cell);

} // namespace ridgeline::importers
