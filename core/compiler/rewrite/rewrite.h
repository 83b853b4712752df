// Rewrites of a program that give the same outputs by another algorithm. Each looks only at the form of a
// stage's indices, never at an operator's name, and gives nothing if no stage has the form that it needs. The
// arguments keep their places, so the result stands in for the original.
#pragma once

#include "core/compiler/tensor/program.h"
#include "core/space/trial/target.h"

#include <functional>
#include <optional>

namespace ridgeline::schedule {

// Sums a product of many tensors pair by pair in the cheapest order, and a separable window axis by axis.
[[nodiscard]] std::optional<tensor::Program> factored(const tensor::Program& program);

// Copies an operand so that several output axes become one long run of columns. For a convolution, that is
// im2col.
[[nodiscard]] std::optional<tensor::Program> im2col(const tensor::Program& program);

enum class Words : std::uint8_t {
  native,  // Four bytes or two bf16s.
  pairs,   // Two bytes as 16-bit numbers, which x86 multiplies exactly even without VNNI.
  crossed, // The same, with Winograd's inner product, which trades half of the multiplications for additions.
};
// Packs the two factors of a sum of 8-bit or bf16 products into words, for the dot-product instructions. Zero
// points move out of the sum.
[[nodiscard]] std::optional<tensor::Program> dot_product_packing(const tensor::Program& program, Words words);

// Turns a reduction over `j <= i`, such as a cumulative sum, into scans of short blocks and of their totals.
[[nodiscard]] std::optional<tensor::Program> scanned(const tensor::Program& program);

// Cuts a long row into chunks, so that reductions which need each other's results take one pass over it:
// online softmax, variance by Chan's form of Welford's update, and argmax.
[[nodiscard]] std::optional<tensor::Program> online(const tensor::Program& program);

// Computes a cheap elementwise stage inside the reductions that read it, as a prologue, so that its result
// never goes to memory.
[[nodiscard]] std::optional<tensor::Program> inlined(const tensor::Program& program);

// For a product with constant weights of 4 or 8 bits, which have a scale for each block: both keep the
// weights in words, in which a vector's lanes are different outputs. The first unpacks them to f32 in
// registers. The second rounds the other factor to 8 bits by block, for the dot-product instructions.
[[nodiscard]] std::optional<tensor::Program> unpacked(const tensor::Program& program);
[[nodiscard]] std::optional<tensor::Program> quantised(const tensor::Program& program);

// Copies a convolution's input so that each `block` of its channels is innermost, as in NCHWc.
[[nodiscard]] std::optional<tensor::Program> blocked(const tensor::Program& program, std::int64_t block);

// Sums a sparse product over a table of the columns that its pattern has.
[[nodiscard]] std::optional<tensor::Program> listed(const tensor::Program& program);

// Winograd's F(tile × tile, 3 × 3), for a tile of 2 or 4. Unless `accuracy` is fast, this and the next add
// guards.
[[nodiscard]] std::optional<tensor::Program> winograd(const tensor::Program& program, std::int64_t tile,
                                                      Accuracy accuracy);

// Strassen's product of matrices, in 7/8 of the multiplications for each level. It halves three axes at
// each, and leaves none shorter than `min_side`.
[[nodiscard]] std::optional<tensor::Program> strassen(const tensor::Program& program, int levels,
                                                      std::int64_t min_side, Accuracy accuracy);

// What follows is for the rewrites themselves.

// Gives the stages that replace one, or none to keep it. It may add tensors.
using StageRewrite =
    std::function<std::vector<tensor::Stage>(const tensor::Stage&, std::vector<tensor::Tensor>&)>;
[[nodiscard]] std::optional<tensor::Program> rewrite_stages(const tensor::Program& program,
                                                            const StageRewrite& rewrite);

// Named after the tensor that it helps to make: D1, D2…, or D and the suffix. Gives its position.
int add_temporary(std::vector<tensor::Tensor>& tensors, int serves, std::vector<std::int64_t> shape,
                  const std::string& suffix = "");
// Gives a stage a new temporary to write, with a dimension for each of `dimensions`, which are its axes. The
// axes that it does not use get an extent of 1, and it sums over the others. Gives the access that it writes.
tensor::Access write_temporary(tensor::Stage& stage, std::vector<tensor::Tensor>& tensors, int serves,
                               const std::vector<std::size_t>& dimensions);
// The same for the last of `tensors`, which gets its shape and its type.
tensor::Access write_into(tensor::Stage& stage, std::vector<tensor::Tensor>& tensors,
                          const std::vector<std::size_t>& dimensions);

// The reads that a stage multiplies, if it is a sum of products or the maximum of one read, and divides no
// index.
[[nodiscard]] std::vector<tensor::Access> factors_of(const tensor::Stage& stage);
// The position among its reads of the sparse factor, if the stage is Y[m,n] += X[m,k] * W[n,k] for a sparse
// W.
[[nodiscard]] std::optional<int> sparse_factor(const tensor::Stage& stage,
                                               const std::vector<tensor::Tensor>& tensors);
// Makes a stage's value their product.
void set_factors(tensor::Stage& stage, std::vector<tensor::Access> factors);

// Adds one that no index uses yet, and gives its position.
std::size_t add_axis(tensor::Stage& stage, tensor::Axis axis);

// Each axis of a stage with `count` axes, as an index of that stage.
[[nodiscard]] std::vector<tensor::Affine> plain_axes(std::size_t count);
// Puts an index of a stage with `count` axes in place of each axis.
[[nodiscard]] tensor::Access substituted(tensor::Access access, const std::vector<tensor::Affine>& axes,
                                         std::size_t count);
// Gives an expression of the stage `from` as one of `into`, which gets the reads that it lacks. `axes` has
// each of the first one's axes as an index of the second.
[[nodiscard]] tensor::Expr grafted(tensor::Expr expr, const tensor::Stage& from,
                                   const std::vector<tensor::Affine>& axes, tensor::Stage& into);
// Its type is left to assign_types.
[[nodiscard]] tensor::Expr node(tensor::Op op, std::vector<tensor::Expr> operands);
// The read of an access in a stage, which is added if it is new. The type is left to assign_types.
[[nodiscard]] tensor::Expr add_read(tensor::Stage& stage, const tensor::Access& access);
// For a comparison of sums of indices: an index that is at least 0 just where the comparison `holds`, or does
// not.
[[nodiscard]] std::optional<tensor::Affine> slack_of(const tensor::Expr& test, bool holds,
                                                     const tensor::Stage& stage,
                                                     const std::vector<tensor::Tensor>& tensors);
// Leaves out the stages whose temporaries nothing reads.
void drop_dead_stages(tensor::Program& program);

// Leaves each lookup one index, which is the offset in its tensor.
void flatten_lookups(tensor::Access& access, const std::vector<tensor::Tensor>& tensors, std::size_t axes);
// The axes that an index moves along.
[[nodiscard]] std::vector<std::size_t> axes_of(const tensor::Index& index);

} // namespace ridgeline::schedule
