#include "core/tuner/analysis/side_by_side.h"

#include "core/base/units.h"
#include "core/tuner/study/work.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace ridgeline::analysis {
namespace {

using store::Study;

std::string figure(std::optional<double> value) {
  return value ? format_number(*value) : "";
}

std::string value_of(const Study& study, const std::string& knob) {
  const auto found = std::ranges::find(study.knobs, knob, &Knob::name);
  return found == study.knobs.end()
             ? ""
             : to_string(found->values.at(study.best->config.at(found - study.knobs.begin())));
}

std::string share_of_peak(const Study& study) {
  const auto share = study::peak_share(study);
  return share ? fmt::format("{:.0f}%", 100 * *share) : "";
}

} // namespace

bool SideRow::differs() const {
  return std::ranges::adjacent_find(cells, std::not_equal_to()) != cells.end();
}

std::vector<SideRow> side_by_side(const std::vector<Study>& studies) {
  using Cell = std::function<std::string(const Study&)>;
  std::vector<SideRow> rows;
  const auto add = [&](const std::string& name, const Cell& cell, bool is_knob = false) {
    SideRow row{.name = name, .is_knob = is_knob};
    std::ranges::transform(studies, std::back_inserter(row.cells), cell);
    if (!std::ranges::all_of(row.cells, &std::string::empty)) {
      rows.push_back(std::move(row));
    }
  };
  const auto add_of_best = [&](const std::string& name, const Cell& cell, bool is_knob = false) {
    add(name, [&](const Study& study) { return study.best ? cell(study) : ""; }, is_knob);
  };
  add("task", [](const Study& s) { return s.title; });
  add("device", [](const Study& s) { return s.recorded ? "recorded" : s.device; });
  add("model", [](const Study& s) { return s.device_model; });
  add("threads",
      [](const Study& s) { return s.recorded || s.target.gpu ? "" : std::to_string(s.target.threads); });
  add_of_best("time", [](const Study& s) { return format_time(s.best->time_s); });
  add_of_best("95% interval", [](const Study& s) {
    return s.best->ci_s > 0 ? fmt::format("±{:.1f}%", 100 * s.best->ci_s / s.best->time_s) : "";
  });
  if (const auto first = std::ranges::find_if(studies, [](const Study& s) { return s.best.has_value(); });
      first != studies.end() && studies.size() > 1) {
    add_of_best(fmt::format("time against #{}", first->id),
                [&](const Study& s) { return format_number(s.best->time_s / first->best->time_s) + "×"; });
  }
  add_of_best("GFLOPS", [](const Study& s) { return figure(s.gflops(s.best->time_s)); });
  add_of_best("GiB/s", [](const Study& s) { return figure(s.gib_s(s.best->time_s)); });
  add_of_best("share of peak", share_of_peak);
  add_of_best("speed against vendor", [](const Study& s) {
    return s.vendor_ratio() ? s.vendor_ratio_text() + " " + s.baseline.vendor : "";
  });
  add("objective", [](const Study& s) { return s.objective == "time" ? "" : s.objective; });
  add("strategy", [](const Study& s) { return s.strategy; });
  add("trials", [](const Study& s) { return format_count(s.trials); });
  add("state", [](const Study& s) { return to_string(s.state); });

  std::vector<std::string> seen;
  for (const Study& study : studies) {
    for (const Knob& knob : study.knobs) {
      if (std::ranges::count(seen, knob.name) == 0) {
        seen.push_back(knob.name);
        add_of_best(knob.name, [&](const Study& s) { return value_of(s, knob.name); }, true);
      }
    }
  }
  return rows;
}

} // namespace ridgeline::analysis
