#include "app/cli/command.h"
#include "core/base/error.h"
#include "core/base/file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <unistd.h>

namespace ridgeline::cli {
namespace {

int run_gui(const Arguments& arguments) {
  std::string program = sibling_program("ridgeline-gui");
  std::vector<std::string> words = arguments.words;
  std::vector<char*> pointers{program.data()};
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  throw WorkError(fmt::format("cannot start {}: {}", program, std::strerror(errno)));
}

} // namespace

Command gui_command() {
  return {.name = "gui",
          .summary = "Open the window",
          .options = {{"--study", "STUDY", "Show this study"},
                      {"--view", "NAME", "Start on this view: start, new or live"},
                      {"--theme", "light|dark", "The colours (default: the system's)"},
                      {"--size", "WxH", "The window's size, such as 1280x720"},
                      {"--screenshot", "FILE", "Wait for the data, save a PNG and exit"}},
          .examples = {"gui", "gui --study 3 --theme dark --screenshot study.png"},
          .run = run_gui,
          .forwards = true};
}

} // namespace ridgeline::cli
