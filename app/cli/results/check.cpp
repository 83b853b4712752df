// `check`: the gate for CI.
#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/export/data/check_report.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

void print_check(const results::Checked& checked) {
  print(fmt::format("{:<7} study {}: {}\n", to_string(checked.verdict), checked.study.id,
                    subject(checked.study)));
  for (const std::string& line : split(checked.message + "\n" + checked.change, '\n')) {
    print(line.empty() ? "" : "        " + printable(line) + "\n");
  }
  flush_results();
}

int run_check(const Arguments& arguments) {
  results::CheckOptions options;
  options.tolerance = arguments.duration("--tolerance").value_or(100 * options.tolerance) / 100;
  options.race_s = arguments.duration("--time").value_or(options.race_s);
  store::Library library = arguments.open_library();
  const std::vector<store::StudyId> ids =
      arguments.words.empty() ? results::studies_to_check(library) : arguments.study_ids();
  for (const store::StudyId id : ids) {
    (void)library.study(id);
  }
  const std::optional<std::string> junit = arguments.text("--junit");
  const std::optional<std::string> markdown = arguments.text("--markdown");
  for (const std::optional<std::string>& report : {junit, markdown}) {
    if (report) {
      check_output(*report, arguments.overwrite());
    }
  }
  const Interrupt interrupt;
  std::vector<results::Checked> checks;
  for (const store::StudyId id : ids) {
    std::optional<results::Checked> checked = results::check(library, id, options, interrupt.token());
    if (!checked) {
      return exit_interrupted;
    }
    if (!arguments.json()) {
      print_check(*checked);
    }
    checks.push_back(std::move(*checked));
  }
  print(
      (arguments.json() ? exporting::check_json(checks, options.tolerance) : exporting::check_tally(checks)) +
      "\n");
  if (junit) {
    write_output(*junit, exporting::junit_xml(checks), arguments.overwrite());
  }
  if (markdown) {
    write_output(*markdown, exporting::check_markdown(checks, options.tolerance), arguments.overwrite());
  }
  if (std::ranges::count(checks, results::Verdict::skipped, &results::Checked::verdict) ==
      std::ssize(checks)) {
    complain(fmt::format("nothing was checked: {} has no result whose device is here or has a worker",
                         library.path().string()));
    return exit_failed;
  }
  return std::ranges::any_of(checks, &results::Checked::is_alarm) ? exit_failed : exit_done;
}

} // namespace

Command check_command() {
  const results::CheckOptions usual;
  return {
      .name = "check",
      .summary = "Build the stored bests again, and fail if one is wrong or slower",
      .words = "[STUDY...]",
      .options = {{"--tolerance", "PERCENT",
                   fmt::format("How much longer a kernel may take (default: {:g})", 100 * usual.tolerance)},
                  {"--time", "SECONDS",
                   fmt::format("For each of a kernel's two to seven races (default: {:g})", usual.race_s)},
                  {"--junit", "FILE", "Also write JUnit XML"},
                  {"--markdown", "FILE", "Also write a summary in Markdown"},
                  force_option()},
      .notes =
          "Each is timed in turn with the build that the library kept, so a busy machine slows both alike.\n"
          "Results from another model of device are skipped. Nothing is stored.\n",
      .examples = {"check", "check 3 5 --tolerance 10 --junit check.xml"},
      .run = run_check,
      .opens_devices = true};
}

} // namespace ridgeline::cli
