#include "app/cli/describe.h"

#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

std::string result(const store::Study& study, const store::Best& best) {
  std::string text = format_time(best.time_s);
  if (best.ci_s > 0) {
    text += fmt::format(" ±{:.1f}%", 100 * best.ci_s / best.time_s);
  }
  if (const auto gflops = study.gflops(best.time_s)) {
    text += fmt::format(", {} GFLOPS", format_number(*gflops));
    if (const auto peak = study.baseline.peak_gflops) {
      text += fmt::format(", {:.0f}% of peak", 100 * *gflops / *peak);
    }
  }
  if (const std::string ratio = against_vendor(study); !ratio.empty()) {
    text += ", " + ratio;
  }
  return text + fmt::format(" (trial {}{})", best.trial,
                            study.recorded ? ", recorded"
                            : best.raced   ? ""
                                           : ", not timed again");
}

} // namespace

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string subject(const store::Study& study) {
  if (study.recorded) {
    return printable(study.title + ", recorded" +
                     (study.device_model.empty() ? "" : " on " + study.device_model));
  }
  return printable(
      fmt::format("{} on {}, {}", study.title, study.device, counted(study.target.threads, "thread")));
}

std::string against_vendor(const store::Study& study) {
  if (!study.best) {
    return "";
  }
  // The figure from the final race was timed in turn with the best, so it is the fairer one.
  const auto vendor_s = study.best->vendor_time_s ? study.best->vendor_time_s : study.baseline.vendor_time_s;
  return vendor_s
             ? fmt::format("{:.2f}× {}", *vendor_s / study.best->time_s, printable(study.baseline.vendor))
             : "";
}

std::string speed(const store::Study& study, double time_s) {
  const auto gflops = study.gflops(time_s);
  return gflops ? format_number(*gflops) : "";
}

std::string report(const store::Study& study) {
  std::string text = fmt::format("Study {}: {}\n", study.id, subject(study));
  const auto line = [&](const char* label, const std::string& value) {
    if (!value.empty()) {
      text += fmt::format("  {:<7} {}\n", label, printable(value));
    }
  };
  if (study.best) {
    line("best", result(study, *study.best));
    line("config", to_string(study.knobs, study.best->config));
    line("check", study.check);
  }
  line("only", join(terms_of(study.knobs, study.narrowing), " "));
  line("trials", fmt::format("{} ({} ok) in {}; {}", format_count(study.trials), format_count(study.ok),
                             format_clock(study.wall_s),
                             study.state == store::State::done ? study.message : to_string(study.state)));
  return text;
}

} // namespace ridgeline::cli
