// What a reader saw of each of the file's own operators. The graph cannot show where its sizes and constants
// came from, because the reader has already computed them.
#pragma once

#include "core/network/graph/graph.h"

namespace ridgeline::graph {

struct Transcript {
  struct Tensor {
    Shape shape;
    Type type = Type::f32;
    bool is_constant = false;
    // Only of a constant that is small enough to be a list of sizes.
    std::optional<std::vector<long double>> numbers;
  };

  // A slice along one axis as the file asks for it, before its ends are clamped to the axis's size.
  struct Cut {
    std::int64_t size = 0;
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t step = 1;
  };

  struct Step {
    std::string name;
    std::string op;
    std::vector<std::string> inputs; // Keys of `tensors`. An input that is left out has an empty one.
    std::vector<std::string> outputs;
    std::vector<Cut> cuts;
    bool drops_all_ones = false; // A squeeze that names no axes.
  };

  std::map<std::string, Tensor> tensors;
  std::vector<Step> steps; // Each after those whose outputs it reads.
  std::vector<std::string> outputs;
};

} // namespace ridgeline::graph
