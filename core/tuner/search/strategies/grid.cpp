#include "core/tuner/search/strategies/grid.h"

#include "core/tuner/search/untried.h"

namespace ridgeline::search {
namespace {

class GridSearch final : public Strategy {
public:
  explicit GridSearch(const Space& space) : untried_(space) {}

  std::vector<Config> propose(std::size_t count) override {
    std::vector<Config> configs;
    while (configs.size() < count) {
      std::optional<Config> config = untried_.first();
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
};

} // namespace

std::unique_ptr<Strategy> make_grid(const Space& space, const Prior& /*prior*/, std::uint64_t /*seed*/) {
  return std::make_unique<GridSearch>(space);
}

} // namespace ridgeline::search
