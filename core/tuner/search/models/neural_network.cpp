#include "core/tuner/search/models/neural_network.h"

#include "core/tuner/search/moves.h"

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace ridgeline::search {
namespace {

using Matrix = Eigen::MatrixXd;

// The input and each layer's output, with a column for each lesson.
std::vector<Matrix> forward(const std::vector<int>& sizes, const double* weights, Matrix input) {
  std::vector<Matrix> values{std::move(input)};
  for (std::size_t layer = 1; layer < sizes.size(); ++layer) {
    const Eigen::Map<const Matrix> matrix(weights, sizes[layer], sizes[layer - 1] + 1);
    Matrix output = matrix.leftCols(sizes[layer - 1]).lazyProduct(values.back());
    output.colwise() += matrix.col(sizes[layer - 1]);
    if (layer + 1 < sizes.size()) {
      output = output.cwiseMax(0.0);
    }
    values.push_back(std::move(output));
    weights += matrix.size();
  }
  return values;
}

} // namespace

Network::Network(std::vector<int> sizes, Random& random) : sizes_(std::move(sizes)) {
  for (std::size_t layer = 1; layer < sizes_.size(); ++layer) {
    // He's range, and a tenth of it in the last layer so that no action starts far ahead.
    const double range = std::sqrt(6.0 / sizes_[layer - 1]) * (layer + 1 < sizes_.size() ? 1 : 0.1);
    for (int i = 0; i < sizes_[layer] * sizes_[layer - 1]; ++i) {
      weights.push_back(range * (2 * uniform(random) - 1));
    }
    weights.resize(weights.size() + sizes_[layer]);
  }
  momentum_.resize(weights.size());
  variance_.resize(weights.size());
}

std::vector<double> Network::outputs(std::span<const double> input) const {
  const Matrix output =
      forward(sizes_, weights.data(), Eigen::Map<const Matrix>(input.data(), sizes_.front(), 1)).back();
  return {output.data(), output.data() + output.size()};
}

double Network::loss(std::span<const Lesson> lessons, std::vector<double>& gradient) const {
  const auto count = std::ssize(lessons);
  Matrix input(sizes_.front(), count);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    std::ranges::copy(lessons[i].input, input.col(i).data());
  }
  const std::vector<Matrix> values = forward(sizes_, weights.data(), std::move(input));

  double sum = 0;
  Matrix slope = Matrix::Zero(sizes_.back(), count);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const auto output = static_cast<std::ptrdiff_t>(lessons[i].output);
    const double error = values.back()(output, i) - lessons[i].target;
    const double clipped = std::clamp(error, -1.0, 1.0);
    sum += clipped * (error - clipped / 2);
    slope(output, i) = clipped / static_cast<double>(count);
  }
  gradient.resize(weights.size());
  std::size_t offset = weights.size();
  for (std::size_t layer = sizes_.size() - 1; layer > 0; --layer) {
    const int rows = sizes_[layer];
    const int inputs = sizes_[layer - 1];
    offset -= static_cast<std::size_t>(rows) * (inputs + 1);
    Eigen::Map<Matrix> slopes(&gradient[offset], rows, inputs + 1);
    slopes.leftCols(inputs) = slope.lazyProduct(values[layer - 1].transpose());
    slopes.col(inputs) = slope.rowwise().sum();
    const Matrix before =
        Eigen::Map<const Matrix>(&weights[offset], rows, inputs).transpose().lazyProduct(slope);
    slope = (values[layer - 1].array() > 0).select(before, 0.0);
  }
  return sum / static_cast<double>(count);
}

void Network::train(std::span<const Lesson> lessons, double learning_rate) {
  constexpr double momentum_decay = 0.9;
  constexpr double variance_decay = 0.999;
  std::vector<double> gradient;
  static_cast<void>(loss(lessons, gradient));
  ++steps_;
  const double step = learning_rate * std::sqrt(1 - std::pow(variance_decay, steps_)) /
                      (1 - std::pow(momentum_decay, steps_));
  for (std::size_t i = 0; i < weights.size(); ++i) {
    momentum_[i] += (1 - momentum_decay) * (gradient[i] - momentum_[i]);
    variance_[i] += (1 - variance_decay) * (gradient[i] * gradient[i] - variance_[i]);
    weights[i] -= step * momentum_[i] / (std::sqrt(variance_[i]) + 1e-8);
  }
}

} // namespace ridgeline::search
