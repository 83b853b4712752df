#include "core/measure/builder.h"

#include "core/base/clock.h"
#include "core/base/units.h"

namespace ridgeline::measure {
namespace {

// For starting up, and for waiting on other studies' timed spans.
constexpr double extra_patience_s = 120;

} // namespace

void Builder::start(const Config& config) {
  request_.config = config;
  started_s_ = now_s();
  worker_.send(Verb::build, wire::encode(request_), request_.timeout_s + extra_patience_s);
}

Outcome Builder::finish() {
  const Reply reply = worker_.receive();
  Outcome outcome{
      .trial = {.config = request_.config, .worker = "local", .phases = {.build_s = now_s() - started_s_}}};
  if (reply.kind == Reply::Kind::done) {
    auto built = wire::decode<BuildReply>(reply.body);
    outcome.trial.phases.build_s = built.build_s;
    outcome.artefact = std::make_shared<Artefact>(std::move(built.artefact));
  } else if (reply.kind == Reply::Kind::timed_out) {
    outcome.trial.status = Status::build_timeout;
    outcome.trial.log = "the build took longer than " + format_time(request_.timeout_s) +
                        "; --build-timeout raises that limit";
  } else {
    outcome.trial.status = Status::build_error;
    outcome.trial.log = reply.body;
  }
  return outcome;
}

std::optional<Outcome> Builder::build(const Config& config, const Limit& limit) {
  start(config);
  if (Worker::wait_for_any({&worker_}, limit) == nullptr) {
    worker_.kill();
    return std::nullopt;
  }
  return finish();
}

} // namespace ridgeline::measure
