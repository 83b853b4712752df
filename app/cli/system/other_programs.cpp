// `gui` and `worker`, which are programs of their own.
#include "app/cli/command.h"
#include "core/base/error.h"
#include "core/base/files/file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <unistd.h>

namespace ridgeline::cli {
namespace {

int become(const char* name, const Arguments& arguments) {
  std::string program = sibling_program(name);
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
          .words = "[FILE...]",
          .options = {{"--study", "STUDY", "Show this study"},
                      {"--view", "NAME", "Start on this view; `ridgeline-gui --help` lists them"},
                      {"--filter", "WORDS", "Start with this filter, such as 'mr=6,8 gflops>100'"},
                      {"--theme", "light|dark", "The colours (default: the system's)"},
                      {"--size", "WxH", "The window's size, such as 1280x720"},
                      {"--screenshot", "FILE", "Wait for the data, save a PNG and exit"}},
          .notes =
              "A FILE is a library, a network, a kernel's source, a T1 file, a trace or a recorded space.\n",
          .examples = {"gui", "gui --study 3 --theme dark --screenshot study.png"},
          .run = [](const Arguments& arguments) { return become("ridgeline-gui", arguments); },
          .forwards = true};
}

Command worker_command() {
  return {
      .name = "worker",
      .summary = "Offer this machine's devices to a fleet",
      .options = {{"--key", "KEY", "Studies reach them as --device fleet:KEY"},
                  {"--creds", "FILE", "The worker's credentials, from `ridgeline fleet serve`"},
                  {"--join", "URL", "The server (default: the one that the credentials name)"},
                  {"--device", "NAME", "cpu, cuda, cuda:N, opencl, opencl:N or replay; may be repeated"},
                  {"--name", "NAME", "What trials record (default: the host's name and the process's id)"},
                  {"--jobs", "N", "Builds to run at once for each device (default: chosen from the cores)"},
                  {"--share", "X", "For replay: wait this share of each trial's recorded time (default: 0)"}},
      .notes = "By default it offers every CUDA GPU, or the CPU if there is none. It runs whatever "
               "code the\n"
               "fleet's clients send, with your rights.\n",
      .examples = {"worker --creds worker.creds --key v100",
                   "worker --join tls://head:4322 --creds worker.creds --key mali --device opencl:0"},
      .run = [](const Arguments& arguments) { return become("ridgeline-worker", arguments); },
      .forwards = true};
}

} // namespace ridgeline::cli
