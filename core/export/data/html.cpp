#include "core/export/data/html.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/base/version.h"
#include "core/export/code/fields.h"
#include "core/export/data/svg_charts.h"
#include "core/export/embedded.h"
#include "core/export/markup.h"
#include "core/tuner/analysis/importance.h"
#include "core/tuner/study/work.h"

#include <fmt/chrono.h>

#include <algorithm>

namespace ridgeline::exporting {
namespace {

constexpr std::size_t max_cells = 10'000;

std::string figure(const std::string& value, const std::string& caption) {
  return fmt::format("<div><b>{}</b>{}</div>", xml_text(value), xml_text(caption));
}

std::string row(const std::string& name, const std::string& value) {
  return value.empty() ? ""
                       : fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", xml_text(name), xml_text(value));
}

std::string headline_figures(const store::Study& study, const store::Best& best) {
  std::string text;
  const auto gflops = study.gflops(best.time_s);
  text += gflops ? figure(format_number(*gflops), "GFLOPS") : "";
  text += figure(format_time(best.time_s),
                 fmt::format("{}{}", study.recorded ? "recorded" : "measured",
                             best.ci_s > 0 ? fmt::format(", ±{:.1f}%", 100 * best.ci_s / best.time_s) : ""));
  if (const auto share = study::peak_share(study)) {
    text += figure(fmt::format("{:.0f}%", 100 * *share), "of peak");
  }
  if (study.vendor_ratio()) {
    text += figure(study.vendor_ratio_text(), study.baseline.vendor);
  }
  return text + figure(format_count(study.trials), fmt::format("trials, {} ok", format_count(study.ok)));
}

// With too few trials to rank them, the knobs that vary, in their order.
std::vector<std::size_t> telling_knobs(const analysis::Columns& columns,
                                       const analysis::Importance& importance) {
  std::vector<std::size_t> knobs(importance.knobs.size());
  std::ranges::transform(importance.knobs, knobs.begin(), &analysis::KnobShare::knob);
  for (std::size_t knob = 0; importance.knobs.empty() && knob < columns.knobs.size(); ++knob) {
    if (const auto [low, high] = std::ranges::minmax(columns.positions[knob]); low != high) {
      knobs.push_back(knob);
    }
  }
  return knobs;
}

std::string heatmaps_of(const analysis::Columns& columns, const std::vector<std::size_t>& knobs) {
  std::string text;
  for (const auto& [first, second] : {std::pair(0U, 1U), {0U, 2U}, {1U, 2U}, {0U, 3U}}) {
    if (second < knobs.size() &&
        columns.knobs[knobs[first]].values.size() * columns.knobs[knobs[second]].values.size() <= max_cells) {
      text += heatmap_svg(columns, knobs[first], knobs[second]);
    }
  }
  return text.empty() ? "<p>Fewer than two knobs were varied.</p>" : text;
}

std::string config_rows(const store::Study& study, const analysis::Importance& importance) {
  std::string text;
  for (std::size_t knob = 0; knob < study.knobs.size(); ++knob) {
    const auto share = std::ranges::find(importance.knobs, knob, &analysis::KnobShare::knob);
    text += fmt::format("<tr><th>{}</th><td>{}</td><td>{}</td><td class=\"muted\">{}</td></tr>\n",
                        xml_text(study.knobs[knob].name),
                        xml_text(to_string(study.knobs[knob].values[study.best->config[knob]])),
                        share == importance.knobs.end() ? "" : xml_text(describe_share(*share, study.knobs)),
                        xml_text(study.knobs[knob].help));
  }
  return text;
}

std::string method_rows(const store::Study& study) {
  const auto date = static_cast<std::time_t>(study.created_unix_s);
  const std::string known =
      row("Task", study.task) + row("Date", fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(date)));
  if (study.recorded) {
    return known + row("Device", study.device_model) +
           row("Times", "Recorded by another run, and not measured by this one") + row("From", study.origin);
  }
  const TimingOptions& timing = study.timing;
  return known +
         row("Device",
             study.device + ", " + study.device_model +
                 (study.target.gpu ? ""
                                   : fmt::format(", {}, {} thread{}", study.target.isa, study.target.threads,
                                                 study.target.threads == 1 ? "" : "s"))) +
         row("Built with", study.toolchain) +
         row("Search", fmt::format("{}, with seed {}, for {}", study.strategy, study.seed,
                                   format_clock(study.wall_s))) +
         row("Objective", study.objective) + row("Answers", study.check) +
         row("Times", fmt::format("Each config is timed in turn with the best so far, on {} caches, and the "
                                  "ratio is multiplied by the best's "
                                  "undisturbed time. {}± is half the 95% interval.{}",
                                  timing.flush_cache ? "flushed" : "warm",
                                  study.best->raced ? "A final race confirmed the result. "
                                                    : "The result was not timed again. ",
                                  study.is_busy ? fmt::format(" Note: {}.", store::busy_note) : ""));
}

} // namespace

std::string html_text(store::Library& library, const Order& order) {
  const store::Study study = library.study(order.study);
  if (!study.best) {
    throw InputError(fmt::format("study {} has no ok trial, so it has nothing to report", study.id));
  }
  analysis::Columns columns(study.knobs);
  library.for_each_trial(study.id, [&](const Trial& trial) { columns.add(trial); });
  const analysis::Importance importance =
      analysis::knob_importance(columns, analysis::Mask(columns.size(), 1));
  return fill(embedded::report_template,
              {{"TITLE", xml_text(study.title)},
               {"DEVICE", xml_text(study.device_model)},
               {"FIGURES", headline_figures(study, *study.best)},
               {"CURVE", curve_svg(study, columns)},
               {"HEATMAPS", heatmaps_of(columns, telling_knobs(columns, importance))},
               {"TRIAL", std::to_string(study.best->trial)},
               {"CONFIG", config_rows(study, importance)},
               {"METHOD", method_rows(study)},
               {"VERSION", version()}});
}

} // namespace ridgeline::exporting
