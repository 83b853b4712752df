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

void print_field(const char* label, const std::string& value) {
  print(fmt::format("  {:<13} {}\n", label, printable(value)));
}

void print_device(const measure::DeviceInfo& device) {
  const Target& target = device.target;
  print(fmt::format("{}: {}\n", device.name, printable(device.model)));
  if (const std::optional<Gpu>& gpu = target.gpu) {
    print_field("driver", device.driver);
    print_field("units", fmt::format("{}{}", gpu->compute_units,
                                     gpu->is_cpu              ? ", on the CPU"
                                     : gpu->architecture != 0 ? ", " + target.isa
                                                              : ""));
    print_field("a block",
                fmt::format("{} threads, {} of shared memory", gpu->max_threads, bytes(gpu->shared_bytes)));
  } else {
    print_field("cores", std::to_string(device.cores));
    print_field("instructions", target.isa);
    print_field("caches", fmt::format("L1 {}, L2 {}, L3 {}", bytes(target.l1_bytes), bytes(target.l2_bytes),
                                      bytes(target.l3_bytes)));
  }
  const double rated = target.gpu ? target.gpu->rated_bytes_per_s : 0;
  print_field("memory",
              bytes(device.memory_bytes) + (rated > 0 ? ", rated at " + format_bytes(rated) + "/s" : ""));
  print_field("compared to", device.vendors.empty() ? "no vendor library" : join(device.vendors, ", "));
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
    print_field("why", missing.reason);
    print_field("to fix it", missing.remedy);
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
