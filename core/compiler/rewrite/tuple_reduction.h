// Finds tuple reductions: a *leader* along a row, and *followers* along the same row that need its result.
// The tuple of one part of the row can be merged with that of another, so the row needs only one pass.
#pragma once

#include "core/compiler/tensor/program.h"

#include <optional>

namespace ridgeline::schedule {

// A factor of a sum that is the same all along the row.
struct RowFactor {
  tensor::Op op = tensor::Op::multiply; // Or Op::divide.
  tensor::Expr value;
};

// Below, x is the leader's term and Lead is its result.
struct Follower {
  enum class Kind : std::uint8_t {
    exponential, // Σ exp(x - Lead) * others[0], if there is one, after a maximum.
    squares,     // Σ (x - Lead/n)², after a sum.
    position,    // The minimum or maximum of select(x == Lead, others[0], others[1]), after either of those.
  };

  Kind kind = Kind::exponential;
  std::size_t position = 0;
  // With the elementwise stages between it and the leader inlined. The rest of the members are in its terms.
  tensor::Stage stage;
  std::size_t along = 0; // The reduced axis.
  tensor::Access lead;
  tensor::Expr term;   // x
  tensor::Expr centre; // Lead/n
  std::vector<tensor::Expr> others;
  std::vector<RowFactor> row_factors;
};

struct TupleReduction {
  std::size_t leader = 0; // Its position.
  std::size_t along = 0;  // Its reduced axis.
  std::vector<Follower> followers;
  std::vector<bool> is_dependent; // For each tensor: whether it is the leader's result, or follows from that.
};

[[nodiscard]] std::optional<TupleReduction> find_tuple_reduction(const tensor::Program& program,
                                                                 std::size_t leader);

// The stage that writes a temporary, if it writes by plain indices and `read` stays inside it; else null.
[[nodiscard]] const tensor::Stage* plain_producer(const tensor::Program& program, const tensor::Access& read,
                                                  const tensor::Stage& reader);

} // namespace ridgeline::schedule
