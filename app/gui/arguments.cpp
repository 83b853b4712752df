#include "app/gui/arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/store/library.h"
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

Usage: ridgeline gui [FILE] [OPTIONS]

  FILE                  A library to open
  --db FILE             The library, made if it is missing (default: $RIDGELINE_DB, else the user's own)
  --study STUDY         The number of the study to show (default: the newest)
  --view NAME           One of: )" +
         join(names, ", ") + R"(
  --theme light|dark    Default: the one chosen in the window, else the desktop's
  --size WxH            The window's size, such as 1280x720
  --screenshot OUT.png  Wait for the data, save a picture of the window and exit; needs no display

Examples:
  ridgeline gui
  ridgeline gui results.db --study 3 --theme dark --screenshot study.png
)";
}

// Gives each option's value by its name, and FILE's by the empty name.
std::map<std::string, std::string> sort_words(const std::vector<std::string>& words) {
  const std::vector<std::string> options{"--db", "--study", "--view", "--theme", "--size", "--screenshot"};
  std::map<std::string, std::string> values;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-')) {
      if (!values.emplace("", *word).second) {
        throw InputError("the window opens one file at a time, but '" + *word + "' is a second");
      }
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

} // namespace

Arguments read_arguments(const std::vector<std::string>& words) {
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    return {.reply = help()};
  }
  if (std::ranges::count(words, "--version") > 0) {
    return {.reply = std::string("ridgeline ") + version() + "\n"};
  }
  std::map<std::string, std::string> values = sort_words(words);
  Arguments arguments{
      .view = values["--view"], .theme = values["--theme"], .screenshot = values["--screenshot"]};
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

  if (values.contains("")) {
    arguments.library = values[""];
    if (std::error_code error;
        !is_regular_file(arguments.library, error) || file_size(arguments.library, error) == 0) {
      throw InputError("cannot open " + values[""] + ": it is missing, empty or not a file");
    }
    if (std::error_code error;
        values.contains("--db") && !equivalent(arguments.library, values["--db"], error)) {
      throw InputError("the window shows one library; give FILE or --db, not both");
    }
  } else {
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
