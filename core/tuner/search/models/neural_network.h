// A small fully connected network with ReLU between its layers, trained by Adam. It gives a value for each
// action, and learns from lessons that each correct one of them.
#pragma once

#include "core/space/space.h"

#include <span>

namespace ridgeline::search {

struct Lesson {
  std::span<const double> input;
  std::size_t output = 0;
  double target = 0;
};

class Network {
public:
  // The width of the input, of each hidden layer, and of the output.
  Network(std::vector<int> sizes, Random& random);

  [[nodiscard]] std::vector<double> outputs(std::span<const double> input) const;
  // The mean Huber loss, and its gradient by each of the weights.
  [[nodiscard]] double loss(std::span<const Lesson> lessons, std::vector<double>& gradient) const;
  void train(std::span<const Lesson> lessons, double learning_rate);

  // Each layer's matrix, column by column, with its biases as the last column.
  std::vector<double> weights;

private:
  std::vector<int> sizes_;
  std::vector<double> momentum_;
  std::vector<double> variance_;
  int steps_ = 0;
};

} // namespace ridgeline::search
