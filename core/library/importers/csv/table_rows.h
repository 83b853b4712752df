// The rows under a table's headings, each as a trial with its settings. Numbers are read as the table spells
// them, with its own decimal mark and units.
#pragma once

#include "core/library/importers/csv/table_columns.h"
#include "core/library/importers/values.h"

namespace ridgeline::importers {

using Cells = std::vector<std::string>;

struct TableRow {
  Json settings;               // An object with a member for each knob.
  Trial trial;                 // With no number and no config.
  std::optional<double> flops; // Of one call, from the row's GFLOPS.
};

class TableRows {
public:
  // `file` gets the rows that are skipped, and what had to be assumed.
  TableRows(const std::filesystem::path& path, Columns columns, Recording& file);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  // The next row's cells, which may be fewer than the headings. Empty at the end.
  [[nodiscard]] std::optional<Cells> next();
  // Of the cells that `next` gave last. Empty if the row is skipped.
  [[nodiscard]] std::optional<TableRow> read(Cells cells);

  // In seconds, from a column that holds a time.
  [[nodiscard]] std::optional<double> time_in(const Cells& cells, std::size_t column);
  [[nodiscard]] Json setting_of(const std::string& name, const std::string& cell) const;

private:
  void skip(std::string cause);
  [[nodiscard]] std::optional<double> number_in(std::string text) const;
  bool read_outcome(const Cells& cells, Trial& trial);

  CsvRows rows_;
  Columns columns_;
  Recording& file_;
  char decimal_mark_;
  bool has_trial_ = false;
  bool assumes_unit_ = false;
};

} // namespace ridgeline::importers
