#include "core/device/measure/build_pool.h"

#include <algorithm>

namespace ridgeline::measure {

BuildPool::BuildPool(int jobs, const BuildRequest& request, const std::optional<Recipe>& recipe) {
  for (int i = 0; i < jobs; ++i) {
    builders_.emplace_back(request, recipe);
  }
}

void BuildPool::submit(const Config& config) {
  submitted_.push_back(config);
  queued_.push_back(config);
}

std::vector<Worker*> BuildPool::feed() {
  std::vector<Worker*> busy;
  for (Builder& builder : builders_) {
    for (; !builder.worker().is_busy() && !queued_.empty(); queued_.pop_front()) {
      if (auto refused = builder.start(queued_.front())) {
        built_.push_back(std::move(*refused));
      } else {
        ++building_;
      }
    }
    if (builder.worker().is_busy()) {
      busy.push_back(&builder.worker());
    }
  }
  return busy;
}

std::optional<Outcome> BuildPool::take(bool all, const Limit& limit) {
  for (auto busy = feed(); built_.empty() || (all && !busy.empty()); busy = feed()) {
    const Worker* ready = Worker::wait_for_any(busy, limit);
    if (ready == nullptr) {
      return std::nullopt;
    }
    const auto builder =
        std::ranges::find_if(builders_, [&](Builder& each) { return &each.worker() == ready; });
    if (auto outcome = builder->finish()) {
      built_.push_back(std::move(*outcome));
      --building_;
    }
  }
  // A search submits its best guess first, and a short budget may have time for no other.
  const auto place_of = [&](const Outcome& each) { return std::ranges::find(submitted_, each.trial.config); };
  const auto earliest = std::ranges::min_element(built_, {}, place_of);
  submitted_.erase(place_of(*earliest));
  Outcome outcome = std::move(*earliest);
  built_.erase(earliest);
  return outcome;
}

void BuildPool::cancel() {
  for (Builder& builder : builders_) {
    if (builder.worker().is_busy()) {
      builder.worker().kill();
    }
  }
  submitted_.clear();
  queued_.clear();
  built_.clear();
  building_ = 0;
}

} // namespace ridgeline::measure
