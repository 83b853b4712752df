// Boosted trees as a plain value. XGBoost grows them, and they are then copied out, because a search asks
// about one config at a time, which through XGBoost's matrices costs a hundred times the walk itself. It also
// lets a saved model be read and checked without XGBoost.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ridgeline::search {

struct Forest {
  struct Node {
    std::int32_t column = -1; // Negative in a leaf.
    float value = 0;          // A leaf's output, or the threshold.
    std::uint32_t below = 0;  // Children come after their parent, within its tree.
    std::uint32_t above = 0;
  };
  using Tree = std::vector<Node>;

  double base = 0;
  std::vector<Tree> trees;

  [[nodiscard]] double predict(std::span<const float> row) const {
    double sum = base;
    for (const Tree& tree : trees) {
      const Node* node = tree.data();
      while (node->column >= 0) {
        node = &tree[row[node->column] < node->value ? node->below : node->above];
      }
      sum += node->value;
    }
    return sum;
  }
};

} // namespace ridgeline::search
