#include "widgets/timeline/painting/viewport.h"

#include "core/profiler/reports/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ridgeline::widgets {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
constexpr double longest_ns = 4e18;

void set_span(Viewport& viewport, double span_ns) {
  viewport.span_ns =
      std::max(std::min({span_ns, static_cast<double>(viewport.bounds.length_ns()), longest_ns}),
               Viewport::min_span_ns);
}

void shift(Viewport& viewport, double by_ns) {
  const auto before_ns = static_cast<double>(viewport.from_ns - viewport.bounds.from_ns);
  const double after_ns = static_cast<double>(viewport.bounds.to_ns - viewport.from_ns) - viewport.span_ns;
  const double moved_ns = std::min(viewport.fraction_ns + by_ns, after_ns);
  if (moved_ns <= -before_ns) {
    viewport.from_ns = viewport.bounds.from_ns;
    viewport.fraction_ns = 0;
  } else {
    viewport.from_ns += static_cast<std::int64_t>(std::floor(moved_ns));
    viewport.fraction_ns = moved_ns - std::floor(moved_ns);
  }
}

std::int64_t round_step_ns(double min_ns) {
  for (std::int64_t power = 1;; power *= 10) {
    for (const int digit : {1, 2, 5}) {
      if (static_cast<double>(digit * power) >= min_ns || power >= second_ns * second_ns) {
        return digit * power;
      }
    }
  }
}

} // namespace

std::int64_t Viewport::time_at(double x) const {
  const double offset_ns = std::floor(fraction_ns + x * (span_ns / width));
  return from_ns + static_cast<std::int64_t>(std::clamp(offset_ns, -longest_ns, longest_ns));
}

void Viewport::pan(double pixels) {
  shift(*this, pixels * span_ns / width);
}

void Viewport::zoom(double factor, double x) {
  const double before_ns = span_ns;
  set_span(*this, span_ns / factor);
  shift(*this, (before_ns - span_ns) * x / width);
}

void Viewport::show(const TimeRange& range, double margin) {
  const auto length_ns = static_cast<double>(range.length_ns());
  set_span(*this, length_ns * (1 + 2 * margin));
  from_ns = std::clamp(range.from_ns, bounds.from_ns, bounds.to_ns);
  fraction_ns = 0;
  shift(*this, (length_ns - span_ns) / 2);
}

Ruler ruler_of(const Viewport& viewport, double gap) {
  const std::int64_t step_ns = round_step_ns(gap * viewport.span_ns / viewport.width);
  std::int64_t unit_ns = second_ns;
  constexpr std::array units{"s", "ms", "µs", "ns"};
  auto unit = units.begin();
  for (; unit_ns > step_ns && unit_ns / 10 > step_ns; unit_ns /= 1000) {
    ++unit;
  }
  const std::int64_t first_ns = viewport.from_ns - viewport.bounds.from_ns;
  const std::int64_t base_ns = unit_ns == second_ns ? 0 : first_ns - first_ns % (1000 * unit_ns);
  Ruler ruler{.base = base_ns == 0 ? "" : exact_time(base_ns)};
  const std::int64_t last_ns = viewport.time_at(viewport.width) - viewport.bounds.from_ns;
  for (std::int64_t step = (first_ns + step_ns - 1) / step_ns; step <= last_ns / step_ns; ++step) {
    const double value = static_cast<double>(step * step_ns - base_ns) / static_cast<double>(unit_ns);
    ruler.ticks.push_back(
        {viewport.bounds.from_ns + step * step_ns,
         fmt::format("{}{:.{}f} {}", base_ns == 0 ? "" : "+", value, step_ns < unit_ns ? 1 : 0, *unit)});
  }
  return ruler;
}

std::string exact_time(std::int64_t time_ns) {
  const std::int64_t size_ns = std::abs(time_ns);
  std::string text = fmt::format("{}{}.{:03} {:03} {:03}", time_ns < 0 ? "-" : "", size_ns / second_ns,
                                 size_ns / 1'000'000 % 1000, size_ns / 1000 % 1000, size_ns % 1000);
  while (text.ends_with(" 000") || text.ends_with(".000")) {
    text.resize(text.size() - 4);
  }
  return text + " s";
}

std::string rough_time(std::int64_t time_ns) {
  return trace::cell_text("time_ns", time_ns);
}

} // namespace ridgeline::widgets
