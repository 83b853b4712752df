// An index expression, parsed and checked: tensors, and the stages that compute them. The reference and the
// scheduler both start from this, and share nothing else.
#pragma once

#include "core/compiler/tensor/expr.h"
#include "core/compiler/tensor/pattern.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ridgeline::tensor {

struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0; // Included.
};

enum class Role : std::uint8_t { input, temporary, output };

// What it means when a scalar temporary, which a rewrite has added, comes out true.
enum class Flag : std::uint8_t {
  none,
  falls_back,    // The rest of the stages give way to the plain formula.
  bad_index,     // The call fails.
  skips_nothing, // The columns that a causal mask hides are computed too.
};

// Dense and row-major. A scalar has an empty shape.
struct Tensor {
  std::string name;
  std::vector<std::int64_t> shape;
  Type type = Type::f32;
  Role role = Role::input;
  bool constant = false;                  // An input that does not change between calls.
  double padding = 0;                     // What a read outside it gives.
  std::shared_ptr<const Pattern> pattern; // For a sparse input. A term that lies outside it is left out.
  // Empty, or for each dimension what an Axis's `size` says. In a call, an argument is dense at those sizes.
  std::vector<int> sizes;
  bool is_iota = false; // Its element i is i, and it takes no memory. So an index's value is a read.

  bool is_decoded = false; // It only spells out a packed input, so its stage counts no flops.

  // Only rewrites set the rest. The last two are for a temporary that no stage writes.
  bool is_guard = false; // It serves a test of the inputs, and no output.
  Flag flag = Flag::none;
  int view_of = -1;          // The input whose bytes it stands for.
  std::vector<double> table; // Its elements.

  [[nodiscard]] std::int64_t elements() const;
  [[nodiscard]] std::int64_t bytes() const { return elements() * size_of(type); }
  [[nodiscard]] std::vector<std::int64_t> strides() const;
};

[[nodiscard]] Tensor iota(std::int64_t extent);

// offset + the sum of factors[a] * (the stage's axis a).
struct Affine {
  std::vector<std::int64_t> factors;
  std::int64_t offset = 0;

  [[nodiscard]] std::int64_t at(const std::vector<std::int64_t>& point) const;
  bool operator==(const Affine&) const = default;
};

// factor * (of / divisor), or factor * (of % divisor). `of` is never negative.
struct Quotient {
  Affine of;
  std::int64_t divisor = 1;
  bool remainder = false;
  std::int64_t factor = 1;

  bool operator==(const Quotient&) const = default;
};

// factor * (an element of a tensor of whole numbers), as a place along a dimension of `size`. A negative one
// counts from the end. One that is still outside the dimension becomes `size`.
struct Lookup {
  int tensor = 0;
  std::vector<Affine> indices; // Always inside that tensor.
  std::int64_t size = 0;
  std::int64_t factor = 1;

  bool operator==(const Lookup&) const = default;
};

struct Index {
  Affine affine;
  std::vector<Quotient> quotients; // Both are added to it.
  std::vector<Lookup> lookups;

  [[nodiscard]] bool is_affine() const { return quotients.empty() && lookups.empty(); }
  // Without the lookups.
  [[nodiscard]] std::int64_t at(const std::vector<std::int64_t>& point) const;
  [[nodiscard]] bool uses(std::size_t axis) const;
  bool operator==(const Index&) const = default;
};

// An element of a tensor. It may lie outside the tensor.
struct Access {
  int tensor = 0;
  std::vector<Index> indices;

  [[nodiscard]] bool is_affine() const;
  [[nodiscard]] bool uses(std::size_t axis) const;
  bool operator==(const Access&) const = default;
};

// Calls `visit` on every affine part of an access.
template <typename Visit>
void for_each_affine(Access& access, Visit visit) {
  for (Index& index : access.indices) {
    visit(index.affine);
    for (Quotient& quotient : index.quotients) {
      visit(quotient.of);
    }
    for (Lookup& lookup : index.lookups) {
      for (Affine& place : lookup.indices) {
        visit(place);
      }
    }
  }
}

// The read that a lookup makes.
[[nodiscard]] Access access_of(const Lookup& lookup);

struct Axis {
  std::string name;
  std::int64_t extent = 1;
  bool reduced = false;
  // If not -1, the position in Program::sizes of its extent in a call. `extent` is then the largest.
  int size = -1;

  [[nodiscard]] bool is_ranged() const { return size >= 0 && extent > 1; }
  [[nodiscard]] bool is_ranged_sum() const { return is_ranged() && reduced; }
};

// write = the reduction of `value` over the reduced axes. It writes each element of its tensor exactly once.
struct Stage {
  std::vector<Axis> axes; // Those of the left side first.
  Access write;
  Reduction reduction = Reduction::none;
  std::vector<Access> reads;
  Expr value;
  // For the reference: a kernel may round one factor of this sum of products to 8 bits, block by block.
  bool may_quantise = false;
  // For a rewrite to say which stages may share a loop: those with the same number, unless it is negative.
  int segment = 0;

  // How often `value` is evaluated.
  [[nodiscard]] double points() const;
  // The reads that `value` multiplies, if it is nothing but a product of reads; else empty.
  [[nodiscard]] std::vector<int> factors() const;
  [[nodiscard]] std::vector<Lookup> lookups() const;
  // Its reads, and then those that their lookups make.
  [[nodiscard]] std::vector<Access> all_reads() const;
};

// Works out the type of each node of the stage's value anew, from the tensors that it reads.
void assign_types(Stage& stage, const std::vector<Tensor>& tensors);

// A read, less its zero point.
struct Shifted {
  Access read;
  std::int64_t zero = 0;
};
// Both of them, if the stage is a sum of products of two.
[[nodiscard]] std::vector<Shifted> shifted_factors(const Stage& stage);

// Bounds on an index over all of a stage's points.
[[nodiscard]] Range range_of(const Affine& affine, const std::vector<Axis>& axes);
[[nodiscard]] Range range_of(const Index& index, const std::vector<Axis>& axes);

// Whether the access can fall outside its tensor.
[[nodiscard]] bool is_padded(const Access& access, const Tensor& tensor, const std::vector<Axis>& axes);
// The element offset that the affine parts of an access come to.
[[nodiscard]] Affine offset_of(const Access& access, const Tensor& tensor, std::size_t axes);
// The index that is just `axis`, in a stage of so many axes.
[[nodiscard]] Index plain_index(std::size_t axis, std::size_t axes);

// A size that is given with each call. A kernel finds these through one more argument, after its outputs,
// which points to an int64_t for each.
struct Size {
  std::string name;
  std::int64_t low = 1;
  std::int64_t high = 1; // Included.
};

struct Program {
  std::vector<Tensor> tensors;
  std::vector<Stage> stages;
  std::vector<Size> sizes;

  // The positions in `tensors` of a kernel's arguments: the inputs in order of first use, then the outputs.
  [[nodiscard]] std::vector<int> arguments() const;
  // f64 if any arithmetic is in 64 bits, and else f32. A vector has as many lanes as it holds of these.
  [[nodiscard]] Type lane_type() const;
  // The plain formula's work. Each operation or function counts one, so a multiply-add counts two. The zeros
  // outside a pattern count nothing.
  [[nodiscard]] double flops() const;
  // The least that a call reads and writes.
  [[nodiscard]] double min_bytes() const;
};

} // namespace ridgeline::tensor
