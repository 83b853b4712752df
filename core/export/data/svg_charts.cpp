#include "core/export/data/svg_charts.h"

#include "core/base/units.h"
#include "core/export/markup.h"
#include "core/tuner/analysis/slices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace ridgeline::exporting {
namespace {

constexpr double left = 64;
constexpr double top = 12;
constexpr double below = 44;

double min_cost(const analysis::Columns& columns) {
  return std::ranges::min(columns.time_s, {}, [](double cost) { return cost > 0 ? cost : HUGE_VAL; });
}

std::string label(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     xml_text(text));
}

// The frame, with the names of the axes around a plot of this size.
std::string picture(double width, double height, const std::string& across, const std::string& up,
                    const std::string& content) {
  return fmt::format(
      R"~(<svg viewBox="0 0 {} {}" role="img" aria-label="{} by {}">{}{}<g transform="rotate(-90)">{}</g></svg>)~",
      left + width + 24, top + height + below, xml_text(up), xml_text(across), content,
      label(left + width / 2, top + height + 38, "middle", across),
      label(-top - height / 2, 12, "middle", up));
}

// 1, 2 or 5 times a power of ten, of which about five reach `high`.
double tick_step(double high) {
  const double power = std::pow(10, std::floor(std::log10(high / 5)));
  return power * (high / power > 30 ? 10 : high / power > 12 ? 5 : high / power > 6 ? 2 : 1);
}

std::string viridis(double share) {
  constexpr std::array<std::array<double, 3>, 5> stops{
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double at = std::clamp(share, 0.0, 0.9999) * (stops.size() - 1);
  const auto low = static_cast<std::size_t>(at);
  const auto channel = [&](int c) {
    return std::lround(std::lerp(stops[low][c], stops[low + 1][c], at - std::floor(at)));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

// The positions of the values that some trial has.
std::vector<std::uint32_t> tried(const analysis::Columns& columns, std::size_t knob) {
  const std::set<std::uint32_t> found(columns.positions[knob].begin(), columns.positions[knob].end());
  return {found.begin(), found.end()};
}

} // namespace

std::string curve_svg(const store::Study& study, const analysis::Columns& columns) {
  constexpr double width = 860;
  constexpr double height = 280;
  const bool has_work = study.objective == "time" && study.flops.value_or(0) > 0;
  const double work = has_work ? *study.flops * 1e-9 : 100 * min_cost(columns);
  const double vendor = has_work && study.baseline.vendor_time_s ? work / *study.baseline.vendor_time_s : 0;
  const double highest = std::max(work / min_cost(columns), vendor);
  const double step = tick_step(highest);
  const auto steps = static_cast<int>(std::ceil(highest / step - 1e-9));
  const auto count = static_cast<double>(columns.size());
  const auto x_of = [&](double trial) { return left + width * trial / count; };
  const auto y_of = [&](double figure) { return top + height * (1 - figure / (steps * step)); };
  const auto rule = [&](const char* kind, double figure) {
    return fmt::format(R"(<path class="{}" d="M{} {:.1f}h{}"/>)", kind, left, y_of(figure), width);
  };

  std::string content;
  for (int tick = 0; tick <= steps; ++tick) {
    content += rule("grid", tick * step) +
               label(left - 8, y_of(tick * step) + 4, "end", fmt::format("{:g}", tick * step));
  }
  for (std::size_t trial = 0; trial <= columns.size();
       trial += std::max<std::size_t>(1, std::llround(tick_step(count)))) {
    content += label(x_of(static_cast<double>(trial)), top + height + 18, "middle",
                     format_count(static_cast<std::int64_t>(trial)));
  }
  // Trials that would cover each other are drawn once, so that the file's size has a bound.
  std::set<std::pair<long, long>> taken;
  std::array<std::string, 2> dots;
  std::string line;
  double best = 0;
  for (std::size_t trial = 0; trial < columns.size(); ++trial) {
    const double figure = columns.time_s[trial] > 0 ? work / columns.time_s[trial] : 0;
    const double x = x_of(static_cast<double>(trial + 1));
    if (taken.emplace(std::lround(x / 2), figure > 0 ? std::lround(y_of(figure) / 2) : -1).second) {
      dots[figure > 0 ? 0 : 1] += fmt::format("M{:.0f} {:.0f}h0", x, y_of(figure));
    }
    if (figure > best) {
      line += fmt::format(fmt::runtime(best == 0 ? "M{:.1f} {:.1f}" : "H{:.1f}V{:.1f}"), x, y_of(figure));
      best = figure;
    }
  }
  content += fmt::format(
      R"(<path class="dots" d="{}"/><path class="dots failed" d="{}"/><path class="best" d="{}H{}"/>)",
      dots[0], dots[1], line, left + width);
  if (vendor > 0) {
    content += rule("vendor", vendor) + label(left + width, y_of(vendor) + 16, "end", study.baseline.vendor);
  }
  return picture(width, height, "trial",
                 (study.recorded ? "recorded " : "") + std::string(has_work ? "GFLOPS" : "% of the best"),
                 content);
}

std::string heatmap_svg(const analysis::Columns& columns, std::size_t across, std::size_t down) {
  constexpr double width = 360;
  constexpr double height = 240;
  const std::vector<analysis::Group> groups =
      analysis::group_by(columns, analysis::Mask(columns.size(), 1), std::array{down, across});
  const Knob& x_knob = columns.knobs[across];
  const Knob& y_knob = columns.knobs[down];
  const std::vector<std::uint32_t> xs = tried(columns, across);
  const std::vector<std::uint32_t> ys = tried(columns, down);
  const double cell_width = width / static_cast<double>(xs.size());
  const double cell_height = height / static_cast<double>(ys.size());
  const double best = min_cost(columns);
  const auto name = [](const Knob& knob, std::uint32_t position) {
    const std::string text = to_string(knob.values[position]);
    return text.size() > 8 ? text.substr(0, 6) + "…" : text;
  };
  std::string content;
  for (std::size_t row = 0; row < ys.size(); ++row) {
    const double y = top + height - static_cast<double>(row + 1) * cell_height;
    content += row % (1 + ys.size() / 18) == 0
                   ? label(left - 6, y + cell_height / 2 + 4, "end", name(y_knob, ys[row]))
                   : "";
    for (std::size_t column = 0; column < xs.size(); ++column) {
      const double x = left + static_cast<double>(column) * cell_width;
      if (row == 0 && column % (1 + xs.size() / 12) == 0) {
        content += label(x + cell_width / 2, top + height + 16, "middle", name(x_knob, xs[column]));
      }
      const analysis::Group& group = groups[ys[row] * x_knob.values.size() + xs[column]];
      if (group.trials > 0) {
        content += fmt::format(
            R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}><title>{}={}, {}={}: {}</title></rect>)",
            x, y, cell_width, cell_height,
            group.ok > 0 ? "fill=\"" + viridis(best / group.best_s) + "\"" : "class=\"failed\"",
            xml_text(x_knob.name), xml_text(to_string(x_knob.values[xs[column]])), xml_text(y_knob.name),
            xml_text(to_string(y_knob.values[ys[row]])),
            group.ok > 0 ? fmt::format("{:.0f}% of the best", 100 * best / group.best_s) : "all failed");
      }
    }
  }
  return picture(width, height, x_knob.name, y_knob.name, content);
}

} // namespace ridgeline::exporting
