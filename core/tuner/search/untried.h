// The part of a space that has been neither proposed nor observed. Every strategy draws through one of these,
// which is why none repeats a config and each finds the last one in a small space.
#pragma once

#include "core/space/space.h"

#include <unordered_set>

namespace ridgeline::search {

class Untried {
public:
  explicit Untried(const Space& space) : space_(space) {}

  [[nodiscard]] bool contains(const Config& config) const { return !tried_.contains(config); }
  void remove(const Config& config) { tried_.insert(config); }
  [[nodiscard]] std::size_t removed() const { return tried_.size(); }

  // Both leave the config in, and are empty only once the space is used up.
  [[nodiscard]] std::optional<Config> first();
  [[nodiscard]] std::optional<Config> any(Random& random);

private:
  [[nodiscard]] std::optional<Config> draw(Random& random) const;

  const Space& space_;
  std::unordered_set<Config, ConfigHash> tried_;
  std::optional<Config> cursor_; // All configs before it have been tried, unless `leaps_` is above 0.
  std::uint64_t leaps_ = 0;
  bool used_up_ = false;
};

} // namespace ridgeline::search
