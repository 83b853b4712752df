#include "core/export/export.h"
#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/error.h"

#include <fmt/core.h>

#include <climits>

namespace ridgeline::cli {
namespace {

int run_export(const Arguments& arguments) {
  exporting::Order order;
  order.others = arguments.study_ids();
  order.study = order.others.front();
  order.others.erase(order.others.begin());
  order.only_best = arguments.has("--best");
  if (!arguments.has("--format") || !arguments.has("--output")) {
    throw InputError(fmt::format(
        "say what to write and where, such as: ridgeline export {} --format lib -o DIR", order.study));
  }
  order.format = arguments.options.at("--format");
  order.path = arguments.options.at("--output");
  order.name = arguments.text("--name").value_or("");
  order.target = arguments.text("--target").value_or("");
  order.trial = arguments.integer("--trial", 1, INT_MAX);
  if (const auto accuracy = arguments.accuracy()) {
    order.accuracy = accuracy_named(*accuracy);
  }
  order.force = arguments.has("--force");
  order.warning = complain;
  store::Library library = arguments.open_library();

  if (order.path == "-" || order.path == "/dev/stdout") {
    if (arguments.json() && order.format != "json") {
      throw InputError(
          fmt::format("--json and the {} text cannot share stdout; name a file with -o", order.format));
    }
    print(exporting::export_text(library, order));
    return exit_done;
  }
  const std::vector<std::filesystem::path> files = exporting::export_study(library, order);
  if (arguments.json()) {
    print(export_json(order.study, order.format, files));
  } else {
    for (const std::filesystem::path& file : files) {
      print(file.string() + "\n");
    }
  }
  return exit_done;
}

std::string export_notes() {
  std::string text = "Formats:\n";
  for (const exporting::Format& format : exporting::formats()) {
    text += fmt::format("  {:<12} {}\n", format.name, format.summary);
  }
  return text + "\nWith several studies, such as 3 5 or 3-8, lib picks its kernel by shape and by the "
                "CPU's\ninstructions, and autotvm writes one log.\n";
}

} // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "Write a study's best kernel, or its trials, to files",
      .words = "STUDY... --format FORMAT -o PATH",
      .options = {{"--format", "FORMAT", "One of those below"},
                  {"--output", "PATH", "A folder for lib, cuda and opencl; else a file, or - for stdout",
                   "-o"},
                  {"--name", "NAME", "The library's name in C and Python (default: the operator's)"},
                  {"--trial", "N", "This trial's kernel rather than the best"},
                  {"--target", "ISA", "Build it, unmeasured, for another CPU: aarch64, neon_dot, avx2, ..."},
                  {"--accuracy", "LEVEL",
                   "default or fast: with or without the guards (default: as it was tuned)"},
                  {"--best", "", "For autotvm: only each task's best record"},
                  force_option()},
      .notes = export_notes(),
      .examples = {"export 3 --format lib -o gemm --name gemm", "export 3 --format asm -o -",
                   "export 3 --format lib -o arm --target aarch64", "export 3 --format html -o report.html",
                   "export 4-27 --format autotvm --best -o best.log"},
      .run = run_export};
}

} // namespace ridgeline::cli
