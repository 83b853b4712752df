// The valid configs of a task on a device. Whether a knob's value is allowed depends only on the knobs before
// it. That makes the space a tree, which can be sampled, walked and sized without being listed.
#pragma once

#include "core/space/narrowing.h"

#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string_view>

namespace ridgeline {

using Random = std::mt19937_64;

struct SpaceSize {
  double count = 0;
  bool exact = false;
};

class Space {
public:
  // Judges config[knob], given that the knobs before it are settled; it must not read those after. It gives
  // that same position if the value is allowed, the position of the canonical value if another one makes the
  // same kernel, and nothing if the value breaks a constraint.
  using Rule = std::function<std::optional<std::uint32_t>(const Config& config, std::size_t knob)>;

  // With no rule, every combination is valid. `list` holds every valid config, where they are known.
  explicit Space(std::vector<Knob> knobs, Rule rule = {},
                 std::shared_ptr<const std::vector<Config>> list = nullptr);

  // The same knobs, with only those configs valid that the narrowing admits.
  [[nodiscard]] Space narrowed(const Narrowing& narrowing) const;

  [[nodiscard]] const std::vector<Knob>& knobs() const { return knobs_; }

  // Breaks no constraint, and is the canonical config of its kernel.
  [[nodiscard]] bool valid(const Config& config) const;
  // The valid positions of `knob`, ascending, given the knobs before it.
  [[nodiscard]] std::vector<std::uint32_t> allowed(Config config, std::size_t knob) const;
  // A valid config like this one: each knob in turn keeps its value, or else takes the canonical or the
  // nearest allowed one. Empty at a dead end.
  [[nodiscard]] std::optional<Config> repair(Config config) const;
  // Uniform over the list if there is one; else each knob in turn is uniform over its allowed values. Empty
  // if many tries met only dead ends.
  [[nodiscard]] std::optional<Config> sample(Random& random) const;
  // The distinct valid configs reached by changing one knob and repairing the rest.
  [[nodiscard]] std::vector<Config> neighbours(const Config& config) const;
  // The valid config that follows `after` when the last knob turns fastest, or the first. Empty at the end.
  [[nodiscard]] std::optional<Config> next(const std::optional<Config>& after) const;
  // As `next`, but it gives up in a vast run of dead ends, where `next` could take days.
  struct Step {
    std::optional<Config> config;
    bool gave_up = false;
  };
  [[nodiscard]] Step walk(const std::optional<Config>& after, std::int64_t max_steps = 4'000'000) const;
  // Whether a valid config turns up in some draws and a walk.
  [[nodiscard]] bool is_inhabited() const;
  // Exact for a small space; else an estimate that is the same every time.
  [[nodiscard]] SpaceSize size() const;
  // Moves the line between the two, for a space whose rule is cheap.
  void count_up_to(double configs) { max_counted_ = configs; }

  // Reads "mr=6,nr=64" into the canonical config. Knobs that it leaves out take their value in `defaults`, or
  // the nearest that fits. Throws InputError, naming the knob and what it may be.
  [[nodiscard]] Config parse(std::string_view text, Config defaults) const;

private:
  [[nodiscard]] std::optional<std::uint32_t> canonicalise(const Config& config, std::size_t knob) const;
  [[nodiscard]] std::optional<std::uint32_t> nearest(const Config& config, std::size_t knob) const;
  // One random walk down the tree. Gives the product of the choices on the way, or 0 at a dead end.
  double descend(Config& config, Random& random) const;

  std::vector<Knob> knobs_;
  Rule rule_;
  std::shared_ptr<const std::vector<Config>> list_;
  double max_counted_ = 50000;
};

// Numbers that describe a config's kernel, for a cost model to learn from. They mean the same for every task.
struct FeatureSet {
  std::string name;
  std::vector<std::string> columns;
  std::function<std::vector<float>(const Config&)> of;
};

// What is known of a space before anything is measured. Any member may be empty.
struct Prior {
  // Valid configs to try first, the most promising first.
  std::vector<Config> seed_configs;
  // A model's guess at a valid config's time. Only the ratios between guesses matter.
  std::function<double(const Config&)> estimate_s;
  // The estimate was learnt on another device, and may be far off on this one.
  bool foreign = false;
  std::vector<FeatureSet> features;
};

} // namespace ridgeline
