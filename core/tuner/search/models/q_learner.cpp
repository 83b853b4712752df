#include "core/tuner/search/models/q_learner.h"

#include "core/tuner/search/moves.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::search {
namespace {

std::vector<int> layer_sizes(std::size_t inputs, std::vector<int> hidden, std::size_t actions) {
  hidden.insert(hidden.begin(), static_cast<int>(inputs));
  hidden.push_back(static_cast<int>(actions));
  return hidden;
}

} // namespace

QLearner::QLearner(std::size_t inputs, std::size_t actions, const Options& options, Random& random)
    : actions_(actions), learning_starts_(options.count("learning-starts")),
      capacity_(options.count("replay-capacity")), batch_size_(options.count("batch-size")),
      train_every_(options.count("train-every")), target_every_(options.count("target-every")),
      discount_(options.real("discount")), epsilon_start_(options.real("epsilon-start")),
      epsilon_end_(options.real("epsilon-end")), epsilon_steps_(options.count("epsilon-steps")),
      learning_rate_(options.real("learning-rate")),
      online_(layer_sizes(inputs, options.sizes("hidden"), actions), random), target_(online_) {}

std::size_t QLearner::act(std::span<const double> state, Random& random) const {
  if (seen_ >= learning_starts_) {
    const double progress =
        static_cast<double>(seen_ - learning_starts_) / static_cast<double>(epsilon_steps_);
    if (uniform(random) >= std::lerp(epsilon_start_, epsilon_end_, std::min(progress, 1.0))) {
      const std::vector<double> values = online_.outputs(state);
      return std::ranges::max_element(values) - values.begin();
    }
  }
  return random() % actions_;
}

void QLearner::remember(Transition transition, Random& random) {
  memory_.resize(std::min(seen_ + 1, capacity_));
  memory_[seen_++ % capacity_] = std::move(transition);
  if (seen_ >= learning_starts_ && seen_ % train_every_ == 0) {
    train(random);
  }
  if (seen_ % target_every_ == 0) {
    target_.weights = online_.weights;
  }
}

void QLearner::train(Random& random) {
  std::vector<Lesson> lessons(batch_size_);
  for (Lesson& lesson : lessons) {
    const Transition& past = memory_[random() % memory_.size()];
    lesson = {past.state, past.action,
              past.reward + discount_ * std::ranges::max(target_.outputs(past.next_state))};
  }
  online_.train(lessons, learning_rate_);
}

std::vector<OptionSpec> q_options() {
  using enum OptionSpec::Kind;
  return {
      {"learning-starts", integer, "16", "Results that a network hears before it trains or chooses", 0, 1e6},
      {"replay-capacity", integer, "512", "Results that it remembers", 1, 1e6},
      {"batch-size", integer, "16", "Results in a training step", 1, 1024},
      {"train-every", integer, "1", "Results between training steps", 1, 1e6},
      {"target-every", integer, "20", "Results between updates of the target network", 1, 1e6},
      {"discount", real, "0.5", "The weight of later rewards", 0, 1},
      {"epsilon-start", real, "1", "The chance of a random choice when learning starts", 0, 1},
      {"epsilon-end", real, "0.3", "That chance in the end", 0, 1},
      {"epsilon-steps", integer, "100", "Results over which it moves from the one to the other", 1, 1e6},
      {"hidden", sizes, "32,16", "The widths of the hidden layers", 1, 512},
      {"learning-rate", real, "0.003", "Adam's step", 0, 1}};
}

} // namespace ridgeline::search
