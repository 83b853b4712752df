// The knobs of one nest, and how their values become a Tiling. Each knob is applied in turn and reports its
// effect as a number. Two values with the same effect make the same kernel, which is how canonical configs
// are found without a separate set of rules that could disagree with the generator.
#pragma once

#include "core/compiler/schedule/cpu/tiling.h"
#include "core/space/config.h"
#include "core/space/trial/target.h"

#include <array>
#include <optional>

namespace ridgeline::schedule {

// In the order that they are applied.
enum class TilingKnob : std::uint8_t {
  columns,
  rows,
  vector,
  lanes,
  nv,
  mr,
  split_k,
  split_b,
  split_m,
  split_n,
  kc,
  nc,
  mc,
  blocks,
  tiles,
  pack_n,
  pack_m,
  unroll,
  prefetch,
  ahead,
  prefetch_out,
  partials,
  stream,
};
inline constexpr std::size_t tiling_knob_count = static_cast<std::size_t>(TilingKnob::stream) + 1;

// For each knob, the position of its value.
using Setting = std::array<std::uint32_t, tiling_knob_count>;

class NestSpace {
public:
  NestSpace(Nest nest, const std::vector<Buffer>& buffers, Type type, Target target);
  // Tilings point into it.
  NestSpace(const NestSpace&) = delete;
  NestSpace& operator=(const NestSpace&) = delete;

  [[nodiscard]] const Nest& nest() const { return nest_; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] std::int64_t element_bytes() const { return element_bytes_; }
  // Whether it is stored in under 32 bits, and converted as it is loaded.
  [[nodiscard]] bool is_narrow(int read) const { return narrow_[read]; }

  // What a knob's positions stand for: numbers as they are, axes by position, and choices from 0.
  [[nodiscard]] const std::vector<std::int64_t>& values(TilingKnob tiling_knob) const {
    return values_[static_cast<std::size_t>(tiling_knob)];
  }
  [[nodiscard]] Knob knob(TilingKnob tiling_knob) const;

  // As Space::Rule.
  [[nodiscard]] std::optional<std::uint32_t> canonicalise(const Setting& setting,
                                                          TilingKnob tiling_knob) const;
  // Moves each knob in turn to its canonical or nearest allowed value. Some value is always allowed.
  Tiling repair(Setting& setting) const;

private:
  struct Draft {
    Tiling tiling;
    std::int64_t columns = 0;
  };

  void list_values(const std::vector<int>& outputs);
  [[nodiscard]] std::optional<std::int64_t> apply(Draft& draft, TilingKnob tiling_knob,
                                                  std::int64_t value) const;
  [[nodiscard]] std::optional<std::int64_t> apply_tile(Draft& draft, TilingKnob tiling_knob,
                                                       std::int64_t value) const;
  [[nodiscard]] std::optional<std::int64_t> apply_blocks(Tiling& tiling, TilingKnob tiling_knob,
                                                         std::int64_t value) const;
  [[nodiscard]] std::optional<std::int64_t> apply_memory(Tiling& tiling, TilingKnob tiling_knob,
                                                         std::int64_t value) const;
  [[nodiscard]] std::optional<std::uint32_t> canonical(const Draft& draft, TilingKnob tiling_knob,
                                                       std::uint32_t position) const;

  Nest nest_;
  Target target_;
  std::int64_t element_bytes_;
  std::vector<bool> narrow_;
  bool writes_narrow_ = false;
  std::vector<Roles> roles_; // For each pair of columns and rows.
  int longest_axis_ = -1;    // Among the reduced ones.
  int dense_axis_ = -1;      // The reduced axis that lanes may run along, if any.
  std::int64_t last_tap_extent_ = 0;
  std::array<std::vector<std::int64_t>, tiling_knob_count> values_;
};

} // namespace ridgeline::schedule
