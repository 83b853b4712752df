#include "core/device/measure/workers/builder.h"

#include "core/base/clock.h"
#include "core/base/units.h"

#include <fmt/core.h>

namespace ridgeline::measure {
namespace {

// For starting up, and for waiting on other studies' timed spans.
constexpr double extra_patience_s = 120;

std::optional<std::string> limit_fault(const Unit& unit, const Target& target) {
  if (target.gpu) {
    return gpu::limit_fault(unit, *target.gpu);
  }
  const std::int64_t threads = volume(unit.launches.at(0).block);
  return threads <= target.threads
             ? std::nullopt
             : std::optional(fmt::format("it runs on {} threads, and the study has {}; --threads raises that",
                                         threads, target.threads));
}

} // namespace

Builder::Builder(BuildRequest request, std::optional<Recipe> recipe)
    : request_(std::move(request)), recipe_(std::move(recipe)),
      folder_(recipe_ && !request_.target.gpu ? std::make_unique<TemporaryFolder>() : nullptr),
      worker_(recipe_ ? "ridgeline-compiler" : "ridgeline-builder",
              folder_ ? std::vector{"TMPDIR=" + folder_->path().string()} : std::vector<std::string>()) {
  if (recipe_) {
    request_.place = recipe_->place;
    request_.constants = recipe_->constants;
  }
}

Outcome Builder::failed(Status status, std::string log) const {
  return {.trial = {.config = request_.config,
                    .status = status,
                    .log = std::move(log),
                    .worker = "local",
                    .phases = {.build_s = now_s() - started_s_}}};
}

void Builder::send() {
  worker_.send(Verb::build, wire::encode(request_), request_.timeout_s + extra_patience_s);
}

std::optional<Outcome> Builder::start_unit(const std::function<Unit()>& make) {
  started_s_ = now_s();
  try {
    request_.unit = make();
  } catch (const InputError& error) {
    return failed(Status::invalid, error.what());
  }
  if (auto fault = limit_fault(request_.unit, request_.target)) {
    return failed(Status::invalid, std::move(*fault));
  }
  request_.rehearsal_bytes = 0;
  if (recipe_->may_launch && request_.target.gpu && request_.target.gpu->is_cpu) {
    request_.rehearsal_bytes = recipe_->largest_buffer_bytes;
    for (const std::int64_t bytes : request_.unit.scratch_bytes) {
      request_.rehearsal_bytes = std::max(request_.rehearsal_bytes, bytes);
    }
  }
  send();
  return std::nullopt;
}

std::optional<Outcome> Builder::start(const Config& config) {
  request_.config = config;
  if (recipe_) {
    return start_unit([&] { return recipe_->unit(config); });
  }
  started_s_ = now_s();
  send();
  return std::nullopt;
}

std::optional<Outcome> Builder::finish() {
  const Reply reply = worker_.receive();
  if (reply.kind == Reply::Kind::timed_out) {
    return failed(Status::build_timeout, "the build took longer than " + format_time(request_.timeout_s) +
                                             "; --build-timeout raises that limit");
  }
  // If the kernel brought it down, the runner will show how.
  if (reply.kind == Reply::Kind::died && std::exchange(request_.rehearsal_bytes, 0) > 0) {
    send();
    return std::nullopt;
  }
  if (reply.kind != Reply::Kind::done) {
    return failed(Status::build_error, reply.body);
  }
  auto built = wire::decode<BuildReply>(reply.body);
  Outcome outcome = failed(built.status, std::move(built.log));
  outcome.trial.phases.build_s = built.build_s;
  outcome.trial.metrics = std::move(built.metrics);
  if (built.status == Status::ok) {
    outcome.artefact = std::make_shared<Artefact>(std::move(built.artefact));
  }
  return outcome;
}

std::optional<Outcome> Builder::await(std::optional<Outcome> outcome, const Limit& limit) {
  while (!outcome) {
    if (Worker::wait_for_any({&worker_}, limit) == nullptr) {
      worker_.kill();
      return std::nullopt;
    }
    outcome = finish();
  }
  return outcome;
}

std::optional<Outcome> Builder::build(const Config& config, const Limit& limit) {
  return await(start(config), limit);
}

std::optional<Outcome> Builder::build_reference(const Limit& limit) {
  return await(start_unit(recipe_->reference), limit);
}

std::optional<Outcome> Builder::build_unit(const Unit& unit, const Limit& limit) {
  return await(start_unit([&] { return unit; }), limit);
}

} // namespace ridgeline::measure
