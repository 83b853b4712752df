#include "widgets/network/breakdown.h"

#include "widgets/chart/chart.h"
#include "widgets/theme/colours.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {

Breakdown::Breakdown(network::LayerReport read, std::optional<store::Study> current)
    : layer_report(std::move(read)), tuning(std::move(current)),
      tries_other_layout_(tuning &&
                          std::ranges::count(layer_report.rows, tuning->task, &network::Row::task) == 0) {
  std::map<std::int64_t, double> totals_s; // By batch size.
  for (const network::Row& row : layer_report.rows) {
    totals_s[row.batch] += row.time_s.value_or(0);
  }
  for (network::Row& row : layer_report.rows) {
    shares.push_back(totals_s[row.batch] > 0 ? row.time_s.value_or(0) / totals_s[row.batch] : 0);
    // The layer report names a task's study only once its first round has ended.
    if (tuning && tuning->task == row.task && !row.study) {
      row.study = tuning->id;
    }
  }
}

Breakdown Breakdown::read(store::Library& library, store::StudyId id) {
  network::LayerReport layer_report = network::layer_report_of(library, id);
  std::optional<store::Study> current;
  if (layer_report.current && library.study(id).state == store::State::running) {
    current = library.study(*layer_report.current);
  }
  return Breakdown(std::move(layer_report), std::move(current));
}

bool Breakdown::is_being_tuned(const network::Row& row) const {
  return tuning && (tries_other_layout_ ? tuning->title == row.title : tuning->task == row.task);
}

bool Breakdown::has_batches() const {
  return !layer_report.rows.empty() && layer_report.rows.front().batch != layer_report.rows.back().batch;
}

std::string Breakdown::tally() const {
  const auto tuned = std::ranges::count(layer_report.rows, "tuned", &network::Row::by);
  const auto untuned = std::ranges::count(layer_report.rows, "untuned", &network::Row::by);
  const auto vendors = std::ranges::count_if(layer_report.rows, is_vendors);
  return fmt::format("{} of {} tuned", tuned, tuned + untuned + vendors) +
         (vendors > 0 ? fmt::format(", {} run by a vendor library", vendors) : "");
}

std::string Breakdown::csv() const {
  const auto number = [](std::optional<double> value) { return value ? fmt::format("{:.6g}", *value) : ""; };
  std::string text = "batch,layer,op,task,layout,by,time_s,share,untuned_s,vendor_s,spent_s,trials,study\n";
  for (std::size_t i = 0; const network::Row& row : layer_report.rows) {
    text += fmt::format("{},{},{},{},{},{},{},{:.4f},{},{},{:.6g},{},{}\n", row.batch, csv_text(row.name),
                        csv_text(row.op), csv_text(row.task), csv_text(row.layout), csv_text(row.by),
                        number(row.time_s), shares[i++], number(row.untuned_s), number(row.vendor_s),
                        row.spent_s, row.trials, row.study ? std::to_string(*row.study) : "");
  }
  return text;
}

bool is_vendors(const network::Row& row) {
  return row.by != "tuned" && row.by != "untuned" && row.by != "built-in";
}

QColor colour_of_layer(const network::Row& row) {
  return row.by == "tuned"     ? colours().accent
         : row.by == "untuned" ? colours().bad
         : is_vendors(row)     ? colours().vendor
                               : colours().muted;
}

} // namespace ridgeline::widgets
