// `stats` and `convert`: what a trace holds, as a table or as another file.
#include "app/cli/command.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "app/cli/profile/report_text.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/profiler/importers/traces.h"
#include "core/profiler/trace/loose_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

trace::Trace read(const std::vector<std::string>& paths) {
  if (paths.empty()) {
    throw InputError(
        "name a trace: Ridgeline's own, an Nsight Systems export, or a PyTorch or Chrome JSON file");
  }
  trace::Trace trace = importers::read_traces({paths.begin(), paths.end()});
  for (const trace::Warning& warning : trace.warnings) {
    complain((paths.size() == 1 ? paths.front() + ": " : "") + to_string(warning));
  }
  return trace;
}

// From the trace's first event. With no unit it is in seconds.
std::optional<std::int64_t> offset_ns(const Arguments& arguments, const std::string& option) {
  const std::optional<std::string> text = arguments.text(option);
  if (!text) {
    return std::nullopt;
  }
  for (const auto& [unit, power] :
       {std::pair("ns", "e-3"), {"us", ""}, {"µs", ""}, {"ms", "e3"}, {"s", "e6"}, {"", "e6"}}) {
    if (text->ends_with(unit)) {
      const auto time_ns = trace::nanoseconds(
          std::string(trim(text->substr(0, text->size() - std::string_view(unit).size()))) + power);
      if (time_ns && *time_ns >= 0 && *time_ns < INT64_MAX / 4) {
        return time_ns;
      }
    }
  }
  throw InputError(fmt::format(
      "{} must be a time from the trace's start, such as 1.5, 20ms or 300us, not '{}'", option, *text));
}

int run_stats(const Arguments& arguments) {
  const std::optional<std::string> named = arguments.text("--report");
  const trace::ReportKind* kind = named ? &trace::find_report(*named) : nullptr;
  const auto from_ns = offset_ns(arguments, "--from");
  const auto to_ns = offset_ns(arguments, "--to");
  const auto top = arguments.integer("--top", 1, INT32_MAX);
  if (to_ns && *to_ns <= from_ns.value_or(0)) {
    throw InputError("--to must come after --from");
  }
  if (arguments.json() && arguments.has("--csv")) {
    throw InputError("--json and --csv cannot share stdout");
  }
  if (arguments.has("--against") && named.value_or("kernels") != "kernels") {
    throw InputError("--against compares kernels, so it takes no other --report");
  }
  const trace::Trace trace = read(arguments.words);
  const trace::Question question{.from_ns = from_ns ? trace.first_ns + *from_ns : INT64_MIN,
                                 .to_ns = to_ns ? trace.first_ns + *to_ns : INT64_MAX,
                                 .short_names = arguments.has("--short"),
                                 .max_gaps = static_cast<std::size_t>(top.value_or(10))};
  trace::Report report = arguments.has("--against")
                             ? compare_kernels(trace, read(arguments.all("--against")), question)
                         : kind != nullptr ? kind->make(trace, question)
                                           : first_report(trace, question);
  report.rows.resize(std::min<std::size_t>(report.rows.size(), top.value_or(INT64_MAX)));
  if (arguments.json()) {
    print(report_json(report, trace));
  } else if (arguments.has("--csv")) {
    print(report_csv(report));
  } else {
    print_report(report);
  }
  return exit_done;
}

int run_convert(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.text("--output");
  if (!path || path->empty()) {
    throw InputError("say where to write, such as: ridgeline convert run.trace -o run.json");
  }
  const std::string format =
      arguments.text("--format").value_or(path->ends_with(".json") ? "chrome" : "trace");
  if (format != "chrome" && format != "trace") {
    throw InputError(unknown_name("format", format, {"chrome", "trace"}));
  }
  if (std::error_code ignored; std::ranges::any_of(arguments.words, [&](const std::string& input) {
        return std::filesystem::equivalent(input, *path, ignored);
      })) {
    throw InputError(*path + " is one of the traces to read; write to another path");
  }
  const trace::Trace trace = read(arguments.words);
  (format == "chrome" ? importers::write_chrome : importers::write_native)(trace, *path,
                                                                           arguments.overwrite());
  if (arguments.json()) {
    print(fmt::format("{{\"file\":{},\"format\":\"{}\",\"events\":{}}}\n", trace::json_text(*path), format,
                      trace.events()));
  } else {
    tell(fmt::format("Wrote {} events to {}\n", format_count(trace.events()), printable(*path)));
  }
  return exit_done;
}

std::string stats_notes() {
  std::string text =
      "A trace is Ridgeline's own, an SQLite export of Nsight Systems, or PyTorch's or Chrome's JSON.\n"
      "Several are put on one timeline by their wall clocks.\n\nReports:\n";
  for (const trace::ReportKind& kind : trace::report_kinds()) {
    text += fmt::format("  {:<9} {}\n", kind.name, kind.summary);
  }
  return text;
}

} // namespace

Command stats_command() {
  return {.name = "stats",
          .summary = "Sum up where the time goes in a trace",
          .words = "TRACE...",
          .options = {{"--report", "NAME", "One of those below (default: kernels, else nvtx, else spans)"},
                      {"--from", "TIME", "Only from this time after the trace's start, such as 1.5 or 20ms"},
                      {"--to", "TIME", "Only until this time"},
                      {"--against", "TRACE", "Compare each kernel's total with that in another trace"},
                      {"--short", "", "Kernels' names without namespaces, template arguments and parameters"},
                      {"--top", "N", "Only the first rows"},
                      {"--csv", "", "Print CSV"}},
          .notes = stats_notes(),
          .examples = {"stats run.trace", "stats report.sqlite --report nvtx-gpu --from 2 --to 2.5",
                       "stats after.json.gz --against before.json.gz --short"},
          .run = run_stats};
}

Command convert_command() {
  return {.name = "convert",
          .summary = "Write traces as one Chrome JSON file, or as Ridgeline's own",
          .words = "TRACE... -o FILE",
          .options = {{"--output", "FILE", "Where to write", "-o"},
                      {"--format", "FORMAT", "chrome or trace (default: chrome if FILE ends in .json)"},
                      force_option()},
          .examples = {"convert run.trace -o run.json", "convert rank0.json.gz rank1.json.gz -o job.trace"},
          .run = run_convert};
}

} // namespace ridgeline::cli
