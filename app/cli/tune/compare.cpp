#include "core/tuner/study/compare.h"
#include "app/cli/describe.h"
#include "app/cli/json.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "app/cli/tune/recorded_space.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/data/csv.h"
#include "core/tuner/search/strategies.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

constexpr int max_seeds = 100'000;
constexpr double progress_s = 3;

// "ga:population=40,ga-dqn:hidden=32,16" is two, since no strategy's name starts with a digit.
std::vector<study::Contender> parse_contenders(const std::string& text) {
  std::vector<std::string> words;
  for (const std::string& part : split(text, ',')) {
    if (!words.empty() && words.back().find(':') != std::string::npos &&
        part.find_first_of("0123456789") == 0) {
      words.back() += "," + part;
    } else {
      words.emplace_back(trim(part));
    }
  }
  std::vector<study::Contender> contenders;
  for (const std::string& word : words) {
    const std::vector<std::string> parts = split(word, ':');
    contenders.push_back({parts.front(), search::parse_options({parts.begin() + 1, parts.end()})});
    search::find_strategy(parts.front()).check(contenders.back().options);
  }
  return contenders;
}

study::ComparePlan read_compare_plan(const Arguments& arguments) {
  if (arguments.words.empty()) {
    throw InputError("name the recorded spaces to compare on: Kernel Tuner caches or T4 files");
  }
  study::ComparePlan plan;
  if (const auto text = arguments.text("--strategies")) {
    plan.contenders = parse_contenders(*text);
  } else {
    for (const search::StrategyEntry& entry : search::strategies()) {
      plan.contenders.push_back({entry.name});
    }
  }
  plan.seeds = static_cast<int>(arguments.integer("--seeds", 1, max_seeds).value_or(plan.seeds));
  plan.trials = arguments.integer("--trials", 1, max_trials).value_or(plan.trials);
  plan.first_seed = arguments.seed().value_or(plan.first_seed);
  plan.threads = arguments.count("--jobs", max_threads);
  for (const std::string& path : arguments.words) {
    plan.spaces.push_back(read_recorded_space(path));
  }
  return plan;
}

// The last six of 10, 20, 50, 100, ... and the budget.
std::vector<std::int64_t> milestones(std::int64_t trials) {
  std::vector<std::int64_t> marks;
  for (std::int64_t decade = 10; decade < trials; decade *= 10) {
    marks.insert(marks.end(), {decade, 2 * decade, 5 * decade});
  }
  std::erase_if(marks, [&](std::int64_t mark) { return mark >= trials; });
  marks.push_back(trials);
  return {marks.end() - std::min<std::int64_t>(std::ssize(marks), 6), marks.end()};
}

void print_tables(const study::ComparePlan& plan, const std::vector<study::Standing>& standings) {
  print(fmt::format("Mean share of the optimum by trial, over {} and {}\n\n",
                    counted(std::ssize(plan.spaces), "recorded space"), counted(plan.seeds, "seed")));
  std::vector<std::string> headings{"strategy"};
  for (const std::int64_t mark : milestones(plan.trials)) {
    headings.push_back(">" + format_count(mark));
  }
  headings.insert(headings.end(), {">middle half", ">to choose"});
  Table table(headings);
  headings = {"at trial " + format_count(plan.trials)};
  for (const study::Standing& standing : standings) {
    std::vector<std::string> row{standing.contender.label()};
    for (const std::int64_t mark : milestones(plan.trials)) {
      row.push_back(fmt::format("{:.3f}", standing.overall.mean[mark - 1]));
    }
    row.push_back(fmt::format("{:.3f}–{:.3f}", standing.overall.low.back(), standing.overall.high.back()));
    row.push_back(format_time(standing.late_choose_s));
    table.add(row);
    headings.push_back(">" + standing.contender.label());
  }
  table.print();
  if (plan.spaces.size() > 1) {
    Table spaces(headings);
    for (std::size_t space = 0; space < plan.spaces.size(); ++space) {
      std::vector<std::string> row{plan.spaces[space]->title};
      for (const study::Standing& standing : standings) {
        row.push_back(fmt::format("{:.3f}", standing.by_space[space].mean.back()));
      }
      spaces.add(row);
    }
    print("\n");
    spaces.print();
  }
}

std::string curves_csv(const study::ComparePlan& plan, const std::vector<study::Standing>& standings) {
  std::string text = "strategy,space,trial,mean,low,high\n";
  for (const study::Standing& standing : standings) {
    const auto add = [&](const std::string& space, const study::ShareCurve& curve) {
      const std::string head =
          exporting::csv_text(standing.contender.label()) + "," + exporting::csv_text(space);
      for (std::size_t i = 0; i < curve.mean.size(); ++i) {
        text += fmt::format("{},{},{:.6f},{:.6f},{:.6f}\n", head, i + 1, curve.mean[i], curve.low[i],
                            curve.high[i]);
      }
    };
    add("", standing.overall);
    for (std::size_t space = 0; space < plan.spaces.size(); ++space) {
      add(plan.spaces[space]->title, standing.by_space[space]);
    }
  }
  return text;
}

int run_compare(const Arguments& arguments) {
  const std::optional<std::string> csv = arguments.text("--csv");
  if (csv == "-" && arguments.json()) {
    throw InputError("--json and the CSV cannot share stdout; name a file after --csv");
  }
  const study::ComparePlan plan = read_compare_plan(arguments);
  for (const auto& recording : plan.spaces) {
    if (std::error_code ignored; csv && std::filesystem::equivalent(*csv, recording->path, ignored)) {
      throw InputError(*csv + " is one of the recorded spaces; name another file after --csv");
    }
  }
  if (csv && csv != "-") {
    check_output(*csv, arguments.overwrite());
  }
  const Interrupt interrupt;
  double next_s = now_s() + progress_s;
  const auto progress = [&](std::size_t done, std::size_t runs) {
    if (now_s() >= next_s) {
      next_s = now_s() + progress_s;
      tell(fmt::format("{:3}%  {} of {} runs\n", 100 * done / runs, done, runs));
    }
  };
  const std::vector<study::Standing> standings = study::compare(plan, {progress, interrupt.token()});
  if (standings.empty()) {
    complain("interrupted");
    return exit_interrupted;
  }
  if (csv == "-") {
    print(curves_csv(plan, standings));
    return exit_done;
  }
  if (arguments.json()) {
    print(compare_json(plan, standings));
  } else {
    print_tables(plan, standings);
  }
  if (csv) {
    write_output(*csv, curves_csv(plan, standings), arguments.overwrite());
  }
  return exit_done;
}

} // namespace

Command compare_command() {
  const study::ComparePlan usual;
  return {.name = "compare",
          .summary = "Run strategies on recorded spaces over many seeds",
          .words = "FILE...",
          .options = {{"--strategies", "A,B", "Each is NAME, or NAME:OPTION=VALUE:... (default: all)"},
                      {"--seeds", "N", fmt::format("Runs of each on each space (default: {})", usual.seeds)},
                      {"--trials", "N", fmt::format("In each run (default: {})", usual.trials)},
                      {"--seed", "N", fmt::format("The first seed (default: {})", usual.first_seed)},
                      {"--jobs", "N", "Runs at once (default: all cores)"},
                      {"--csv", "FILE", "Also write the curves and their bands; - for stdout alone"},
                      force_option()},
          .notes = "The share of the optimum is the space's best time over the best time found so far.\n"
                   "The library is neither read nor written.\n",
          .examples = {"compare spaces/*.json.gz --strategies auto,ga,random --seeds 20 --trials 200",
                       "compare gemm.json.gz --strategies ga,ga:population=40 --csv curves.csv"},
          .run = run_compare};
}

} // namespace ridgeline::cli
