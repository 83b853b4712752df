// The operators that take one tensor and no window.
#include "core/task/operators/operators.h"

#include <fmt/core.h>

namespace ridgeline::operators {
namespace {

Expansion expand_map(Keys& keys) {
  Expansion result = plain_sizes(keys, {"n"});
  result.sizes = keys["fn"] + " " + result.sizes;
  result.source.text = fmt::format("Y[n] = {}(X[n])", keys["fn"]);
  return result;
}

Expansion expand_softmax(Keys& keys) {
  Expansion result = plain_sizes(keys, {"m", "n"});
  result.source.text = "Top[m] max= X[m,n]; Power[m,n] = exp(X[m,n] - Top[m]); Sum[m] += Power[m,n]; "
                       "Share[m] = 1 / Sum[m]; Y[m,n] = Power[m,n] * Share[m]";
  return result;
}

Expansion expand_transpose(Keys& keys) {
  Expansion result = plain_sizes(keys, {"m", "n"});
  result.source.text = fmt::format("Y[{0}n,m] = X[{0}m,n]", add_batch(result, keys));
  return result;
}

} // namespace

Operator map() {
  return {
      "map",
      "X[n] → Y[n], a function of each element",
      {size_key("n", "Elements", "1048576"),
       {.name = "fn", .help = "The function", .example = "erf", .choices = tensor::unary_function_names()}},
      expand_map};
}

Operator softmax() {
  return {"softmax",
          "X[m,n] → Y[m,n], along each row",
          {size_key("m", "Rows", "128"), size_key("n", "The length of a row", "1024")},
          expand_softmax};
}

Operator transpose() {
  return {"transpose",
          "X[m,n] → Y[n,m]",
          {size_key("m", "Rows of X", "1024"),
           size_key("n", "Columns of X", "1024"),
           {.name = "batch", .help = "Independent matrices; leads both tensors", .fallback = "1"}},
          expand_transpose};
}

} // namespace ridgeline::operators
