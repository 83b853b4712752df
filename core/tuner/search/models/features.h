// Turns a config into numbers between which distances mean something, from its knobs' values alone.
#pragma once

#include "core/space/space.h"

namespace ridgeline::search {

struct Point {
  // Two points differ along a coordinate by their gap, or by 1 if that is more.
  std::vector<float> coordinates;
  // The prior's guess at the score, which is -log(time). Zero for all points if there is no prior.
  double guess = 0;
  // About how many of its numbers are not powers of two, which hardware tends to favour. Zero for all points
  // if a model of this device knows better.
  float oddness = 0;
};

[[nodiscard]] double mean_distance(const Point& a, const Point& b);

// Whether the prior has a model of the device that the configs run on.
[[nodiscard]] inline bool knows_device(const Prior& prior) {
  return prior.estimate_s && !prior.foreign;
}

// A knob gives up to three coordinates: which value it has, the value's size on a log scale, and whether it
// is a power of two. The prior's guess is one more.
class Features {
public:
  Features(const Space& space, const Prior& prior);

  // For each coordinate, the log of how much it is expected to matter beside the others.
  [[nodiscard]] const std::vector<double>& leanings() const { return leanings_; }
  [[nodiscard]] Point of(const Config& config) const;

private:
  struct Column {
    std::size_t knob = 0;
    std::vector<float> by_position;
  };

  const Prior& prior_;
  std::vector<Column> columns_;
  std::vector<Column> oddness_;
  std::vector<double> leanings_;
};

} // namespace ridgeline::search
