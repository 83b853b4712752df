// `profile`: runs a program under capture. Its input, output and exit status are the program's.
#include "core/profiler/capture/profile.h"
#include "app/cli/command.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/backend/cuda/sensors.h"
#include "core/profiler/importers/traces.h"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <unistd.h>

namespace ridgeline::cli {
namespace {

std::atomic<int> to_pass_on = 0;

// The terminal sends its signals to the program too, so only those from another process are passed on.
void outlive_signals() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
    to_pass_on = info->si_code == SI_KERNEL ? 0 : signal;
  };
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    // One that is ignored, as under nohup, stays so for the program.
    if (struct sigaction before{}; sigaction(signal, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
      sigaction(signal, &action, nullptr);
    }
  }
}

// The program may itself have written a file of the trace's name. Gives the path that was used.
std::string write_without_loss(const trace::Trace& trace, std::filesystem::path path,
                               const Overwrite& overwrite) {
  try {
    importers::write_trace(trace, path, overwrite);
  } catch (const ForeignFileError&) {
    complain(path.string() + " was written while the program ran, so the trace gets another name");
    path.replace_extension(std::to_string(getpid()) + path.extension().string());
    importers::write_trace(trace, path, overwrite);
  }
  return path;
}

int run_profile(const Arguments& arguments) {
  if (arguments.json()) {
    throw InputError(
        "stdout is the program's, so profile takes no --json; `ridgeline stats --json` reads its trace");
  }
  const capture::Options options{.command = arguments.words,
                                 .delay_s = arguments.duration("--delay", true).value_or(0),
                                 .duration_s = arguments.duration("--duration"),
                                 .range = arguments.text("--range"),
                                 .profiler_api = arguments.has("--profiler-api")};
  std::string path = arguments.text("--output").value_or("run.trace");
  check_output(path, arguments.overwrite());
  if (!capture::has_driver() && !options.command.empty()) {
    complain(
        "NVIDIA's driver is not installed, so GPU activity is off; NVTX and the process are still recorded");
  }
  outlive_signals();
  const capture::Profile profile = capture::profile(
      options, {.signal = [] { return to_pass_on.exchange(0); }, .counters = cuda::gpu_counters()});
  path = write_without_loss(profile.trace, path, arguments.overwrite());
  for (const trace::Warning& warning : profile.trace.warnings) {
    complain(to_string(warning));
  }
  if (profile.status < 0) {
    complain(options.command.front() + " " + describe_end(profile.status));
  }
  tell(fmt::format("Wrote {} events to {}. To read it: ridgeline stats {}\n",
                   format_count(profile.trace.events()), printable(path), printable(shell_quote(path))));
  return profile.status < 0 ? 128 - profile.status : profile.status;
}

} // namespace

Command profile_command() {
  return {
      .name = "profile",
      .summary = "Run a program, and record its NVTX ranges and GPU activity",
      .words = "-o TRACE -- COMMAND...",
      .options = {{"--output", "TRACE",
                   "Where to write (default: run.trace); Chrome's JSON if it ends in .json", "-o"},
                  {"--delay", "SECONDS", "Record only from this long after the start"},
                  {"--duration", "SECONDS", "Record only for this long; the program runs on"},
                  {"--range", "NAME", "Keep only what overlaps an NVTX range of this name"},
                  {"--profiler-api", "", "Keep only what is between cudaProfilerStart and cudaProfilerStop"},
                  force_option()},
      .notes = "The program is not changed or rebuilt. Its input, output and exit status pass through.\n",
      .examples = {"profile -o run.trace -- python train.py --epochs 1",
                   "profile -o step.trace --range step -- ./solver"},
      .run = run_profile};
}

} // namespace ridgeline::cli
