// The tilings of one nest that a device can run. Knobs are canonicalised in order, each given those before
// it, which is the form that a Space needs.
#pragma once

#include "core/compiler/schedule/gpu/tiling.h"
#include "core/space/config.h"
#include "core/space/trial/target.h"

#include <span>

namespace ridgeline::schedule::gpu {

struct TilingKnob {
  const char* name;
  std::int64_t Tiling::* member;
  const char* help;
  std::vector<std::string> words; // The names of the values 0, 1, …, if it is a choice and not a size.
};

[[nodiscard]] const std::vector<TilingKnob>& tiling_knobs();

// For each of those, the position of its value.
using Setting = std::array<std::uint32_t, sizeof(Tiling) / sizeof(std::int64_t)>;

class NestSpace {
public:
  NestSpace(Nest nest, const std::vector<Buffer>& buffers, const Target& target,
            std::shared_ptr<const BlockGroup> group = nullptr);

  [[nodiscard]] const Nest& nest() const { return nest_; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const Gpu& gpu() const { return *target_.gpu; }

  // Ascending.
  [[nodiscard]] const std::vector<std::int64_t>& values(std::size_t tiling_knob) const {
    return values_[tiling_knob];
  }
  [[nodiscard]] std::uint32_t position(std::size_t tiling_knob, std::int64_t value) const;
  [[nodiscard]] Tiling tiling(const Setting& setting) const;
  [[nodiscard]] Knob knob(std::size_t tiling_knob) const;
  // The knob's own value if that is allowed, another if that one makes the same kernel, or nothing. It reads
  // no later knob.
  [[nodiscard]] std::optional<std::int64_t> canonicalise(Tiling tiling, std::size_t tiling_knob) const;
  // A valid tiling near this one, unless it meets a dead end.
  [[nodiscard]] std::optional<Tiling> repair(Tiling tiling) const;

private:
  using Member = std::int64_t Tiling::*;

  [[nodiscard]] bool suits_tensor_cores() const;
  [[nodiscard]] std::vector<std::int64_t> candidates(Member tiling_knob) const;
  [[nodiscard]] std::optional<std::vector<std::int64_t>> candidates_in_group(Member tiling_knob) const;
  // In a group: the knob that takes up the threads which those before it leave.
  [[nodiscard]] Member last_thread_knob(const Tiling& tiling) const;
  [[nodiscard]] std::optional<std::int64_t> forced(const Tiling& tiling, const Geometry& geometry,
                                                   Member tiling_knob) const;
  [[nodiscard]] bool is_sensible(const Tiling& tiling, const Geometry& geometry, Member tiling_knob) const;
  [[nodiscard]] bool fits(const Tiling& tiling, const Geometry& geometry) const;

  Nest nest_;
  Traits traits_;
  Target target_;
  std::vector<std::vector<std::int64_t>> values_;
  std::size_t last_choice_ = 0; // The last knob with more than one value.
};

} // namespace ridgeline::schedule::gpu
