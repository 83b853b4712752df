// A device's side of one builder process: `ridgeline-builder` for the CPU generator's kernels, and
// `ridgeline-compiler` for those that are source text.
#pragma once

#include "core/device/measure/recipe.h"
#include "core/device/measure/workers/worker.h"

namespace ridgeline::measure {

class Builder {
public:
  // `request` has all but the config and the unit.
  explicit Builder(BuildRequest request, std::optional<Recipe> recipe = std::nullopt);

  [[nodiscard]] Worker& worker() { return worker_; }
  // Gives a trial at once if the config cannot run, whatever a build would give.
  [[nodiscard]] std::optional<Outcome> start(const Config& config);
  // Once its worker is ready: a failed trial, or one with an artefact that is yet to be measured. Empty if
  // the build has begun again.
  [[nodiscard]] std::optional<Outcome> finish();
  // Both of those. Empty at the limit.
  [[nodiscard]] std::optional<Outcome> build(const Config& config, const Limit& limit);
  [[nodiscard]] std::optional<Outcome> build_reference(const Limit& limit);
  [[nodiscard]] std::optional<Outcome> build_unit(const Unit& unit, const Limit& limit);

private:
  [[nodiscard]] std::optional<Outcome> start_unit(const std::function<Unit()>& make);
  [[nodiscard]] std::optional<Outcome> await(std::optional<Outcome> outcome, const Limit& limit);
  [[nodiscard]] Outcome failed(Status status, std::string log) const;
  void send();

  BuildRequest request_;
  std::optional<Recipe> recipe_;
  // For the files of a C compiler, which leaves them behind when it is killed.
  std::unique_ptr<TemporaryFolder> folder_;
  Worker worker_;
  double started_s_ = 0;
};

} // namespace ridgeline::measure
