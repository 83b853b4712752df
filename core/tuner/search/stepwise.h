// What the strategies that choose one config at a time share: the prior's seed configs come first, nothing
// repeats, and a strategy that is out of ideas falls back on a random config.
#pragma once

#include "core/tuner/search/strategy.h"
#include "core/tuner/search/untried.h"

namespace ridgeline::search {

struct Scored {
  Config config;
  double speed = 0; // 1 / time, or 0 for a failure.
};

class Stepwise : public Strategy {
public:
  Stepwise(const Space& space, const Prior& prior, std::uint64_t seed)
      : space_(space), prior_(prior), untried_(space), random_(seed) {}

  [[nodiscard]] std::vector<Config> propose(std::size_t count) final;
  void observe(const Trial& trial) final;

protected:
  // A valid, untried config; or nothing, to have one drawn at random.
  [[nodiscard]] virtual std::optional<Config> choose() = 0;
  // Its config may lie outside a narrowed space.
  virtual void learn(const Scored& result) = 0;

  const Space& space_;
  const Prior& prior_;
  Untried untried_;
  Random random_;

private:
  [[nodiscard]] std::optional<Config> next();

  std::size_t next_start_ = 0;
};

} // namespace ridgeline::search
