// Several builders, and the configs that wait for them.
#pragma once

#include "core/device/measure/workers/builder.h"

#include <deque>

namespace ridgeline::measure {

class BuildPool {
public:
  BuildPool(int jobs, const BuildRequest& request, const std::optional<Recipe>& recipe);

  [[nodiscard]] std::size_t jobs() const { return builders_.size(); }
  [[nodiscard]] std::size_t pending() const { return queued_.size() + begun(); }
  [[nodiscard]] std::size_t begun() const { return building_ + built_.size(); }
  // For one build while nothing is pending.
  [[nodiscard]] Builder& first() { return builders_.front(); }

  void submit(const Config& config);
  // Keeps the builders fed until a build has ended, or with `all`, until every one has. Gives the earliest
  // submitted of those that have ended. Something must be pending. Empty at the limit.
  [[nodiscard]] std::optional<Outcome> take(bool all, const Limit& limit);
  void cancel();

private:
  // Gives the workers that are now busy.
  std::vector<Worker*> feed();

  std::deque<Builder> builders_;
  std::deque<Config> submitted_; // And not yet taken.
  std::deque<Config> queued_;
  std::size_t building_ = 0;
  std::deque<Outcome> built_;
};

} // namespace ridgeline::measure
