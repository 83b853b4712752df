// One way to inline and fuse a program on one device: its nests, which of them are worth knobs, and the plan
// for their tilings.
#pragma once

#include "core/compiler/schedule/gpu/graph.h"
#include "core/compiler/schedule/gpu/plan.h"
#include "core/compiler/schedule/knob_binding.h"

#include <mutex>

namespace ridgeline::schedule::gpu {

// One for each nest.
using Tilings = std::vector<Tiling>;

class Variant {
public:
  Variant(Graph graph, const Target& target);

  [[nodiscard]] const NestSpace& nest(std::size_t position) const { return nests_[position]; }
  // The nests with knobs, the heaviest first. There is one at least.
  [[nodiscard]] const std::vector<std::size_t>& tuned() const { return tuned_; }
  [[nodiscard]] std::vector<TunedNest> knobs() const;

  // The most promising first, whose tilings are also those of the nests without knobs. They are found when
  // first asked for. Throws InputError if no tiling fits the device.
  [[nodiscard]] const std::vector<Tilings>& seed_configs() const;
  [[nodiscard]] double estimate_s(const Tilings& tilings) const;
  [[nodiscard]] GpuPlan plan(const Tilings& tilings) const;

private:
  Graph graph_;
  std::vector<NestSpace> nests_;
  std::vector<std::size_t> tuned_;
  mutable std::once_flag has_seed_configs_;
  mutable std::vector<Tilings> seed_configs_;
};

} // namespace ridgeline::schedule::gpu
