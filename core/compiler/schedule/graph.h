// A program in the form that the CPU's scheduler works on. Every address in a nest is linear in its axes:
// reads that divide or look up an index go through a copy made beforehand, as do padded reads outside a
// windowed nest. Elementwise stages are fused into the stage that feeds them, and axes that are contiguous
// everywhere are merged.
#pragma once

#include "core/compiler/ir/nest.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/groups.h"

#include <variant>

namespace ridgeline::schedule {

using ir::Buffer;
using ir::Copy;
using ir::Guard;
using ir::Nest;
using ir::Operand;
using tensor::Affine;
using tensor::Axis;

// The loop around the stages of a fusion group. Each turn is one block of the axes that they share.
struct GroupLoop {
  struct Digit {
    ir::Index variable;
    ir::Index count;
  };
  std::vector<Digit> digits; // Of a turn's number, outermost first.
  // The mean share of a full block's work that a turn does, which a causal mask lowers.
  double fill = 1;

  [[nodiscard]] ir::Index turns() const;
};

// One stage, or the stages of a fusion group.
template <typename Stage>
struct Stages {
  std::vector<Stage> stages;
  GroupLoop loop;

  [[nodiscard]] bool is_fused() const { return stages.size() > 1; }
};

struct Graph {
  Type type = Type::f32; // As Program::lane_type.
  std::vector<Buffer> buffers;
  using Steps = std::vector<std::variant<Copy, Stages<Nest>>>;
  Steps steps;
  Steps fallback; // Of the algorithm.
};

[[nodiscard]] Graph make_graph(const Algorithm& algorithm, const Fusion& fusion, const Target& target);

} // namespace ridgeline::schedule
