// `doctor`: tries each part that Ridgeline depends on, and prints what a bug report needs.
#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/output.h"
#include "app/cli/system/devices.h"
#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/base/version.h"
#include "core/device/fleet/server/server.h"
#include "core/device/measure/problem.h"
#include "core/device/measure/workers/toolchain.h"
#include "core/library/store/library.h"
#include "core/profiler/capture/event_buffer_folder.h"
#include "core/profiler/capture/profile.h"
#include "core/tuner/search/models/boosting.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sys/utsname.h>

namespace ridgeline::cli {
namespace {

namespace fs = std::filesystem;

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

std::string version_of(std::vector<std::string> command) {
  command.emplace_back("--version");
  return first_line(run_tool(command));
}

std::string system_name() {
  utsname names{};
  uname(&names);
  std::string distribution;
  std::ifstream file("/etc/os-release");
  for (std::string line; std::getline(file, line);) {
    if (constexpr std::string_view key = "PRETTY_NAME="; line.starts_with(key)) {
      distribution = join(shell_split(line.substr(key.size())), " ") + ", ";
    }
  }
  return fmt::format("{}{} {} {}", distribution, names.sysname, names.release, names.machine);
}

// Only named ones, since others may hold secrets.
std::string environment() {
  std::vector<std::string> set;
  for (const char* name :
       {"RIDGELINE_DB", "RIDGELINE_ISA", "RIDGELINE_CROSS", "RIDGELINE_EMULATOR", "RIDGELINE_NO_CACHE", "CC",
        "CXX", "TMPDIR", "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "OMP_PROC_BIND",
        "LANG", "LC_ALL", "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "QT_SCALE_FACTOR"}) {
    if (const char* value = std::getenv(name)) {
      set.push_back(fmt::format("{}={}", name, shell_quote(value)));
    }
  }
  return set.empty() ? "none of the usual variables is set" : join(set, " ");
}

std::string programs() {
  for (const char* name : {"builder", "compiler", "runner", "gpu-runner", "network", "worker"}) {
    static_cast<void>(sibling_program(std::string("ridgeline-") + name));
  }
  return sibling_program(capture::injected_library).parent_path();
}

std::string one_trial() {
  const Task task = parse_task_text("matmul m=64 n=64 k=64");
  const measure::DeviceInfo cpu = measure::cpu_device();
  const auto device = measure::open_device(task, cpu, {.jobs = 1});
  device->start(1, {});
  device->submit(measure::make_problem(task, cpu.target).prior.seed_configs.front());
  const std::optional<measure::Outcome> outcome = device->collect({});
  if (!outcome || outcome->trial.status != Status::ok) {
    throw WorkError(outcome ? first_line(outcome->trial.log) : "it did not end");
  }
  return "a small matmul was built with " + measure::toolchain_of(task, cpu) + ", and gave the right answer";
}

std::string library(const Arguments& arguments) {
  const fs::path path = arguments.text("--db").value_or(store::default_library_path());
  if (!fs::exists(path)) {
    return path.string() + ", not made yet";
  }
  const std::size_t studies = arguments.open_library().outlines().size();
  return fmt::format("{}, {}, {} {}", path.string(), format_bytes(static_cast<double>(fs::file_size(path))),
                     studies, studies == 1 ? "study" : "studies");
}

std::vector<Finding> examine(const Arguments& arguments) {
  std::vector<Finding> findings;
  const auto check = [&findings](const char* name, bool is_needed, const std::function<std::string()>& find) {
    try {
      findings.push_back({name, is_needed, true, find()});
    } catch (const std::exception& error) {
      findings.push_back({name, is_needed, false, first_line(error.what())});
    }
  };
  check("version", true, version);
  check("system", false, system_name);
  check("environment", false, environment);
  check("programs", true, programs);
  check("library", true, [&] { return library(arguments); });
  check("linker", true, [] { return version_of({"ld"}); });
  check("C compiler", true, [] { return version_of(measure::host_compiler(Language::c)); });
  check("export linker", true, [] { return version_of({"cc"}); });
  check("trial", true, one_trial);
  check("XGBoost", true, [] {
    search::load_xgboost();
    return "loads";
  });
  check("C++ compiler", false, [] { return version_of(measure::host_compiler(Language::cpp)); });
  check("window", false, [] { return version_of({sibling_program("ridgeline-gui")}); });
  check("fleet server", false, [] { return version_of({fleet::server_program()}); });
  return findings;
}

int run_doctor(const Arguments& arguments) {
  std::vector<Finding> findings = examine(arguments);
  measure::Survey survey{.devices = {measure::cpu_device()}};
  try {
    survey = measure::survey_devices();
  } catch (const WorkError& error) {
    findings.push_back({"GPU drivers", false, false, first_line(error.what())});
  }
  if (arguments.json()) {
    print(doctor_json(findings, survey));
  } else {
    for (const Finding& finding : findings) {
      const char* mark = finding.is_ok ? "" : finding.is_needed ? "FAILED: " : "absent: ";
      print(fmt::format("{:<15} {}{}\n", finding.name, mark, printable(finding.text)));
    }
    print("\n");
    print_survey(survey);
  }
  return std::ranges::any_of(findings, [](const Finding& each) { return each.is_needed && !each.is_ok; })
             ? exit_failed
             : exit_done;
}

} // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Try each part that Ridgeline needs, and print what a bug report should hold",
          .notes =
              "It exits 1 if a part fails that tuning or exporting on the CPU needs. It stores no study,\n"
              "and prints no credentials.\n",
          .examples = {"doctor", "doctor --json"},
          .run = run_doctor};
}

} // namespace ridgeline::cli
