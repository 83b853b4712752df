// The builder: turns a task, a config and a target into an artefact.
#include "core/base/clock.h"
#include "core/compiler/codegen/llvm/compile.h"
#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/measure/workers/device_lock.h"
#include "core/device/service/serve.h"
#include "core/task/task.h"

#include <shared_mutex>

namespace ridgeline::measure {
namespace {

class BuildService {
public:
  BuildReply build(const BuildRequest& request) {
    std::optional<std::shared_lock<DeviceLock>> turn;
    if (request.takes_turns) {
      turn.emplace(turns_);
    }
    const double start_s = now_s();
    const Timeout timeout(request.timeout_s);
    if (!scheduler_ || request.task != task_ || request.target != target_) {
      scheduler_.emplace(parse_task_text(request.task).program(), request.target);
      task_ = request.task;
      target_ = request.target;
    }
    Artefact artefact =
        codegen::build(scheduler_->plan(request.config), request.extensions.value_or(cpu::dot_extensions()));
    return {std::move(artefact), now_s() - start_s};
  }

private:
  DeviceLock turns_{"cpu"};
  std::string task_;
  Target target_;
  std::optional<schedule::Scheduler> scheduler_;
};

} // namespace

int serve_builds() {
  BuildService service;
  return serve([&](Verb verb, std::string_view body) {
    if (verb == Verb::build) {
      return wire::encode(service.build(wire::decode<BuildRequest>(body)));
    }
    // The window asks for these while a study runs.
    DeviceLock turns("cpu");
    const std::shared_lock turn(turns);
    return verb == Verb::assemble
               ? codegen::assemble(std::string(body))
               : wire::encode(codegen::read_code(wire::decode<codegen::ReadRequest>(body)));
  });
}

} // namespace ridgeline::measure
