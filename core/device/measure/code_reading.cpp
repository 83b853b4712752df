#include "core/device/measure/code_reading.h"

#include "core/device/measure/workers/builder.h"

namespace ridgeline::measure {
namespace {

constexpr double patience_s = 300;

std::string ask(const char* program, Verb verb, const std::string& body) {
  Reply reply = Worker(program).ask(verb, body, patience_s, {}).value();
  if (reply.kind != Reply::Kind::done) {
    throw WorkError(reply.body);
  }
  return std::move(reply.body);
}

} // namespace

codegen::Reading read_machine_code(const codegen::ReadRequest& request) {
  return wire::decode<codegen::Reading>(ask("ridgeline-builder", Verb::read_code, wire::encode(request)));
}

std::string compile_library(const Task& task, const Target& target, const Config& config) {
  const Outcome outcome =
      Builder({.task = task.text, .target = target, .timeout_s = patience_s}, recipe_of(task, target))
          .build(config, {})
          .value();
  if (!outcome.artefact) {
    throw WorkError(outcome.trial.log);
  }
  return outcome.artefact->image;
}

std::string ptx_of(const Unit& unit, const Target& target) {
  return ask("ridgeline-compiler", Verb::assemble,
             wire::encode(BuildRequest{.target = target, .unit = unit}));
}

} // namespace ridgeline::measure
