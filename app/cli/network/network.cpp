#include "app/cli/network/network.h"

#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "app/cli/tune/progress.h"
#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/data/json.h"
#include "core/network/importers/models.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

std::string time_text(const std::optional<double>& time_s) {
  return time_s ? format_time(*time_s) : "";
}

std::string headline(const store::Study& study, const network::LayerReport& layer_report) {
  std::string text = fmt::format("Study {}: {}\n", study.id, subject(study));
  if (study.best) {
    const double time_s = study.best->time_s;
    text += layer_report.is_estimated
                ? fmt::format("  Estimated  {}, the sum of its layers' times", format_time(time_s))
                : fmt::format("  Latency    {} ± {}", format_time(time_s), format_time(study.best->ci_s));
    text += study.flops ? fmt::format(", {} GFLOPS", speed(study, time_s)) : "";
    text += layer_report.rows.empty() || layer_report.rows.front().batch == layer_report.rows.back().batch
                ? "\n"
                : ", for one call of each batch size\n";
    std::vector<std::string> others;
    for (const auto& [name, other_s] : layer_report.alternatives_s) {
      others.push_back(fmt::format("{}{} {}", name == "untuned" ? "" : "all ", name, format_time(other_s)));
    }
    text += others.empty() ? "" : fmt::format("  Beside     {}\n", join(others, ", "));
    text += study.is_busy ? fmt::format("  Note       {}\n", store::busy_note) : "";
  }
  if (layer_report.arena_bytes > 0) {
    text += fmt::format("  Arena      {}\n", format_bytes(static_cast<double>(layer_report.arena_bytes)));
  }
  return text + fmt::format("  Spent      {} and {} of its tasks\n", format_clock(study.wall_s),
                            counted(layer_report.layer_trials, "trial"));
}

} // namespace

std::vector<Option> model_options() {
  return {
      {"--shape", "NAME=SIZES", "A network's input, such as input=1x3x224x224; '?' first is a dynamic batch"},
      {"--batches", "N,...", "The batch sizes that '?' is tuned for (default: 1)"},
      {"--no-fuse", "", "Keep a network's activations and residual adds as layers of their own"}};
}

std::vector<Option> network_options() {
  std::vector<Option> options = model_options();
  options.insert(
      options.end(),
      {{"--layout", "NAME", "nchw, nhwc or blocked for a whole network (default: chosen for each layer)"},
       {"--equal-shares", "", "Give each of a network's tasks the same time"},
       {"--allow-vendor", "", "Let oneDNN, cuDNN or cuBLAS take the layers where they are faster"}});
  return options;
}

bool names_network(const Arguments& arguments) {
  if (arguments.words.size() != 1 || arguments.has_formula()) {
    return false;
  }
  // By its name too, so that it is a network's reader that says what is wrong with it.
  const std::string& word = arguments.words.front();
  return importers::is_network_file(word) || word.ends_with(".onnx") || word.ends_with(".tflite");
}

network::Model read_model(const Arguments& arguments) {
  if (arguments.words.size() != 1) {
    throw InputError("name one ONNX or TFLite file");
  }
  return network::make_model(arguments.words.front(), arguments.all("--shape"), arguments.text("--batches"),
                             !arguments.has("--no-fuse"));
}

void refuse_network_options(const Arguments& arguments) {
  for (const Option& option : network_options()) {
    if (arguments.has(option.name)) {
      throw InputError(option.name + " is for a network, which is an ONNX or TFLite file");
    }
  }
}

void print_layers(const std::vector<network::Row>& rows, bool budgets) {
  std::map<std::int64_t, double> totals_s; // By batch size.
  for (const network::Row& row : rows) {
    totals_s[row.batch] += row.time_s.value_or(0);
  }
  const std::vector<std::string> headings{">batch", "layer",   "work",     "layout",  "by",     ">time",
                                          ">share", ">GFLOPS", ">untuned", ">vendor", ">spent", ">study"};
  std::vector<std::vector<std::string>> cells;
  for (const network::Row& row : rows) {
    const bool has_budget = budgets && row.study;
    cells.push_back({totals_s.size() > 1 ? std::to_string(row.batch) : "", printable(row.name),
                     printable(row.title), row.layout, row.by, time_text(row.time_s),
                     row.time_s ? fmt::format("{:.1f}%", 100 * *row.time_s / totals_s[row.batch]) : "",
                     row.time_s && row.flops > 0 ? format_number(row.flops / *row.time_s * 1e-9) : "",
                     time_text(row.untuned_s), time_text(row.vendor_s),
                     has_budget ? format_time(row.spent_s) : "",
                     row.study ? std::to_string(*row.study) : ""});
  }
  // A column that nothing fills is left out.
  const auto shown = [&](const std::vector<std::string>& all) {
    std::vector<std::string> kept;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (std::ranges::any_of(cells, [&](const auto& row) { return !row[i].empty(); })) {
        kept.push_back(all[i]);
      }
    }
    return kept;
  };
  Table table(shown(headings));
  for (const std::vector<std::string>& row : cells) {
    table.add(shown(row));
  }
  table.print();
}

void show_network(const Arguments& arguments, store::Library& library, const store::Study& study) {
  const network::LayerReport layer_report = network::layer_report_of(library, study.id);
  if (arguments.json()) {
    print(exporting::network_json(study, layer_report) + "\n");
  } else {
    print_layers(layer_report.rows, true);
    print("\n" + headline(study, layer_report));
  }
  flush_results();
  if (const std::string note = network::untuned_note(layer_report.rows); !note.empty()) {
    complain(note);
  }
}

int follow_network(const Arguments& arguments, store::Library& library,
                   const std::function<store::Study(const network::Hooks&)>& run) {
  const Interrupt interrupt;
  const store::Study study = [&] {
    NetworkProgress progress;
    return run({.started = std::bind_front(&NetworkProgress::start, &progress),
                .progress = std::bind_front(&NetworkProgress::update, &progress),
                .warning = std::bind_front(&NetworkProgress::warn, &progress),
                .stop = interrupt.token()});
  }();
  show_network(arguments, library, study);
  if (interrupt.token().stop_requested()) {
    complain("interrupted, with every trial saved. To go on: " +
             arguments.follow_up(fmt::format("resume {}", study.id)));
    return exit_interrupted;
  }
  if (study.state == store::State::failed || !study.best) {
    complain(study.message);
    return exit_failed;
  }
  if (!arguments.json()) {
    tell("To use it: " + arguments.follow_up(fmt::format("export {} --format lib -o DIR", study.id)) + "\n");
  }
  return exit_done;
}

} // namespace ridgeline::cli
