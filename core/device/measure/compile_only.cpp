#include "core/device/measure/compile_only.h"

#include "core/device/measure/build_pool.h"
#include "core/space/trial/isa.h"

#include <algorithm>

namespace ridgeline::measure {

void compile_only(const Task& task, const DeviceInfo& device, const DeviceOptions& options,
                  const std::function<std::optional<Config>()>& next,
                  const std::function<void(Trial)>& report, const Limit& limit) {
  std::optional<Recipe> recipe = recipe_of(task, device.target);
  if (recipe) {
    recipe->may_launch = false;
  }
  BuildPool pool(options.jobs > 0 ? options.jobs : std::min(device.cores, 16),
                 {.task = task.text,
                  .target = device.target,
                  .timeout_s = options.timing.build_timeout_s,
                  .takes_turns = true,
                  .extensions = is_architecture(device.name) && !device.target.gpu
                                    ? std::optional(find_isa(device.model).extensions())
                                    : std::nullopt,
                  .device = device.name},
                 recipe);
  bool more = true;
  while (true) {
    while (more && pool.pending() < pool.jobs()) {
      const std::optional<Config> config = next();
      more = config.has_value();
      if (config) {
        pool.submit(*config);
      }
    }
    std::optional<Outcome> outcome =
        pool.pending() > 0 && !reached(limit) ? pool.take(false, limit) : std::nullopt;
    if (!outcome) {
      return;
    }
    report(std::move(outcome->trial));
  }
}

} // namespace ridgeline::measure
