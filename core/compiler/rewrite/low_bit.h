// Finds a product whose weights have 4 or 8 bits and a scale for each block, by the form of its stages:
//
//   Weight[n,32*g+j] = (LEVEL - ZERO) * SCALE; Y[m,n] += X[m,k] * Weight[n,k]
//
// LEVEL is anything `& 15`, or a byte. ZERO and SCALE stay the same within a block. How the input's bytes are
// laid out does not matter, since the levels are packed anew when the kernel is created.
#pragma once

#include "core/compiler/rewrite/rewrite.h"

namespace ridgeline::schedule {

class LowBitProduct {
public:
  // Rewrites each such product, and drops the stages of its weights.
  using Rewrite = std::function<void(LowBitProduct&)>;
  [[nodiscard]] static std::optional<tensor::Program> rewrite_all(const tensor::Program& program,
                                                                  const Rewrite& rewrite);

  // The product that takes the original's place, with no reads or value yet. A point of it is a step: a
  // stretch of `step_length` terms within one block.
  tensor::Stage product;
  std::vector<tensor::Stage> stages; // Those that must run before it.
  std::vector<tensor::Tensor>* tensors = nullptr;
  std::int64_t bits = 4;
  std::int64_t step_length = 32;
  std::size_t block_axis = 0;
  std::size_t step_axis = 0; // Within a block.

  [[nodiscard]] std::int64_t per_word() const { return 32 / bits; }
  // Where a word holds its `i`th level. The low halves of its bytes come first, so that one mask gives four
  // adjacent levels.
  [[nodiscard]] static std::int64_t first_bit(std::int64_t i) { return 8 * (i % 4) + 4 * (i / 4); }

  // The other factor, so many terms into the step.
  [[nodiscard]] tensor::Access activation(std::int64_t term) const;
  // These add reads to `product`. A word holds unsigned levels, and `zero` is whole.
  [[nodiscard]] tensor::Expr word(std::int64_t number);
  [[nodiscard]] tensor::Expr zero();
  [[nodiscard]] tensor::Expr scale();
  [[nodiscard]] bool has_f16_scale() const { return scale_.type == Type::f16; }

private:
  bool match_formula(const tensor::Stage& weights);
  bool match_axes(const tensor::Stage& original, int weights_read);
  void add_words();

  tensor::Stage weights_;
  tensor::Expr level_;
  tensor::Expr zero_;
  tensor::Expr scale_;
  std::int64_t bias_ = 0;            // Makes a level unsigned.
  std::size_t dimension_ = 0;        // Of the weights, that is summed over.
  std::vector<std::size_t> inner_;   // The weights' axes within a block, the fastest first.
  std::vector<tensor::Affine> axes_; // The weights' axes as indices of `product`, at a block's start.
  tensor::Access activation_;
  std::vector<std::int64_t> activation_steps_; // For each of its indices, from one term to the next.
  tensor::Access words_;
};

// The operand's type is left to assign_types.
[[nodiscard]] tensor::Expr cast_node(tensor::Expr operand, Type type);
[[nodiscard]] tensor::Expr i32(std::int64_t bits);

} // namespace ridgeline::schedule
