// A program in the form that the scheduler works on. Every address in a nest is linear in its axes and inside
// its buffer: reads that are padded, or that divide an index, go through a copy made beforehand. Elementwise
// stages are fused into the stage that feeds them, and axes that are contiguous everywhere are merged.
#pragma once

#include "core/tensor/program.h"

#include <variant>

namespace ridgeline::schedule {

using tensor::Affine;
using tensor::Axis;

struct Buffer {
  std::int64_t elements = 0;
  int argument = -1;     // Its position among the kernel's arguments; -1 for working memory.
  bool constant = false; // Known when the kernel is created.
};

// The operand is zero unless 0 <= index < size. Its buffer holds those zeros, so using a guard is optional.
struct Guard {
  Affine index;
  std::int64_t size = 0;
};

struct Operand {
  int buffer = 0;
  Affine offset; // In elements.
  std::vector<Guard> guards;

  [[nodiscard]] std::int64_t stride(int axis) const { return offset.factors[axis]; }
};

// Fills `buffer`, dense over `axes`, from an access that may fall outside its tensor.
struct Copy {
  int buffer = 0;
  std::vector<Axis> axes; // At least one.
  tensor::Access source;  // Its `tensor` is a buffer.
  std::vector<std::int64_t> source_shape;
};

// In a nest's `finish`, the read that stands for the result so far.
inline constexpr int result_read = -1;

struct Nest {
  std::string name;
  // Those of extent 1 are placeholders, added so that there are two output axes and one reduced axis at
  // least.
  std::vector<Axis> axes;
  Operand write;
  tensor::Reduction reduction = tensor::Reduction::none;
  std::vector<Operand> reads;
  std::size_t value_reads =
      0; // The first so many reads are those of `value`; the rest are those of `finish`.
  tensor::Expr value;
  std::vector<tensor::Expr> finish; // Applied in turn to each element once it is reduced.

  [[nodiscard]] double points() const;
};

struct Graph {
  tensor::Type type = tensor::Type::f32;
  std::vector<Buffer> buffers;
  std::vector<std::variant<Copy, Nest>> steps;
};

[[nodiscard]] Graph make_graph(const tensor::Program& program);

// Rewrites a nest as one that reduces `pieces` equal stretches of `axis` into the new buffer `partials`,
// which has `pieces` times the output's elements, and one that combines those.
[[nodiscard]] std::pair<Nest, Nest> split_reduction(const Nest& nest, int axis, std::int64_t pieces,
                                                    int partials, std::int64_t output_elements);

} // namespace ridgeline::schedule
