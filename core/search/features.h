// Turns a config into numbers between which distances mean something, from its knobs' values alone.
#pragma once

#include "core/space/space.h"

namespace ridgeline::search {

struct Point {
  // Two points differ along a coordinate by their gap, or by 1 if that is more.
  std::vector<float> coordinates;
  // The prior's guess at the score, which is -log(time). Zero for all points if there is no prior.
  double guess = 0;
};

// A knob gives up to three coordinates: which value it has, the value's size on a log scale, and whether it
// is a power of two. The prior's guess is one more.
class Features {
public:
  Features(const Space& space, const Prior& prior);

  [[nodiscard]] std::size_t size() const { return columns_.size() + (prior_.estimate_s ? 1 : 0); }
  [[nodiscard]] Point of(const Config& config) const;

private:
  struct Column {
    std::size_t knob = 0;
    std::vector<float> by_position;
  };

  const Prior& prior_;
  std::vector<Column> columns_;
};

} // namespace ridgeline::search
