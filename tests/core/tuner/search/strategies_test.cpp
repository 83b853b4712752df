#include "core/base/error.h"
#include "core/tuner/search/history.h"
#include "core/tuner/search/strategies.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace ridgeline::search {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

// Gives a config's time, or nothing for one that fails.
using Clock = std::function<std::optional<double>(const Config&)>;

Knob counting_knob(const std::string& name, std::int64_t values) {
  Knob knob{.name = name};
  for (std::int64_t value = 1; value <= values; ++value) {
    knob.values.emplace_back(value);
  }
  return knob;
}

Space::Rule last_knob_must(std::size_t last, bool (*hold)(const Config&)) {
  return [=](const Config& config, std::size_t knob) {
    return knob < last || hold(config) ? std::optional(config[knob]) : std::nullopt;
  };
}

// 8^12 combinations, in which the first two knobs share a limit.
Space large_space() {
  std::vector<Knob> knobs(12);
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    knobs[i] = counting_knob("k" + std::to_string(i), 8);
  }
  return Space(knobs, [](const Config& config, std::size_t knob) {
    return knob != 1 || (config[0] + 1) * (config[1] + 1) <= 24 ? std::optional(config[knob]) : std::nullopt;
  });
}

// 1 at its lowest, where the first two knobs are at their limit and every other knob i has the position i
// % 8.
double bowl(const Config& config) {
  double time = std::sqrt(24.0 / ((config[0] + 1) * (config[1] + 1)));
  for (std::size_t i = 2; i < config.size(); ++i) {
    time *= 1 + 0.08 / static_cast<double>(i - 1) * std::abs(static_cast<double>(i % 8) - config[i]);
  }
  return time;
}

// Keeps three configs in flight, and reports the newest first.
std::vector<Config> drive(Strategy& strategy, std::size_t budget, const Clock& clock) {
  std::vector<Config> seen;
  while (seen.size() < budget) {
    const std::vector<Config> batch = strategy.propose(std::min<std::size_t>(3, budget - seen.size()));
    if (batch.empty()) {
      break;
    }
    seen.insert(seen.end(), batch.begin(), batch.end());
    for (auto config = batch.rbegin(); config != batch.rend(); ++config) {
      const std::optional<double> time_s = clock(*config);
      strategy.observe({.config = *config,
                        .status = time_s ? Status::ok : Status::run_error,
                        .time_s = time_s.value_or(0)});
    }
  }
  return seen;
}

std::size_t distinct(const std::vector<Config>& configs) {
  return std::set(configs.begin(), configs.end()).size();
}

class EveryStrategy : public ::testing::TestWithParam<std::string> {
protected:
  std::vector<Config> run(const Space& space, std::size_t budget, const Clock& clock,
                          std::uint64_t seed = 1) {
    return drive(*find_strategy(GetParam()).make(space, prior, seed), budget, clock);
  }

  Prior prior;
};

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  for (const StrategyEntry& entry : strategies()) {
    names.push_back(entry.name);
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Search, EveryStrategy, ::testing::ValuesIn(strategy_names()), [](const auto& test) {
  std::string name = test.param;
  std::erase(name, '-');
  return name;
});

TEST_P(EveryStrategy, ProposesEachValidConfigExactlyOnce) {
  const Space space({counting_knob("a", 3), counting_knob("b", 3)},
                    last_knob_must(1, [](const Config& c) { return c[0] + c[1] <= 2; }));
  EXPECT_THAT(run(space, 100, [](const Config& c) { return 1.0 + c[0]; }),
              UnorderedElementsAre(Config{0, 0}, Config{0, 1}, Config{0, 2}, Config{1, 0}, Config{1, 1},
                                   Config{2, 0}));
}

TEST_P(EveryStrategy, UsesUpASpaceWhateverTheResults) {
  const Space space(
      {counting_knob("a", 25), {"b", {false, true}}, {"c", {std::string("x")}}, {"d", {-0.5, 0.0, 2.5}}});
  for (const Clock& clock :
       std::vector<Clock>{[](const Config&) { return 1e-3; }, [](const Config&) { return std::nullopt; },
                          [](const Config& c) { return c[0] == 7 ? std::optional(1.0) : std::nullopt; },
                          [](const Config& c) { return std::pow(10.0, c[0]); }}) {
    const std::vector<Config> seen = run(space, 1000, clock);
    EXPECT_EQ(seen.size(), 150);
    EXPECT_EQ(distinct(seen), 150);
  }
}

TEST_P(EveryStrategy, FindsConfigsThatHaveNoValidNeighbour) {
  const Space space({counting_knob("a", 30), counting_knob("b", 30)},
                    last_knob_must(1, [](const Config& c) { return c[0] == c[1]; }));
  EXPECT_EQ(distinct(run(space, 100, [](const Config& c) { return 1.0 + c[0]; })), 30);
}

TEST_P(EveryStrategy, CopesWithSpacesOfOneConfigAndOfNone) {
  const Clock clock = [](const Config&) { return 1.0; };
  EXPECT_THAT(run(Space({}), 5, clock), ElementsAre(Config{}));
  EXPECT_THAT(run(Space({counting_knob("a", 1)}), 5, clock), ElementsAre(Config{0}));
  EXPECT_THAT(
      run(Space({counting_knob("a", 3)}, last_knob_must(0, [](const Config&) { return false; })), 5, clock),
      ElementsAre());
}

TEST_P(EveryStrategy, IsValidAndRepeatableInALargeSpace) {
  const Space space = large_space();
  const std::vector<Config> seen = run(space, 200, bowl);
  EXPECT_EQ(distinct(seen), 200);
  EXPECT_TRUE(std::ranges::all_of(seen, [&](const Config& config) { return space.valid(config); }));
  EXPECT_EQ(run(space, 200, bowl), seen);
}

TEST_P(EveryStrategy, RepeatsNothingThatWasReplayedToIt) {
  const Space space = large_space();
  prior.seed_configs = {Config(12, 1), Config(12, 2)};
  std::vector<Config> seen = run(space, 80, bowl);
  const auto resumed = find_strategy(GetParam()).make(space, prior, 1);
  for (const Config& config : seen) {
    resumed->observe({.config = config, .time_s = bowl(config)});
  }
  for (const Config& config : drive(*resumed, 40, bowl)) {
    seen.push_back(config);
  }
  EXPECT_EQ(distinct(seen), 120);
}

TEST_P(EveryStrategy, SpendsTinyBudgets) {
  for (const std::size_t budget : {1, 2, 10}) {
    EXPECT_EQ(distinct(run(large_space(), budget, bowl)), budget);
  }
}

TEST_P(EveryStrategy, WorksInATrillionConfigsOfWhichOneInAHundredIsValid) {
  const std::vector<Knob> knobs(12, counting_knob("k", 10));
  // Only the last knob shows whether a config is valid. Under the second rule, the first 10^11 in order are
  // not.
  for (const Space::Rule& rule :
       {last_knob_must(11, [](const Config& c) { return (ConfigHash()(c) >> 8) % 100 == 0; }),
        last_knob_must(11, [](const Config& c) { return c[0] == 9 && c[11] == c[5]; })}) {
    const Space space(knobs, rule);
    const std::vector<Config> seen = run(space, 60, bowl);
    EXPECT_EQ(distinct(seen), 60);
    EXPECT_TRUE(std::ranges::all_of(seen, [&](const Config& config) { return space.valid(config); }));
  }
}

TEST_P(EveryStrategy, GoesOnProposingWhileNothingComesBack) {
  const Space space = large_space();
  const auto strategy = find_strategy(GetParam()).make(space, prior, 1);
  std::vector<Config> seen = strategy->propose(40);
  std::ranges::copy(drive(*strategy, 40, bowl), std::back_inserter(seen));
  for (int batch = 0; batch < 4; ++batch) {
    std::ranges::copy(strategy->propose(20), std::back_inserter(seen));
  }
  EXPECT_EQ(distinct(seen), 160);
}

TEST_P(EveryStrategy, StaysInANarrowedSpaceAfterHearingOfConfigsOutsideIt) {
  const Space whole = large_space();
  const Narrowing narrowing{{0, {7}}, {5, {0, 1}}};
  const Space space = whole.narrowed(narrowing);
  const auto strategy = find_strategy(GetParam()).make(space, prior, 1);
  for (const Config& config : run(whole, 50, bowl)) {
    strategy->observe({.config = config, .time_s = bowl(config)});
  }
  const std::vector<Config> seen = drive(*strategy, 60, bowl);
  EXPECT_EQ(distinct(seen), 60);
  EXPECT_TRUE(
      std::ranges::all_of(seen, [&](const Config& c) { return whole.valid(c) && admits(narrowing, c); }));
}

TEST_P(EveryStrategy, EachOptionChangesTheSearchAndItsDefaultIsAllowed) {
  const Space space = large_space();
  const auto first_knob = [](const Config& c) { return std::vector{static_cast<float>(c[0])}; };
  prior.features = {{"loops", {"first"}, first_knob}};
  const StrategyEntry& entry = find_strategy(GetParam());
  const auto search = [&](const OptionValues& given) {
    return drive(*entry.make(space, prior, 1, given), 120,
                 [](const Config& c) { return std::round(20 * bowl(c)); });
  };
  const std::vector<Config> usual = search({});
  OptionValues defaults;
  for (const OptionSpec& option : entry.options) {
    defaults[option.name] = option.fallback;
    const std::string other = option.choices.empty() ? fmt::format("{}", option.minimum) : option.choices[1];
    EXPECT_NE(search({{option.name, other == option.fallback ? "3" : other}}), usual) << option.name;
  }
  EXPECT_EQ(search(defaults), usual);
}

double best_of(const std::vector<Config>& configs) {
  return bowl(std::ranges::min(configs, {}, bowl));
}

TEST(LearningStrategies, BeatRandomAndLearnToAvoidFailures) {
  const Space space = large_space();
  const Prior none;
  const auto fails = [](const Config& c) { return c[7] < 4; };
  const Clock clock = [&](const Config& c) { return fails(c) ? std::nullopt : std::optional(bowl(c)); };
  const auto measure = [&](const char* name) {
    double best = 0;
    std::int64_t failures = 0;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      std::vector<Config> seen = drive(*find_strategy(name).make(space, none, seed), 150, clock);
      failures += std::ssize(seen) - std::ranges::count(seen, false, fails);
      std::erase_if(seen, fails);
      best += best_of(seen) / 4;
    }
    return std::pair(best, failures);
  };
  const auto [random_best, random_failures] = measure("random");
  for (const char* name : {"ga", "anneal", "xgb", "ga-dqn"}) {
    const auto [best, failures] = measure(name);
    EXPECT_LT(best - 1, (random_best - 1) * 2 / 3) << name;
    EXPECT_LT(failures, random_failures / 2) << name;
  }
}

TEST(Auto, ClimbsThroughNoiseFarFasterThanRandom) {
  const Space space = large_space();
  const Prior none;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const Clock noisy = [&](const Config& c) {
      return bowl(c) * std::normal_distribution(1.0, 0.02)(random);
    };
    EXPECT_LT(best_of(drive(*find_strategy("auto").make(space, none, seed), 150, noisy)), 1.08);
    EXPECT_GT(best_of(drive(*find_strategy("random").make(space, none, seed), 150, noisy)), 1.12);
  }
}

TEST(Auto, BeginsWithTheStartsAndShunsWhatTheEstimateCallsHopeless) {
  const Space space = large_space();
  const Prior prior{.seed_configs = {Config(12, 3), Config(12, 2), Config(12, 1)},
                    .estimate_s = [](const Config& c) { return c[11] == 7 ? 10.0 : 1.0; }};
  const std::vector<Config> seen = drive(*find_strategy("auto").make(space, prior, 1), 150, bowl);
  EXPECT_EQ(std::vector(seen.begin(), seen.begin() + 3), prior.seed_configs);
  EXPECT_TRUE(std::ranges::none_of(seen, [](const Config& c) { return c[11] == 7; }));
}

TEST(Auto, OutgrowsAMisleadingEstimate) {
  const Space space = large_space();
  const Prior prior{.seed_configs = {Config(12, 1)},
                    .estimate_s = [](const Config& c) { return std::pow(bowl(c), -0.25); }};
  EXPECT_LT(best_of(drive(*find_strategy("auto").make(space, prior, 1), 200, bowl)), 1.05);
}

TEST(History, SamplesTheBestAndTheLatestWithinItsBound) {
  History history;
  for (std::uint32_t i = 0; i < 1000; ++i) {
    history.add({.config = {i}, .status = i == 999 ? Status::run_error : Status::ok, .time_s = 1.0 + i});
  }
  const History::Sample sample = history.sample(64);
  ASSERT_EQ(sample.configs.size(), 64);
  EXPECT_EQ(*sample.configs.front(), Config{0});
  EXPECT_EQ(*sample.configs.back(), Config{999});
  EXPECT_TRUE(std::isfinite(sample.scores.back()));
}

TEST(Strategies, AnUnknownNameListsTheKnownOnes) {
  EXPECT_THAT([] { (void)find_strategy("gird"); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("did you mean 'grid'? Known: auto")));
}

} // namespace
} // namespace ridgeline::search
