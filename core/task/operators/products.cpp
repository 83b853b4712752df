// The operators that are products of tensors.
#include "core/task/operators/fused_steps.h"
#include "core/task/operators/low_bit.h"
#include "core/task/operators/operators.h"

namespace ridgeline::operators {
namespace {

Expansion expand_matmul(Keys& keys) {
  Expansion result = plain_sizes(keys, {"m", "n", "k"});
  const std::string b = add_batch(result, keys);
  write_product(result.source, keys, {"C", b + "m,n", {"A[" + b + "m,k]", "B[" + b + "k,n]"}});
  return result;
}

Expansion expand_dense(Keys& keys) {
  Expansion result = plain_sizes(keys, {"m", "n", "k"});
  const std::string decoding = decode_weights(result.source, keys);
  write_product(result.source, keys, {"Y", "m,n", {"X[m,k]", decoding.empty() ? "W[n,k]" : "Weight[n,k]"}});
  result.source.text.insert(0, decoding);
  result.sizes += decoding.empty() ? "" : " " + keys.at("wtype");
  return result;
}

Expansion expand_outer(Keys& keys) {
  Expansion result = plain_sizes(keys, {"m", "n"});
  write_product(result.source, keys,
                {.output = "C", .written = "m,n", .factors = {"A[m]", "B[n]"}, .is_summed = false});
  return result;
}

Expansion expand_mttkrp(Keys& keys) {
  Expansion result = plain_sizes(keys, {"m", "n", "k", "l"});
  write_product(result.source, keys, {"D", "m,n", {"A[m,k,l]", "B[k,n]", "C[l,n]"}});
  return result;
}

} // namespace

Operator matmul() {
  return {"matmul", "A[m,k], B[k,n] → C[m,n]",
          with_quantisation(
              {size_key("m", "Rows of A and C", "512"),
               size_key("n", "Columns of B and C", "512"),
               size_key("k", "The length of each sum", "512"),
               {.name = "batch", .help = "Independent products; leads all three tensors", .fallback = "1"}}),
          expand_matmul};
}

Operator dense() {
  return {"dense", "X[m,k], W[n,k] → Y[m,n]",
          with_low_bit_weights(with_quantisation({size_key("m", "Rows of X and Y", "128"),
                                                  size_key("n", "Output features", "768"),
                                                  size_key("k", "Input features", "768")})),
          expand_dense};
}

Operator outer() {
  return {"outer", "A[m], B[n] → C[m,n]",
          with_fused_steps({size_key("m", "Rows of C", "1024"), size_key("n", "Columns of C", "1024")}),
          expand_outer};
}

Operator mttkrp() {
  return {"mttkrp", "A[m,k,l], B[k,n], C[l,n] → D[m,n]",
          with_fused_steps({size_key("m", "Rows of A and D", "256"),
                            size_key("n", "The rank: columns of B, C and D", "256"),
                            size_key("k", "Rows of B", "16"), size_key("l", "Rows of C", "32")}),
          expand_mttkrp};
}

} // namespace ridgeline::operators
