// `rerun`: one trial again, for a profiler to watch.
#include "core/tuner/study/rerun.h"
#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/data/json.h"

#include <fmt/core.h>

#include <climits>

namespace ridgeline::cli {
namespace {

constexpr int max_reruns = 100'000;

std::string in_words(const store::Study& study, const Trial& trial) {
  std::string text = fmt::format("Trial {} of {}\n  {}\n", trial.number, subject(study),
                                 printable(to_string(study.knobs, trial.config)));
  if (trial.status != Status::ok) {
    text += fmt::format("  {}\n", to_string(trial.status));
    for (const std::string& line : split(trial.log, '\n')) {
      text += "  " + printable(line) + "\n";
    }
    return text;
  }
  const std::string gflops = speed(study, trial.time_s);
  text += fmt::format("  {}{}, the median of {}\n", format_time(trial.time_s),
                      gflops.empty() ? "" : ", " + gflops + " GFLOPS",
                      counted(std::ssize(trial.samples_s), "call"));
  for (const auto& [name, value] : trial.metrics) {
    text += fmt::format("  {:<20} {:.6g}\n", printable(name), value);
  }
  return text;
}

int run_rerun(const Arguments& arguments) {
  study::Rerun order{.study = arguments.study_id(),
                     .trial = arguments.integer("--trial", 1, INT_MAX),
                     .reads_counters = arguments.has("--counters")};
  order.calls = static_cast<int>(arguments.integer("--calls", 1, max_reruns).value_or(order.calls));
  store::Library library = arguments.open_library();
  const Interrupt interrupt;
  const std::optional<Trial> trial = study::rerun(library, order, interrupt.token());
  if (!trial) {
    return exit_interrupted;
  }
  const store::Study study = library.study(order.study);
  print(arguments.json() ? exporting::trial_json(study, *trial) + "\n" : in_words(study, *trial));
  return trial->status == Status::ok ? exit_done : exit_failed;
}

} // namespace

Command rerun_command() {
  return {.name = "rerun",
          .summary = "Build, check and call one trial's kernel again, for a profiler to watch",
          .words = "STUDY",
          .options = {{"--trial", "N", "This trial rather than the best"},
                      {"--calls", "N", fmt::format("Timed calls (default: {})", study::Rerun().calls)},
                      {"--counters", "", "Also read the hardware's counters"}},
          .notes = "Nothing is stored. Each call, and each thread's parts of it, is an NVTX range.\n",
          .examples = {"rerun 3 --trial 12 --counters", "profile -o best.trace -- ridgeline rerun 3"},
          .run = run_rerun,
          .opens_devices = true};
}

} // namespace ridgeline::cli
