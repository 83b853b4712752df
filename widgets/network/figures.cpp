#include "widgets/network/figures.h"

#include "core/base/units.h"
#include "widgets/state/study_facts.h"

#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

Figure latency_figure(const store::Study& study, const network::LayerReport& layer_report) {
  Figure figure{study.best ? format_time(study.best->time_s) : unknown_figure, "latency",
                "From end to end, with its 95% interval."};
  if (layer_report.is_estimated) {
    figure.caption = "estimated latency";
    figure.help = "The sum of its layers' times. The whole has not been run.";
  } else if (study.best && study.best->ci_s > 0) {
    figure.caption += fmt::format(" ±{:.1f}%", 100 * study.best->ci_s / study.best->time_s);
  }
  if (!layer_report.rows.empty() && layer_report.rows.front().batch != layer_report.rows.back().batch) {
    figure.help += " It is for one call of each batch size.";
  }
  return figure;
}

Figure gain_figure(const store::Study& study, const std::string& rival, double rival_s) {
  return {fmt::format("{:.2f}×", rival_s / study.best->time_s), "as fast as " + rival,
          "That takes " + format_time(rival_s) + ", timed in turn with the result."};
}

// Until the two wholes have been timed in turn, the layers' own times stand in.
Figure untuned_figure(const store::Study& study, const network::LayerReport& layer_report) {
  if (study.best && layer_report.alternatives_s.contains("untuned")) {
    return gain_figure(study, "untuned", layer_report.alternatives_s.at("untuned"));
  }
  double now_s = 0;
  double untuned_s = 0;
  bool is_known = false;
  for (const network::Row& row : layer_report.rows) {
    now_s += row.time_s.value_or(0);
    untuned_s += row.untuned_s.value_or(row.time_s.value_or(0));
    is_known = is_known || row.untuned_s;
  }
  return {is_known && now_s > 0 ? fmt::format("≈{:.2f}×", untuned_s / now_s) : unknown_figure,
          "as fast as untuned", "Estimated from the layers' times, in their present layouts."};
}

} // namespace

std::vector<Figure> network_figures(const store::Study& study, const network::LayerReport& layer_report) {
  std::vector<Figure> figures{latency_figure(study, layer_report), untuned_figure(study, layer_report)};
  for (const auto& [name, time_s] : layer_report.alternatives_s) {
    if (study.best && name != "untuned") {
      figures.push_back(gain_figure(study, "all " + name, time_s));
    }
  }
  if (has_gflops(study)) {
    figures.push_back(
        {study.best ? format_number(study.gflops(study.best->time_s).value_or(0)) : unknown_figure,
         layer_report.is_estimated ? "estimated GFLOPS" : "GFLOPS"});
  }
  // Its budget counts the trials of its tasks.
  store::Study budgeted = study;
  budgeted.trials = layer_report.layer_trials;
  figures.push_back(clock_figure(budgeted));
  figures.back().help = "Its tasks have had " + count_of(layer_report.layer_trials, "trial") + ".";
  return figures;
}

} // namespace ridgeline::widgets
