// Deep Q-learning of one choice: a network, its slower target copy, a replay memory and an epsilon schedule.
#pragma once

#include "core/tuner/search/models/neural_network.h"
#include "core/tuner/search/options.h"

namespace ridgeline::search {

struct Transition {
  std::vector<double> state;
  std::size_t action = 0;
  double reward = 0;
  std::vector<double> next_state;
};

class QLearner {
public:
  // Takes the options of `q_options`.
  QLearner(std::size_t inputs, std::size_t actions, const Options& options, Random& random);

  // At random until learning starts, and after that with the chance epsilon.
  [[nodiscard]] std::size_t act(std::span<const double> state, Random& random) const;
  // Stores the transition, and trains if that is due.
  void remember(Transition transition, Random& random);

private:
  void train(Random& random);

  std::size_t actions_;
  std::size_t learning_starts_;
  std::size_t capacity_;
  std::size_t batch_size_;
  std::size_t train_every_;
  std::size_t target_every_;
  double discount_;
  double epsilon_start_;
  double epsilon_end_;
  std::size_t epsilon_steps_;
  double learning_rate_;
  Network online_;
  Network target_;
  std::vector<Transition> memory_; // A ring.
  std::size_t seen_ = 0;
};

[[nodiscard]] std::vector<OptionSpec> q_options();

} // namespace ridgeline::search
