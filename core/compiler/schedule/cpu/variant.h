// One algorithm, fused in one way, on one target: its nests, which of them are worth knobs, and the plan for
// their settings.
#pragma once

#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/cpu/nest_space.h"
#include "core/compiler/schedule/cpu/plan.h"

#include <deque>
#include <mutex>

namespace ridgeline::schedule {

// One for each nest.
using Settings = std::vector<Setting>;

class Variant {
public:
  Variant(const Algorithm& algorithm, const Fusion& fusion, const Target& target);

  [[nodiscard]] const NestSpace& nest(std::size_t position) const { return nests_[position]; }
  // The nests with knobs, the heaviest first. There is one at least.
  [[nodiscard]] const std::vector<std::size_t>& tuned() const { return tuned_; }
  // What every knob that is not a knob keeps.
  [[nodiscard]] const Settings& usual() const { return usual_; }

  // The most promising first.
  [[nodiscard]] std::vector<Settings> seed_configs() const;
  // One good seed, which takes far less time to find.
  [[nodiscard]] Settings quick_seed() const;
  [[nodiscard]] double estimate_cycles(const Settings& settings) const;
  [[nodiscard]] CpuPlan plan(const Settings& settings) const;

private:
  [[nodiscard]] double cycles_of(std::size_t nest, Setting setting) const;

  Graph graph_;
  Target target_;
  std::deque<NestSpace> nests_;
  std::vector<double> repeats_; // For each nest, how often one thread runs it in a call.
  std::vector<std::size_t> tuned_;
  Settings usual_;
  double untuned_cycles_ = 0; // Of the copies and the other nests.
  mutable std::once_flag has_fallback_;
  mutable std::deque<NestSpace> fallback_nests_;
  mutable Settings fallback_settings_;
};

} // namespace ridgeline::schedule
