#include "app/cli/describe.h"

#include "app/cli/output.h"
#include "app/cli/results/range_text.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/measure/devices.h"
#include "core/tuner/study/objective.h"
#include "core/tuner/study/work.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::cli {
namespace {

std::string result(const store::Study& study, const store::Best& best) {
  std::string text = format_time(best.time_s);
  if (best.ci_s > 0) {
    text += fmt::format(" ±{:.1f}%", 100 * best.ci_s / best.time_s);
  }
  if (const auto gflops = study.gflops(best.time_s)) {
    text += fmt::format(", {} GFLOPS", format_number(*gflops));
    if (const auto share = study::peak_share(study)) {
      text += fmt::format(", {:.0f}% of peak", 100 * *share);
    }
  }
  if (const auto gib_s = study.gib_s(best.time_s)) {
    text += fmt::format(", {} GiB/s", format_number(*gib_s));
  }
  if (const std::string ratio = against_vendor(study); !ratio.empty()) {
    text += ", " + ratio;
  }
  return text + fmt::format(" (trial {}{})", best.trial,
                            study.recorded ? ", recorded"
                            : best.raced   ? ""
                                           : ", not timed again");
}

// What else was measured of the trial, but for what `result` gives afresh.
std::string metrics_of(const store::Study& study, const Trial& trial) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : trial.metrics) {
    if (name != "cost" && name != relative_error_metric && name != "throttled" && name != "bytes" &&
        (name != "gib_s" || !study.bytes)) {
      parts.push_back(name + "=" +
                      (value == std::floor(value) ? fmt::format("{}", value) : format_number(value)));
    }
  }
  return join(parts, " ");
}

std::string throttling(store::Library& library, const store::Study& study) {
  std::int64_t count = 0;
  if (study.target.gpu) {
    library.for_each_trial(study.id, [&](const Trial& trial) {
      count += trial.metrics.contains("throttled") && trial.metrics.at("throttled") > 0 ? 1 : 0;
    });
  }
  return count == 0 ? "" : "the GPU was throttled by power or heat in " + counted(count, "trial");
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
  if (study.target.gpu) {
    return printable(fmt::format("{} on {}, {}", study.title, study.device, study.device_model));
  }
  return printable(
      fmt::format("{} on {}{}, {}", study.title, study.device,
                  study.device_model.ends_with(measure::emulated_mark) ? measure::emulated_mark : "",
                  counted(study.target.threads, "thread")));
}

std::string listed_name(const store::Study& study) {
  // A log or a table may hold many tasks, which its path would not tell apart.
  const bool is_part_of_file =
      study.kind() == store::Kind::log ||
      (study.recorded && !std::filesystem::path(study.origin).filename().string().starts_with(study.title));
  return (study.is_network() ? "network " + study.task
          : is_part_of_file  ? study.title
                             : study.task) +
         (study.accuracy == "fast" ? " --accuracy fast" : "");
}

std::string against_vendor(const store::Study& study) {
  return study.vendor_ratio() ? study.vendor_ratio_text() + " " + printable(study.baseline.vendor) : "";
}

std::string speed(const store::Study& study, double time_s) {
  const auto gflops = study.gflops(time_s);
  return gflops ? format_number(*gflops) : "";
}

std::string report(store::Library& library, const store::Study& study) {
  std::string text = fmt::format("Study {}: {}\n", study.id, subject(study));
  const auto line = [&](const char* label, const std::string& value) {
    if (!value.empty()) {
      text += fmt::format("  {:<7} {}\n", label, printable(value));
    }
  };
  const study::RangeReport range =
      study.is_range() ? study::range_report_of(library, study.id) : study::RangeReport();
  if (study.is_range()) {
    for (const auto& [label, value] : range_lines(study, range)) {
      line(label.c_str(), value);
    }
  } else if (study.best) {
    line("best", result(study, *study.best));
    line("config", to_string(study.knobs, study.best->config));
    for (const Trial& trial : library.trials(study.id, study.best->trial - 1, 1)) {
      if (study.objective != "time") {
        line("goal", study.objective + ": " + format_number(study::objective_value(study.objective, trial)));
      }
      line("metrics", study.recorded ? "" : metrics_of(study, trial));
    }
    line("work", study::work_of(study, study.best->config).note());
  }
  if (study.best) {
    line("check", study.check);
    line("error", study.best->relative_error || study.accuracy == "fast"
                      ? accuracy_text(study.target.accuracy, study.best->relative_error)
                      : "");
    line("note", throttling(library, study));
    line("note", study.is_busy ? store::busy_note : "");
  }
  line("tags", join(study.tags, " "));
  line("here", study.workload.empty() ? "" : "ridgeline tune " + study.workload);
  line("only", join(terms_of(study.knobs, study.narrowing), " "));
  line("trials", fmt::format("{} in {}; {}",
                             study.is_range() ? format_count(range.size_trials) + " at the tuned sizes"
                                              : fmt::format("{} ({} ok)", format_count(study.trials),
                                                            format_count(study.ok)),
                             format_clock(study.wall_s),
                             study.state == store::State::done ? study.message : to_string(study.state)));
  return text;
}

} // namespace ridgeline::cli
