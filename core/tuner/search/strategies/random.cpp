#include "core/tuner/search/strategies/random.h"

#include "core/tuner/search/untried.h"

namespace ridgeline::search {
namespace {

class RandomSearch final : public Strategy {
public:
  RandomSearch(const Space& space, std::uint64_t seed) : untried_(space), seed_(seed) {}

  std::vector<Config> propose(std::size_t count) override {
    std::vector<Config> configs;
    while (configs.size() < count) {
      // A stream for each draw, so that a resumed study goes on where it was rather than redrawing its past.
      Random random(seed_ * 0x9e3779b97f4a7c15 + untried_.removed());
      std::optional<Config> config = untried_.any(random);
      if (!config) {
        break;
      }
      untried_.remove(*config);
      configs.push_back(std::move(*config));
    }
    return configs;
  }

  void observe(const Trial& trial) override { untried_.remove(trial.config); }

private:
  Untried untried_;
  std::uint64_t seed_;
};

} // namespace

std::unique_ptr<Strategy> make_random(const Space& space, const Prior& /*prior*/, std::uint64_t seed) {
  return std::make_unique<RandomSearch>(space, seed);
}

} // namespace ridgeline::search
