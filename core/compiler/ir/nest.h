// What the IR's tiles compute, and the buffers that they compute it from. Every address in a nest is linear
// in its axes.
#pragma once

#include "core/compiler/ir/index.h"

namespace ridgeline::ir {

using tensor::Affine;
using tensor::Axis;

enum class Memory : std::uint8_t {
  argument,
  table,     // Its elements are part of the code.
  iota,      // Its element i is i, and it takes no memory.
  kept,      // From the kernel's creation on.
  temporary, // Other steps, and other kernels, may use the same bytes while it holds nothing.
  scratch,   // The same, and each thread has its own.
  shared,    // Of a GPU, where each block has its own.
};

struct Buffer {
  std::string name;
  Memory memory = Memory::temporary;
  Type type = Type::f32; // As stored. Loads and stores convert a narrow type.
  std::int64_t elements = 0;
  bool constant = false; // Known when the kernel is created.
  int argument = -1;     // Its position among the kernel's arguments. On a GPU, scratch buffers follow those.
  std::vector<double> table;
  bool is_guard = false; // These two are the tensor's.
  tensor::Flag flag = tensor::Flag::none;
  std::int64_t offset = 0; // In bytes, into its memory; see lower/allocate.h.

  [[nodiscard]] double bytes() const {
    return memory == Memory::iota ? 0 : static_cast<double>(elements) * size_of(type);
  }
};

// The operand is padding unless 0 <= base + index < size. In a windowed nest it must not be read there.
// Elsewhere its buffer holds the padding, so using a guard is optional.
struct Guard {
  Affine index;
  std::int64_t size = 0;
  Index base; // What the loops around the nest add.
};

// A buffer as seen from one of its elements.
struct View {
  int buffer = 0;
  Index offset;               // In elements, as are the strides.
  std::vector<Index> strides; // For each axis of a nest.
  bool padded = false;        // Its columns fill whole vectors, so they need no mask.
};

struct Operand {
  View view; // From the nest's origin.
  // The same at the largest sizes, in the first turn of the loops around the nest. Schedules are chosen by
  // it.
  Affine offset;
  std::vector<Guard> guards;
  double padding = 0;

  [[nodiscard]] std::int64_t stride(int axis) const { return offset.factors[axis]; }
};

// Fills `buffer`, dense over `axes`, from an access that may fall outside its tensor.
struct Copy {
  int buffer = 0;
  std::vector<Axis> axes;      // At least one.
  std::vector<Extent> extents; // For each axis, in a call. The buffer's layout is that of the largest.
  tensor::Access source;       // Its tensors are buffers.
  // Of the source, and then of each lookup's tensor.
  std::vector<std::vector<Index>> shapes;
  double padding = 0;
  // If set, the source is a matrix, and gives zeros outside it.
  std::shared_ptr<const tensor::Pattern> pattern;
};

// A sum over one axis, of which only the stretches that a pattern lists are not zero. The pattern's rows are
// two axes of the nest: the row of blocks, which no tile spans, and the row within a block.
struct Sparsity {
  int read = 0; // The sparse factor.
  int blocks_axis = 0;
  std::shared_ptr<const tensor::Pattern> pattern;
};

// Adjacent elements of a buffer.
struct Stretch {
  int buffer = 0;
  Index offset;
  std::int64_t elements = 0;
};

struct Nest {
  std::string name;
  // Those of extent 1 are placeholders, added so that there are two output axes and one reduced axis at
  // least.
  std::vector<Axis> axes;
  std::vector<Extent> extents; // For each axis, whose own `extent` is the largest case.
  Operand write;
  tensor::Reduction reduction = tensor::Reduction::none;
  std::vector<Operand> reads;
  // The first so many reads are those of `value`; the rest are those of `epilogue`.
  std::size_t value_reads = 0;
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
  // In a fusion group: what later stages and turns will touch, which this one may prefetch.
  std::vector<Stretch> upcoming;

  [[nodiscard]] double points() const;
  // Whether a read touches the same elements in every call, and in every turn of the loops around the nest.
  [[nodiscard]] bool is_fixed(int read) const;
  // Its value, as the parts that a tile takes into its sums one after another: several where it is a sum of
  // products.
  [[nodiscard]] std::vector<const tensor::Expr*> addends() const;
  // For each element of the output.
  [[nodiscard]] std::int64_t terms() const;
  // In a windowed nest, the reduced axis whose terms read what other values of `axis` read, or -1.
  [[nodiscard]] int sliding_tap(int axis) const;
  // The reduced axes in the order that a tile loops over them, outermost first. `dot` is a Tile's.
  [[nodiscard]] std::vector<int> reduction_loops(int k_axis, bool dot) const;
};

} // namespace ridgeline::ir
