#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/network/network.h"
#include "app/cli/output.h"
#include "app/cli/results/explain_json.h"
#include "app/cli/results/range_text.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/explain/listing/diff.h"
#include "core/explain/words.h"
#include "core/export/data/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace ridgeline::cli {
namespace {

constexpr std::size_t shown_ports = 6;
constexpr std::size_t max_shown_instructions = 200;

// Source text keeps its lines and tabs, and loses whatever else a terminal would obey.
void print_text(const std::string& text) {
  std::string plain = text;
  std::ranges::replace_if(
      plain, [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; }, ' ');
  print(plain.empty() || plain.ends_with('\n') ? plain : plain + "\n");
}

void print_fact(const std::string& name, const std::string& value) {
  print(fmt::format("  {:<22} {}\n", name, printable(value)));
}

void print_times(const store::Study& study, const analysis::Explanation& explanation,
                 const analysis::Ceilings& ceilings) {
  Table table({"  ", ">bytes", ">FLOP/byte", ">ceiling", ">needs", ">of the trial"});
  for (const analysis::Need& need : analysis::needs_of(study, explanation, ceilings)) {
    table.add({"  " + need.name, need.is_level ? format_bytes(need.bytes) : "",
               study.flops && need.bytes > 0 ? format_number(*study.flops / need.bytes) : "", need.ceiling,
               need.time_s > 0 ? format_time(need.time_s) : "",
               need.time_s > 0 ? fmt::format("{:.0f}%", 100 * need.time_s / explanation.trial.time_s) : ""});
  }
  print(
      fmt::format("\nRoofline: bytes and times are estimated{}\n",
                  ceilings.levels.empty() ? "" : "; the ceilings were " + analysis::describe_age(ceilings)));
  table.print();
}

void print_loop(const analysis::KernelLoop& hot, const Trial& trial) {
  const codegen::InnerLoop& loop = hot.code;
  print(fmt::format("\nInner loop{}, estimated by LLVM MCA's model of {}\n",
                    hot.place.empty() ? "" : " " + printable(hot.place), loop.cpu_name));
  if (hot.time_s > 0) {
    print_fact("needs", fmt::format("{}, {:.0f}% of the trial", format_time(hot.time_s),
                                    100 * hot.time_s / trial.time_s));
  }
  print_fact("cycles an iteration",
             fmt::format("{} for {}; its arithmetic alone needs {}", format_number(loop.cycles),
                         counted(std::ssize(loop.lines), "instruction"),
                         format_number(loop.arithmetic_cycles)));
  print_fact("accumulators", std::to_string(loop.accumulators));
  print_fact("vector spills", analysis::describe_spills(loop));
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(shown_ports, loop.ports.size()); ++i) {
    parts.push_back(fmt::format("{} {:.0f}%", loop.ports[i].name, 100 * loop.ports[i].cycles / loop.cycles));
  }
  print_fact("port pressure", join(parts, ", "));
  parts.clear();
  for (const codegen::Job job : analysis::all_jobs) {
    parts.push_back(fmt::format("{} {:.0f}%", analysis::job_name(job), 100 * analysis::share_of(loop, job)));
  }
  print_fact("instructions", join(parts, ", "));
  print_text("\n" + (loop.lines.size() <= max_shown_instructions ? analysis::marked_text(loop)
                                                                 : "--code inner lists its instructions.\n"));
}

void print_explanation(const Arguments& arguments, const store::Study& study,
                       const analysis::Explanation& explanation, const analysis::Ceilings& ceilings) {
  const Trial& trial = explanation.trial;
  const bool ok = trial.status == Status::ok;
  const std::string gflops = ok ? speed(study, trial.time_s) : "";
  print(fmt::format("Study {}: {}\nTrial {}: {}{}\nConfig: {}\n\n{}\n", study.id, subject(study),
                    trial.number, ok ? format_time(trial.time_s) : to_string(trial.status),
                    gflops.empty() ? "" : ", " + gflops + " GFLOPS",
                    printable(to_string(study.knobs, trial.config)), printable(explanation.sentence)));
  if (const auto& config = explanation.advice.config) {
    // A knob that --config leaves out would take the model's choice, and not this trial's.
    const std::string words = shell_quote(to_string(study.knobs, *config));
    print("To try it: " +
          printable(arguments.follow_up(fmt::format("resume {} --config {}", study.id, words))) + "\n");
  }
  print_text(trial.log);
  if (!analysis::needs_of(study, explanation, ceilings).empty()) {
    print_times(study, explanation, ceilings);
  }
  if (const auto resources = analysis::describe_resources(trial); !resources.empty()) {
    print(study.target.gpu ? "\nResources\n" : "\nHardware counters, for one call\n");
    for (const auto& [name, value] : resources) {
      print_fact(name, value);
    }
  }
  if (const std::string* loops = explanation.code.find("loops")) {
    print_text("\n" + *loops);
  }
  for (const analysis::KernelLoop& loop : explanation.hot_loops) {
    print_loop(loop, trial);
  }
  for (const std::string& gap : explanation.code.gaps) {
    complain(gap);
  }
  if (!ceilings.missing.empty()) {
    complain(ceilings.missing);
  }
}

const Trial& find_trial(const store::Study& study, const std::vector<Trial>& trials,
                        std::optional<std::int64_t> number) {
  if (!number && !study.best) {
    throw InputError(fmt::format("study {} has no ok trial; --trial names a failed one", study.id));
  }
  const auto found = std::ranges::find(trials, number ? *number : study.best->trial, &Trial::number);
  if (found == trials.end()) {
    throw InputError(
        fmt::format("study {} has no trial {}; it has {}", study.id, number.value_or(0), trials.size()));
  }
  return *found;
}

analysis::Listing find_listing(const analysis::KernelCode& code, const Trial& trial,
                               std::optional<std::string> kind) {
  std::vector<std::string> kinds;
  for (const analysis::Listing& listing : code.listings) {
    if (listing.kind == kind.value_or(listing.kind)) {
      return listing;
    }
    kinds.push_back(listing.kind);
  }
  throw InputError(
      fmt::format("trial {} has no {}: {}", trial.number, kind.value_or("code"),
                  code.gaps.empty() ? "--code takes " + join(kinds, ", ") + " here" : code.gaps.back()));
}

int run_explain(const Arguments& arguments) {
  const store::StudyId id = arguments.study_id();
  const auto number = arguments.integer("--trial", 1, INT_MAX);
  const auto against = arguments.integer("--against", 1, INT_MAX);
  auto kind = arguments.text("--code");
  if (const auto kinds = analysis::listing_kinds(); kind && std::ranges::count(kinds, *kind) == 0) {
    throw InputError("--code: " + unknown_name("kind", *kind, kinds));
  }
  store::Library library = arguments.open_library();
  const store::Study study = library.study(id);
  if (study.is_network()) {
    if (number || against || kind) {
      throw InputError(fmt::format(
          "study {0} is a network; `ridgeline explain {0}` lists its layers' studies, which have code", id));
    }
    show_network(arguments, library, study);
    return exit_done;
  }
  if (study.is_range()) {
    if (number || against || kind) {
      throw InputError(
          fmt::format("study {0} has a range of sizes; `ridgeline explain {0}` lists the studies of its "
                      "tuned sizes, which have code",
                      id));
    }
    print(arguments.json() ? exporting::report_json(library, study) + "\n" : report(library, study) + "\n");
    if (!arguments.json()) {
      print_points(library, study);
    }
    return exit_done;
  }
  const analysis::StaticAnalysis static_analysis(library, study);
  const std::vector<Trial> trials = library.trials(id);
  const Trial& trial = find_trial(study, trials, number);
  analysis::KernelCode code = analysis::read_kernel(library, study, static_analysis, trial);

  if (kind || against) {
    // A user's source is the same in every trial.
    const bool skips_source = !kind && !code.find("loops") && !code.listings.empty();
    analysis::Listing listing = find_listing(code, trial, skips_source ? code.listings.back().kind : kind);
    if (against) {
      const Trial& other = find_trial(study, trials, against);
      const auto theirs =
          find_listing(analysis::read_kernel(library, study, static_analysis, other), other, listing.kind);
      listing.text = analysis::diff_listings(theirs.text, listing.text);
      if (!arguments.json()) {
        print_text(fmt::format("--- trial {}: {}\n+++ trial {}: {}\n", other.number,
                               to_string(study.knobs, other.config), trial.number,
                               to_string(study.knobs, trial.config)));
      }
    }
    arguments.json() ? print(listing_json(study, trial.number, against, listing)) : print_text(listing.text);
    return exit_done;
  }

  analysis::Columns columns(study.knobs);
  for (const Trial& each : trials) {
    columns.add(each);
  }
  const analysis::Ceilings ceilings = analysis::ceilings_for(study, arguments.has("--measure"));
  const analysis::Explanation explanation =
      analysis::explain(study, static_analysis, trial, std::move(code), ceilings, columns);
  arguments.json() ? print(explanation_json(study, static_analysis, explanation, ceilings, trials))
                   : print_explanation(arguments, study, explanation, ceilings);
  return exit_done;
}

} // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Say what limits a study's kernel, and show its loops and code",
          .words = "STUDY",
          .options = {{"--trial", "N", "This trial's kernel rather than the best"},
                      {"--code", "KIND", "Print only this: " + join(analysis::listing_kinds(), ", ")},
                      {"--against", "N", "Print only how the code differs from this trial's"},
                      {"--measure", "", "Measure the speed of the caches and memory again"}},
          .notes = "The first use on a device measures its caches and memory, in a second or two, and keeps "
                   "the result.\n",
          .examples = {"explain 3", "explain 3 --trial 12 --json", "explain 3 --code asm",
                       "explain 3 --against 1"},
          .run = run_explain,
          .opens_devices = true};
}

} // namespace ridgeline::cli
