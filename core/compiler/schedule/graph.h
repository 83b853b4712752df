// A program in the form that the scheduler works on. Every address in a nest is linear in its axes: reads
// that divide or look up an index go through a copy made beforehand, as do padded reads outside a windowed
// nest. Elementwise stages are fused into the stage that feeds them, and axes that are contiguous everywhere
// are merged.
#pragma once

#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/rewrite/fuse.h"
#include "core/space/trial/target.h"

#include <optional>
#include <variant>

namespace ridgeline::schedule {

using tensor::Affine;
using tensor::Axis;

struct Buffer {
  std::int64_t elements = 0;
  int argument = -1;         // Its position among the kernel's arguments; -1 for working memory.
  bool constant = false;     // Known when the kernel is created.
  Type type = Type::f32;     // As stored. Loads and stores convert a narrow type.
  std::vector<double> table; // Its elements, if they are part of the code.
  bool is_iota = false;      // These three are the tensor's.
  bool is_guard = false;
  tensor::Flag flag = tensor::Flag::none;
};

// The operand is padding unless 0 <= index < size. In a windowed nest it must not be read there. Elsewhere
// its buffer holds the padding, so using a guard is optional.
struct Guard {
  Affine index;
  std::int64_t size = 0;
};

struct Operand {
  int buffer = 0;
  Affine offset; // In elements.
  std::vector<Guard> guards;
  double padding = 0;

  [[nodiscard]] std::int64_t stride(int axis) const { return offset.factors[axis]; }
};

// Fills `buffer`, dense over `axes`, from an access that may fall outside its tensor.
struct Copy {
  int buffer = 0;
  std::vector<Axis> axes; // At least one.
  tensor::Access source;  // Its tensors are buffers, and a lookup has one index: the offset.
  std::vector<std::int64_t> source_shape;
  double padding = 0;
  std::shared_ptr<const tensor::Pattern>
      pattern; // If set, the source is a matrix, and gives zeros outside it.
};

// A sum over one axis, of which only the stretches that a pattern lists are not zero. The pattern's rows are
// two axes of the nest: the row of blocks, which no tile spans, and the row within a block.
struct Sparsity {
  int read = 0; // The sparse factor.
  int blocks_axis = 0;
  std::shared_ptr<const tensor::Pattern> pattern;
};

struct Nest {
  std::string name;
  // Those of extent 1 are placeholders, added so that there are two output axes and one reduced axis at
  // least.
  std::vector<Axis> axes;
  Operand write;
  tensor::Reduction reduction = tensor::Reduction::none;
  std::vector<Operand> reads;
  std::size_t value_reads =
      0; // The first so many reads are those of `value`; the rest are those of `epilogue`.
  tensor::Expr value;
  std::vector<tensor::Expr> epilogue; // Applied in turn to each element once it is reduced.
  Type type = Type::f32;              // Of `value`, and so of the sums.
  // A short reduction over a sliding or padded read, where a copy would cost as much as the work. A tile
  // unrolls all of its terms, shares the loads that overlap, and masks those that reach into the padding.
  bool windowed = false;
  std::optional<Sparsity> sparsity;
  // Whether the output is too large to stay in L3. A trial's few calls do not show what a smaller one gains
  // there: the 16 MiB of an outer product were streamed, and then took twice as long in use.
  bool may_stream = false;

  [[nodiscard]] double points() const;
  // For each element of the output.
  [[nodiscard]] std::int64_t terms() const;
  // In a windowed nest, the reduced axis whose terms read what other values of `axis` read, or -1.
  [[nodiscard]] int sliding_tap(int axis) const;
};

struct Graph {
  Type type = Type::f32; // As Program::lane_type.
  std::vector<Buffer> buffers;
  using Steps = std::vector<std::variant<Copy, Nest>>;
  Steps steps;
  Steps fallback; // Of the algorithm.
};

[[nodiscard]] Graph make_graph(const Algorithm& algorithm, const Target& target);

// Rewrites a nest as one that reduces `pieces` equal stretches of `axis` into the new buffer `partials`,
// which has `pieces` times the output's elements, and one that combines those.
[[nodiscard]] std::pair<Nest, Nest> split_reduction(const Nest& nest, int axis, std::int64_t pieces,
                                                    int partials, std::int64_t output_elements);

} // namespace ridgeline::schedule
