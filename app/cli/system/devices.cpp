#include "app/cli/system/devices.h"

#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

std::string bytes(std::int64_t count) {
  return format_bytes(static_cast<double>(count));
}

void line(const char* label, const std::string& value) {
  print(fmt::format("  {:<13} {}\n", label, printable(value)));
}

void print_device(const measure::DeviceInfo& device) {
  const Target& target = device.target;
  print(fmt::format("{}: {}\n", device.name, printable(device.model)));
  if (const std::optional<Gpu>& gpu = target.gpu) {
    line("driver", device.driver);
    line("units", fmt::format("{}{}", gpu->compute_units,
                              gpu->is_processor        ? ", on the processor"
                              : gpu->architecture != 0 ? ", " + target.isa
                                                       : ""));
    line("a block",
         fmt::format("{} threads, {} of shared memory", gpu->most_threads, bytes(gpu->shared_bytes)));
  } else {
    line("cores", std::to_string(device.cores));
    line("instructions", target.isa);
    line("caches", fmt::format("L1 {}, L2 {}, L3 {}", bytes(target.l1_bytes), bytes(target.l2_bytes),
                               bytes(target.l3_bytes)));
  }
  const double rated = target.gpu ? target.gpu->rated_bytes_per_s : 0;
  line("memory", bytes(device.memory_bytes) + (rated > 0 ? ", rated at " + format_bytes(rated) + "/s" : ""));
  line("compared to", device.vendors.empty() ? "no vendor library" : join(device.vendors, ", "));
}

int run_devices(const Arguments& arguments) {
  measure::Survey survey = measure::survey_devices();
  if (arguments.json()) {
    survey.missing.resize(arguments.has("--all") ? survey.missing.size() : 0);
    print(devices_json(survey));
    return exit_done;
  }
  print_survey(survey);
  return exit_done;
}

} // namespace

void print_survey(const measure::Survey& survey) {
  for (const measure::DeviceInfo& device : survey.devices) {
    print_device(device);
  }
  for (const measure::MissingDevice& missing : survey.missing) {
    print(missing.name + ": missing\n");
    line("why", missing.reason);
    line("to mend it", missing.remedy);
  }
}

Command devices_command() {
  return {.name = "devices",
          .summary = "List the devices that can run a study, and why others are missing",
          .options = {{"--all", "", "With --json, list the missing devices too"}},
          .examples = {"devices", "devices --json --all"},
          .run = run_devices};
}

} // namespace ridgeline::cli
