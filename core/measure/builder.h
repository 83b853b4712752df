// A device's side of one builder process.
#pragma once

#include "core/measure/worker.h"

namespace ridgeline::measure {

class Builder {
public:
  // `request` has all but the config.
  explicit Builder(BuildRequest request) : request_(std::move(request)) {}

  [[nodiscard]] Worker& worker() { return worker_; }
  void start(const Config& config);
  // Once its worker is ready: a failed trial, or one with an artefact that is yet to be measured.
  [[nodiscard]] Outcome finish();
  // Both of those. Empty at the limit.
  [[nodiscard]] std::optional<Outcome> build(const Config& config, const Limit& limit);

private:
  BuildRequest request_;
  Worker worker_{"ridgeline-builder"};
  double started_s_ = 0;
};

} // namespace ridgeline::measure
