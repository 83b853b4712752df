#include "app/gui/arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/library/store/library.h"
#include "core/tuner/search/strategies.h"
#include "widgets/state/control/file_kind.h"
#include "widgets/window/views.h"

#include <algorithm>
#include <map>

namespace ridgeline::gui {
namespace {

std::string help() {
  std::vector<std::string> names;
  for (const widgets::ViewEntry& entry : widgets::views()) {
    names.emplace_back(entry.name);
  }
  return R"(Opens Ridgeline's window.

Usage: ridgeline gui [FILE...] [OPTIONS]

  FILE                  A library, an ONNX or TFLite network, a kernel's source, a T1 file, traces, or
                        recorded spaces: Kernel Tuner caches or T4 files. A kernel is not built or run
                        until you start its study
  --db FILE             The library, made if it is missing (default: $RIDGELINE_DB, else the user's own)
  --study STUDY         The number of the study to show (default: the newest)
  --view NAME           One of: )" +
         join(names, ", ") + R"(
  --filter WORDS        Start with this filter, such as 'mr=6,8 gflops>100'
  --theme light|dark    Default: the one chosen in the window, else the desktop's
  --size WxH            The window's size, such as 1280x720
  --screenshot OUT.png  Wait for the data, save a picture of the window and exit; needs no display
  --force               Let that picture replace a file that Ridgeline did not write

With --view compare, the files are compared at once:
  --strategies A,B      Default: all but grid
  --seeds N             Default: 20
  --trials N            Default: 200

Examples:
  ridgeline gui
  ridgeline gui results.db --study 3 --theme dark --screenshot study.png
  ridgeline gui convolution.json.gz
  ridgeline gui stencil.cu
  ridgeline gui rank0.json.gz rank1.json.gz
  ridgeline gui a.json.gz b.json.gz --view compare --strategies auto,random --seeds 10
)";
}

// Gives each option's value by its name, and adds the other words to `files`.
std::map<std::string, std::string> sort_words(const std::vector<std::string>& words,
                                              std::vector<std::filesystem::path>& files) {
  const std::vector<std::string> options{"--db",         "--study",      "--view",   "--theme", "--size",
                                         "--screenshot", "--strategies", "--filter", "--seeds", "--trials"};
  std::map<std::string, std::string> values;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-')) {
      files.emplace_back(*word);
      continue;
    }
    if (*word == "--force") {
      values[*word] = "";
      continue;
    }
    const std::size_t equals = word->find('=');
    const std::string name = word->substr(0, equals);
    if (std::ranges::count(options, name) == 0) {
      throw InputError(unknown_name("option", name, options));
    }
    values[name] = equals != std::string::npos ? word->substr(equals + 1)
                   : word + 1 != words.end()   ? *++word
                                               : "";
    if (values[name].empty()) {
      throw InputError(name + " needs a value; see --help");
    }
  }
  return values;
}

std::pair<int, int> read_size(const std::string& text) {
  const std::vector<std::string> sides = split(text, 'x');
  const auto fits = [](const std::string& side) {
    return parse_integer(side) >= 200 && parse_integer(side) <= 8192;
  };
  if (sides.size() != 2 || !std::ranges::all_of(sides, fits)) {
    throw InputError("--size is a width and a height from 200 to 8192, such as 1280x720, not '" + text + "'");
  }
  return {std::stoi(sides[0]), std::stoi(sides[1])};
}

widgets::CompareOrder read_comparison(const std::map<std::string, std::string>& values,
                                      const std::string& view) {
  widgets::CompareOrder order;
  for (const auto& [name, value] : values) {
    if (name == "--strategies") {
      for (const std::string& strategy : split(value, ',')) {
        order.strategies.push_back(search::find_strategy(strategy).name);
      }
    } else if (name == "--seeds" || name == "--trials") {
      if (parse_integer(value).value_or(0) < 1) {
        throw InputError(name + " is a whole number from 1, not '" + value + "'");
      }
      (name == "--seeds" ? order.seeds : order.trials) = parse_integer(value);
    } else {
      continue;
    }
    if (view != "compare") {
      throw InputError(name + " goes with --view compare");
    }
  }
  return order;
}

} // namespace

Arguments read_arguments(const std::vector<std::string>& words) {
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    return {.reply = help()};
  }
  if (std::ranges::count(words, "--version") > 0) {
    return {.reply = std::string("ridgeline ") + version() + "\n"};
  }
  std::vector<std::filesystem::path> files;
  std::map<std::string, std::string> values = sort_words(words, files);
  Arguments arguments{.view = values["--view"],
                      .filter = values["--filter"],
                      .theme = values["--theme"],
                      .screenshot = values["--screenshot"],
                      .force = values.contains("--force")};
  if (!arguments.view.empty()) {
    arguments.view = widgets::find_view(arguments.view).name;
  }
  if (!arguments.theme.empty() && arguments.theme != "light" && arguments.theme != "dark") {
    throw InputError(unknown_name("theme", arguments.theme, {"light", "dark"}));
  }
  if (values.contains("--size")) {
    arguments.size = read_size(values["--size"]);
  }
  if (values.contains("--study")) {
    arguments.study = parse_integer(values["--study"]).value_or(0);
    if (arguments.study < 1) {
      throw InputError("--study is a study's number, not '" + values["--study"] +
                       "'; `ridgeline studies` lists them");
    }
  }

  arguments.comparison = read_comparison(values, arguments.view);

  if (const auto library = widgets::library_among(files)) {
    arguments.library = *library;
    if (std::error_code error; values.contains("--db") && !equivalent(*library, values["--db"], error)) {
      throw InputError("the window shows one library; give it as FILE or with --db, not both");
    }
  } else {
    arguments.files = files;
    arguments.library =
        values.contains("--db") ? std::filesystem::path(values["--db"]) : store::default_library_path();
  }
  store::Library library(arguments.library);
  if (arguments.study != 0) {
    arguments.study = library.study(arguments.study).id;
  }
  arguments.library = absolute(arguments.library);
  return arguments;
}

} // namespace ridgeline::gui
