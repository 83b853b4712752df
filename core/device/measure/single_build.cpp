#include "core/device/measure/single_build.h"

#include "core/base/error.h"
#include "core/device/measure/workers/builder.h"

namespace ridgeline::measure {
namespace {

constexpr double single_build_timeout_s = 300;

} // namespace

Artefact build_artefact(const Task& task, const Target& target, const Config& config,
                        const std::optional<std::vector<std::string>>& extensions) {
  if (const std::optional<Recipe> recipe = recipe_of(task, target)) {
    return {.isa = target.isa, .unit = recipe->unit(config)};
  }
  const Outcome outcome = Builder({.task = task.text,
                                   .target = target,
                                   .timeout_s = single_build_timeout_s,
                                   .extensions = extensions})
                              .build(config, {})
                              .value();
  if (!outcome.artefact) {
    throw WorkError(outcome.trial.log);
  }
  return *outcome.artefact;
}

std::string assembly_of(const Artefact& artefact) {
  const Reply reply =
      Worker("ridgeline-builder").ask(Verb::assemble, artefact.source, single_build_timeout_s, {}).value();
  if (reply.kind != Reply::Kind::done) {
    throw WorkError(reply.body);
  }
  return reply.body;
}

} // namespace ridgeline::measure
