// The undisturbed time of a study's fastest kernel. Every other time in the study is a measured ratio to it,
// so this is what sets their scale.
//
// A neighbour on the machine can slow a core for seconds on end, and no counter shows that. It never makes a
// kernel faster. So the estimate is a low quantile of all the kernel's samples, which are spread over the
// time that it has led.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

namespace ridgeline::study {

class BestTime {
public:
  // `spell_s` is longer than most slow spells.
  explicit BestTime(double spell_s = 10) : spell_s_(spell_s) {}

  void add(std::span<const double> samples_s);
  // Samples for which the caches have settled. They are few, and may be well below the others, so they count
  // on their own.
  void add_settled(std::span<const double> samples_s);
  // On resuming: an earlier estimate, which weighs as much as so many samples.
  void recall(double time_s, std::size_t samples);
  // A kernel that is faster takes over. It may begin in a slow spell, so for a while it is held to be no
  // slower than this one.
  void replace_kernel(double now_s);

  [[nodiscard]] const std::vector<double>& settled_samples_s() const { return settled_s_; }
  // Empty until there is a sample.
  [[nodiscard]] std::optional<double> time_s(double now_s) const;

  // Half its 95% interval, as a share of it. Empty until there are two samples.
  [[nodiscard]] std::optional<double> interval() const;

private:
  struct Bound {
    double time_s = 0;
    double until_s = 0;
  };

  [[nodiscard]] std::optional<double> own_s() const;

  double spell_s_;
  std::vector<double> samples_s_;
  std::vector<double> settled_s_;
  std::size_t recalled_ = 0; // The first so many samples stand for an earlier estimate.
  std::deque<Bound> bounds_;
};

} // namespace ridgeline::study
