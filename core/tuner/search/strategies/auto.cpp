#include "core/tuner/search/strategies/auto.h"

#include "core/tuner/search/history.h"
#include "core/tuner/search/models/gaussian_process.h"
#include "core/tuner/search/untried.h"
#include "core/tuner/search/variation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::search {
namespace {

constexpr std::size_t opening_trials = 10;    // Before the model is used, with no starts.
constexpr std::size_t min_opening_trials = 4; // With starts.
constexpr int opening_draws = 32;             // An opening trial is the best of this many.
constexpr std::size_t trusting_trials = 24;
// These four set a proposal's cost.
constexpr std::size_t max_modelled = 128;
constexpr std::size_t max_pending = 32;
constexpr std::size_t kept_candidates = 96;
constexpr int new_candidates = 128;
// A config whose guess is this far under the best config's, twice its time, is measured only as a last
// resort.
constexpr double hopeless_gap = 0.7;

// How far the search trusts what it has seen.
struct Temper {
  double modelled_share = 0; // See History::sample.
  double sharpness = 0;      // Scores are modelled as speed to this power, or at 0 as its log.
  double boldness = 0;       // Multiplies the model's deviations.
  std::size_t polish_every = 0;
};

// A model of the device leads to the right region, and what is left is to find its top. Without one, the best
// region may be narrow and far from the first good one, so the search roams, though less in a space so large
// that roaming would never end. What was learnt on another device is followed for a while before that.
Temper temper_for(double space_size, const Prior& prior, std::size_t trials) {
  if (knows_device(prior)) {
    return {.modelled_share = 0.9, .sharpness = 0, .boldness = 1, .polish_every = 3};
  }
  if (prior.foreign && trials < trusting_trials) {
    return {.modelled_share = 0.7, .sharpness = 1, .boldness = 1, .polish_every = 5};
  }
  const double smallness = std::clamp((9 - std::log10(space_size + 1)) / 4, 0.0, 1.0);
  return {.modelled_share = 0.9 - 0.35 * smallness,
          .sharpness = 1.5 * smallness,
          .boldness = 1 + 1.3 * smallness,
          .polish_every = smallness > 0.5 ? 5U : 3U};
}

struct Candidate {
  Config config;
  Point point;
  double promise = 0;
};

// What a fit says of the configs measured so far.
struct Standings {
  std::vector<const Config*> ranked; // By smoothed score, so that one lucky time does not lead the search.
  double best_score = 0;
  double min_guess = 0;
};

class AutoSearch final : public Strategy {
public:
  AutoSearch(const Space& space, const Prior& prior, std::uint64_t seed)
      : space_(space), prior_(prior), untried_(space), features_(space, prior), model_(features_.leanings()),
        size_(space.size().count), random_(seed) {}

  std::vector<Config> propose(std::size_t count) override {
    std::vector<Config> configs;
    while (configs.size() < count) {
      std::optional<Config> config = choose();
      if (!config) {
        break;
      }
      untried_.remove(*config);
      pending_.push_back(*config);
      if (pending_.size() > max_pending) {
        pending_.erase(pending_.begin());
      }
      configs.push_back(std::move(*config));
    }
    return configs;
  }

  void observe(const Trial& trial) override {
    untried_.remove(trial.config);
    std::erase(pending_, trial.config);
    history_.add(trial);
  }

private:
  std::optional<Config> choose() {
    while (next_start_ < prior_.seed_configs.size()) {
      if (const Config& start = prior_.seed_configs[next_start_++]; untried_.contains(start)) {
        return start;
      }
    }
    const std::size_t opening = prior_.seed_configs.empty() ? opening_trials : min_opening_trials;
    if (untried_.removed() < opening || history_.ok() == 0) {
      return best_guess();
    }
    temper_ = temper_for(size_, prior_, untried_.removed());
    const Standings standings = fit();
    // The model alone would leave the best config's own neighbours half explored.
    const bool polish =
        untried_.removed() >= 2 * opening_trials && untried_.removed() % temper_.polish_every == 0;
    std::optional<Config> config = polish ? best_neighbour(standings) : std::nullopt;
    if (!config) {
      config = best_candidate(standings);
    }
    return config ? config : best_guess();
  }

  // Before there is a model of the results: the prior's best guess, or else a config of round numbers that is
  // unlike those before it.
  [[nodiscard]] double merit(const Point& point) const {
    if (knows_device(prior_)) {
      return point.guess;
    }
    double crowding = 1e-9;
    for (const Point& other : openings_) {
      crowding += std::exp(-2 * mean_distance(point, other));
    }
    return -std::log(crowding) - (openings_.size() < opening_trials ? 10 * point.oddness : 0);
  }

  std::optional<Config> best_guess() {
    std::optional<Candidate> best;
    for (int draw = 0; draw < opening_draws && (draw == 0 || best); ++draw) {
      const std::optional<Config> config = draw == 0 ? untried_.any(random_) : space_.sample(random_);
      if (config && untried_.contains(*config)) {
        Candidate drawn{*config, features_.of(*config)};
        drawn.promise = merit(drawn.point);
        if (!best || drawn.promise > best->promise) {
          best = std::move(drawn);
        }
      }
    }
    if (best && openings_.size() < max_pending) {
      openings_.push_back(best->point);
    }
    return best ? std::optional(best->config) : std::nullopt;
  }

  // Steps are cheap and much needed while results are few, and dear and little needed later.
  int learning_steps() {
    const std::size_t size = history_.size();
    const bool outgrown = size > learnt_size_ + learnt_size_ / 2;
    if (!outgrown && size < learnt_size_ + (size > 2 * max_modelled ? 3 : 1)) {
      return 0;
    }
    learnt_size_ = size;
    return outgrown ? 20 : size < 40 ? 4 : size < 70 ? 2 : 1;
  }

  Standings fit() {
    History::Sample sample = history_.sample(max_modelled, temper_.modelled_share);
    if (const double top = sample.scores.front(); temper_.sharpness > 0) {
      for (double& score : sample.scores) {
        score = std::expm1(temper_.sharpness * (score - top)) / temper_.sharpness;
      }
    }
    std::vector<Point> points;
    points.reserve(sample.configs.size() + pending_.size());
    std::vector<const Point*> pointers;
    pointers.reserve(points.capacity());
    for (const Config* config : sample.configs) {
      pointers.push_back(&points.emplace_back(features_.of(*config)));
    }
    for (const Config& config : pending_) {
      pointers.push_back(&points.emplace_back(features_.of(config)));
    }
    model_.fit(pointers, sample.scores, learning_steps());

    const std::vector<double> smoothed = model_.smoothed();
    std::vector<std::size_t> order(smoothed.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return smoothed[i]; });
    Standings standings{.best_score = smoothed[order.front()],
                        .min_guess =
                            knows_device(prior_) ? points[order.front()].guess - hopeless_gap : -HUGE_VAL};
    for (const std::size_t i : order) {
      standings.ranked.push_back(sample.configs[i]);
    }
    return standings;
  }

  // Drops what is tried or hopeless, and puts the most promising first.
  void rank(std::vector<Candidate>& candidates, const Standings& standings) const {
    std::erase_if(candidates, [&](const Candidate& candidate) {
      return candidate.point.guess < standings.min_guess || !untried_.contains(candidate.config);
    });
    std::vector<const Point*> points;
    points.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      points.push_back(&candidate.point);
    }
    const std::vector<Prediction> predictions = model_.predict(points);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      candidates[i].promise = expected_improvement(
          {predictions[i].mean, predictions[i].deviation * temper_.boldness}, standings.best_score);
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::promise);
  }

  std::optional<Config> best_neighbour(const Standings& standings) {
    if (centre_ != *standings.ranked.front()) {
      centre_ = *standings.ranked.front();
      neighbours_.clear();
      for (const Config& config : space_.neighbours(centre_)) {
        neighbours_.push_back({config, features_.of(config)});
      }
    }
    rank(neighbours_, standings);
    return neighbours_.empty() ? std::nullopt : std::optional(neighbours_.front().config);
  }

  // The pool lives on between proposals and breeds from its own best, so it climbs the model over time, far
  // beyond what one proposal could afford to try.
  std::optional<Config> best_candidate(const Standings& standings) {
    std::unordered_set<Config, ConfigHash> pooled;
    for (const Candidate& candidate : pool_) {
      pooled.insert(candidate.config);
    }
    // A small model predicts quickly, and short studies need each pick to count.
    const int rounds = history_.size() < max_modelled / 2 ? 2 : 1;
    for (int round = 0; round < rounds; ++round) {
      const std::size_t ranked = pool_.size();
      for (int attempt = 0; attempt < new_candidates; ++attempt) {
        std::optional<Config> config = breed(standings, ranked);
        if (config && untried_.contains(*config) && pooled.insert(*config).second) {
          pool_.push_back({*config, features_.of(*config)});
        }
      }
      rank(pool_, standings);
      pool_.resize(std::min(pool_.size(), kept_candidates));
    }
    return pool_.empty() ? std::nullopt : std::optional(pool_.front().config);
  }

  // `ranked` counts the pool's leading candidates that are in order of promise.
  std::optional<Config> breed(const Standings& standings, std::size_t ranked) {
    const auto parent = [&]() -> const Config& { return *standings.ranked[early(standings.ranked.size())]; };
    const std::uint64_t way = random_() % 16;
    if (way == 0) {
      return space_.sample(random_);
    }
    if (way < 3) {
      const Config& first = parent();
      return cross(space_, first, parent(), random_);
    }
    if (way < 9 && ranked > 0) {
      return mutate(space_, pool_[early(ranked)].config, way < 7 ? 1 : 2, random_);
    }
    return mutate(space_, parent(), 1 + static_cast<int>(way % 3), random_);
  }

  // A rank under `count`, as likely to fall in any one doubling as in another.
  std::size_t early(std::size_t count) {
    const double uniform = std::ldexp(static_cast<double>(random_() >> 11), -53);
    return std::min(count, static_cast<std::size_t>(std::pow(static_cast<double>(count + 1), uniform))) - 1;
  }

  const Space& space_;
  const Prior& prior_;
  Untried untried_;
  Features features_;
  GaussianProcess model_;
  double size_;
  Temper temper_;
  Random random_;
  History history_;
  std::vector<Config> pending_;
  std::vector<Point> openings_;
  std::size_t next_start_ = 0;
  std::size_t learnt_size_ = 0; // The history's size when the weights last moved.
  std::vector<Candidate> pool_;
  Config centre_;
  std::vector<Candidate> neighbours_; // Those of `centre_`.
};

} // namespace

std::unique_ptr<Strategy> make_auto(const Space& space, const Prior& prior, std::uint64_t seed) {
  return std::make_unique<AutoSearch>(space, prior, seed);
}

} // namespace ridgeline::search
