#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/library/store/sqlite/sqlite.h"
#include "core/tuner/study/study.h"

#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <set>
#include <thread>

namespace ridgeline::study {
namespace {

using measure::Limit;
using store::Request;
using store::State;
using testing::HasSubstr;
using testing::ThrowsMessage;

// What a FakeDevice does, and what was asked of it.
struct Script {
  // Both take the count of configs measured before this one.
  std::function<double(std::size_t)> time_s = [](std::size_t n) {
    return 1.0 + 0.001 * static_cast<double>(n);
  };
  std::function<Status(std::size_t)> status = [](std::size_t) { return Status::ok; };
  // A config's fresh time, or nothing if it fails in a race.
  std::function<std::optional<double>(std::size_t)> race_s = [](std::size_t n) {
    return 2.0 + static_cast<double>(n);
  };

  std::optional<std::size_t> crasher; // It ends any race that it is in.
  std::function<void()> in_race = [] {};
  std::size_t workers = 1;

  std::size_t submitted = 0;
  std::vector<Config> measured;
  std::vector<std::size_t> field_sizes;
  std::vector<std::int64_t> adopted;
  std::vector<std::optional<double>> deadlines_s;
  int baselines = 0;
};

class FakeDevice final : public measure::Device {
public:
  explicit FakeDevice(Script& script) : script_(script) {}

  std::optional<std::string> start(std::optional<double>, const Limit&) override { return "By a script."; }
  Baseline baseline(const Limit&) override { return {.peak_gflops = 100.0 * ++script_.baselines}; }
  void adopt(const Trial& best, const Limit&) override { script_.adopted.push_back(best.number); }
  std::size_t capacity() const override { return 4 - queue_.size(); }
  std::size_t workers() const override { return script_.workers; }
  void submit(const Config& config) override {
    ++script_.submitted;
    queue_.push_back(config);
  }
  double race_cost_s(std::size_t, double) const override { return 0; }

  std::optional<measure::Outcome> collect(const Limit& limit) override {
    script_.deadlines_s.push_back(limit.deadline_s);
    if (queue_.empty() || limit.stop.stop_requested() || (limit.deadline_s && now_s() > *limit.deadline_s)) {
      queue_.clear();
      return std::nullopt;
    }
    const std::size_t n = script_.measured.size();
    script_.measured.push_back(queue_.front());
    queue_.pop_front();
    Trial trial{.config = script_.measured.back(), .status = script_.status(n), .time_s = script_.time_s(n)};
    trial.log = trial.status == Status::ok ? "" : "the linker is missing\nmore detail";
    return measure::Outcome{trial, trial.status == Status::ok ? artefact(n) : nullptr};
  }

  measure::Race race(const std::vector<Config>& configs, double, const std::stop_token&) override {
    script_.field_sizes.push_back(configs.size());
    script_.in_race();
    measure::Race race;
    for (const Config& config : configs) {
      if (position(config) == script_.crasher) {
        return {};
      }
      if (const auto time_s = script_.race_s(position(config))) {
        race.results.push_back({config, *time_s, 0.5});
      }
    }
    std::ranges::sort(race.results, {}, &Result::time_s);
    if (!race.results.empty()) {
      race.artefact = artefact(position(race.results.front().config));
      race.calibration.settled_samples_s = {race.results.front().time_s};
    }
    return race;
  }

private:
  std::size_t position(const Config& config) const {
    return std::ranges::find(script_.measured, config) - script_.measured.begin();
  }
  static std::shared_ptr<const Artefact> artefact(std::size_t n) {
    return std::make_shared<Artefact>(Artefact{.isa = "sse2", .object = "trial " + std::to_string(n + 1)});
  }

  Script& script_;
  std::deque<Config> queue_;
};

class StudyTest : public testing::Test {
protected:
  store::Study run(store::Budget budget) {
    plan.budget = budget;
    return tune(library, plan, hooks);
  }
  std::size_t distinct() const { return std::set(script.measured.begin(), script.measured.end()).size(); }
  std::string stored_artefact() { return library.artefact(1).value().object; }
  void after_trial(std::int64_t number, std::function<void()> action) {
    hooks.trial = [=](const store::Study&, const Trial& trial) {
      if (trial.number == number) {
        action();
      }
    };
  }

  TemporaryFolder folder;
  store::Library library{folder.path() / "library.db"};
  Script script;
  StudyPlan plan{.task = parse_task_text("matmul m=96 n=96 k=96"), .threads = 1, .seed = 1};
  Hooks hooks{.open_device = [this](auto&&...) { return std::make_unique<FakeDevice>(script); }};
};

TEST_F(StudyTest, SpendsATrialBudgetExactlyAndStoresEachTrialAsItEnds) {
  script.status = [](std::size_t n) { return n % 2 == 0 ? Status::ok : Status::wrong_answer; };
  hooks.trial = [&](const store::Study& study, const Trial& trial) {
    EXPECT_EQ(store::Library(library.path()).trials(study.id).back().number, trial.number);
  };
  const store::Study study = run({.trials = 13});
  EXPECT_EQ(study.state, State::done);
  EXPECT_EQ(study.ok, 7);
  EXPECT_EQ(script.measured.size(), 13);
  EXPECT_EQ(distinct(), 13);
  EXPECT_EQ(library.study(study.id).trials, 13);
  EXPECT_EQ(library.study(study.id).check, "By a script.");
}

TEST_F(StudyTest, IdleWorkersTakeSpareConfigsOnlyAtTheEndOfALongSearchThatLearns) {
  const auto spares = [&](const char* strategy, std::size_t workers, std::int64_t trials) {
    script = {.workers = workers};
    plan.strategy = strategy;
    EXPECT_EQ(run({.trials = trials}).trials, trials);
    return static_cast<std::int64_t>(script.submitted) - trials;
  };
  EXPECT_EQ(spares("auto", 3, 13), 2);
  EXPECT_EQ(spares("auto", 1, 13), 0);
  EXPECT_EQ(spares("auto", 3, 5), 0);
  EXPECT_EQ(spares("random", 3, 13), 0);
  EXPECT_EQ(spares("grid", 3, 13), 0);
}

TEST_F(StudyTest, ReportsTheWinnerOfTheRaceWithItsFreshTime) {
  script.time_s = [](std::size_t n) { return n < 3 ? 1.0 + 0.02 * static_cast<double>(n) : 1.5; };
  script.race_s = [](std::size_t n) { return n == 2 ? 1.25 : 1.75; };
  run({.trials = 10});
  const store::Best best = library.study(1).best.value();
  EXPECT_THAT(script.field_sizes, testing::ElementsAre(3));
  EXPECT_EQ(best.trial, 3);
  EXPECT_DOUBLE_EQ(best.time_s, 1.25);
  EXPECT_TRUE(best.raced);
  EXPECT_EQ(stored_artefact(), "trial 3");
}

TEST_F(StudyTest, AConfigThatFailsInTheRaceGivesWayToASlowerOne) {
  script.time_s = [](std::size_t n) { return 1.0 + static_cast<double>(n); };
  script.race_s = [](std::size_t n) { return n == 0 ? std::nullopt : std::optional(3.0); };
  EXPECT_EQ(run({.trials = 5}).best.value().trial, 2);
  EXPECT_EQ(stored_artefact(), "trial 2");
}

TEST_F(StudyTest, ACrashInTheRaceCostsOnlyTheConfigThatCrashed) {
  script.crasher = 2;
  EXPECT_EQ(run({.trials = 5}).best.value().trial, 1);
}

TEST_F(StudyTest, FollowsANarrowingThatIsSetAndClearedWhileItRuns) {
  plan.strategy = "random";
  Narrowing pin;
  hooks.trial = [&](const store::Study& study, const Trial& trial) {
    const std::size_t knob = std::ranges::find(study.knobs, "unroll", &Knob::name) - study.knobs.begin();
    pin = {{knob, {0}}};
    if (trial.number == 10 || trial.number == 40) {
      store::Library(library.path()).set_narrowing(1, trial.number == 10 ? pin : Narrowing());
    }
  };
  run({.trials = 70});
  const auto pinned = [&](const Config& config) { return admits(pin, config); };
  EXPECT_EQ(distinct(), 70);
  // Three configs were in flight at each change.
  EXPECT_TRUE(std::all_of(script.measured.begin() + 13, script.measured.begin() + 43, pinned));
  EXPECT_FALSE(std::all_of(script.measured.begin() + 43, script.measured.end(), pinned));
}

TEST_F(StudyTest, EndsAndSaysSoWhenANarrowingLeavesNothing) {
  after_trial(2, [&] {
    Narrowing pins;
    for (std::size_t knob = 0; knob < script.measured[0].size(); ++knob) {
      pins[knob] = {script.measured[0][knob]};
    }
    library.set_narrowing(1, pins);
  });
  const store::Study study = run({.trials = 100});
  EXPECT_EQ(study.trials, 5);
  EXPECT_THAT(study.message, HasSubstr("no untried config is left with"));
  EXPECT_TRUE(study.best.value().raced);
}

TEST_F(StudyTest, MeasuresAQueuedConfigNextAndDropsOneThatItHas) {
  Random random(5);
  const Config wish = problem_of(plan).space.sample(random).value();
  after_trial(2, [&] {
    for (const Config& config : {script.measured[0], wish, wish}) {
      library.enqueue(1, config);
    }
  });
  run({.trials = 12});
  EXPECT_EQ(script.measured.at(5), wish);
  EXPECT_EQ(distinct(), 12);
  EXPECT_TRUE(library.steering(1).queue.empty());
}

TEST_F(StudyTest, SpendsBudgetThatIsAddedWhileItRunsOrRaces) {
  after_trial(5, [&] {
    library.add_budget(1, {.trials = 2});
    library.add_budget(1, {.trials = 1});
    EXPECT_THAT([&] { library.add_budget(1, {.time_s = 1}); },
                ThrowsMessage<InputError>(HasSubstr("no limit on time")));
  });
  script.in_race = [&] {
    if (script.measured.size() == 8) {
      library.add_budget(1, {.trials = 4});
    }
  };
  EXPECT_EQ(run({.trials = 5}).trials, 12);
  EXPECT_EQ(library.study(1).budget.trials, 12);
}

TEST_F(StudyTest, HasNoBestIfEveryConfigFailsInTheRace) {
  script.race_s = [](std::size_t) { return std::nullopt; };
  EXPECT_EQ(run({.trials = 3}).state, State::failed);
  EXPECT_FALSE(library.study(1).best);
  EXPECT_FALSE(library.artefact(1));
}

TEST_F(StudyTest, StopsEarlyAfterSoManyTrialsWithNoGain) {
  script.time_s = [](std::size_t n) { return n == 4 ? 0.5 : 1.0; };
  const store::Study study = run({.early_stop = 7});
  EXPECT_EQ(study.trials, 12);
  EXPECT_EQ(study.message, "no new best in 7 trials");
}

TEST_F(StudyTest, ATinyTimeBudgetStillGivesOneResult) {
  const store::Study study = run({.time_s = 1e-9});
  EXPECT_EQ(study.state, State::done);
  EXPECT_EQ(study.trials, 1);
  EXPECT_TRUE(study.best);
}

TEST_F(StudyTest, KeepsTimeBackForTheRace) {
  const double before_s = now_s();
  double started_s = 0;
  hooks.started = [&](const store::Study&) { started_s = now_s(); };
  run({.trials = 2, .time_s = 100});
  EXPECT_FALSE(script.deadlines_s.at(0));
  EXPECT_GE(script.deadlines_s.at(1).value(), before_s + 94);
  EXPECT_LE(script.deadlines_s.at(1).value(), started_s + 94);
}

TEST_F(StudyTest, GivesUpWhenTwentyTrialsFailAlike) {
  script.status = [](std::size_t) { return Status::build_error; };
  const store::Study study = run({.trials = 100});
  EXPECT_EQ(study.state, State::failed);
  EXPECT_EQ(study.message, "all 20 trials ended in build_error: the linker is missing");
}

TEST_F(StudyTest, GoesOnWhileTrialsFailInDifferentWays) {
  script.status = [](std::size_t n) {
    return n == 25 ? Status::ok : n == 3 ? Status::run_error : Status::invalid;
  };
  EXPECT_EQ(run({.trials = 30}).best.value().trial, 26);
}

TEST_F(StudyTest, ADeviceThatBreaksEndsTheStudyAsFailedWithItsTrialsKept) {
  script.status = [](std::size_t n) { return n < 3 ? Status::ok : throw WorkError("no worker starts"); };
  run({.trials = 10});
  EXPECT_EQ(library.study(1).state, State::failed);
  EXPECT_EQ(library.study(1).message, "no worker starts");
  EXPECT_EQ(library.study(1).trials, 3);
}

TEST_F(StudyTest, AStopTokenEndsItWithNoRace) {
  std::stop_source source;
  hooks.stop = source.get_token();
  after_trial(3, [&] { source.request_stop(); });
  const store::Study study = run({.trials = 100});
  EXPECT_EQ(study.state, State::stopped);
  EXPECT_EQ(study.trials, 3);
  EXPECT_FALSE(study.best.value().raced);
  EXPECT_EQ(stored_artefact(), "trial 1");
}

TEST_F(StudyTest, PausesAndStopsThroughTheLibrary) {
  std::jthread window;
  after_trial(2, [&] {
    library.set_request(1, Request::pause);
    window = std::jthread([path = library.path()](const std::stop_token& stop) {
      store::Library other(path);
      while (!stop.stop_requested() && other.study(1).state != State::paused) {
        std::this_thread::yield();
      }
      other.set_request(1, Request::stop);
    });
  });
  const store::Study study = run({.trials = 100});
  EXPECT_EQ(study.state, State::stopped);
  EXPECT_EQ(study.trials, 5); // The three in flight at the pause were finished, not dropped.
  EXPECT_TRUE(study.best.value().raced);
}

TEST_F(StudyTest, ResumeMeasuresNothingTwice) {
  for (const char* strategy : {"auto", "random", "grid"}) {
    script = {};
    plan.strategy = strategy;
    const store::StudyId id = run({.trials = 25}).id;
    const store::Study study = resume(library, id, {.trials = 15}, hooks);
    EXPECT_EQ(study.trials, 40);
    EXPECT_EQ(distinct(), 40);
    EXPECT_EQ(study.baseline.peak_gflops, 100);
    EXPECT_THAT(script.adopted, testing::ElementsAre(1));
  }
}

TEST_F(StudyTest, ResumeWithNoBudgetUsesWhatIsLeft) {
  after_trial(4, [&] { library.set_request(1, Request::stop); });
  ASSERT_EQ(run({.trials = 9}).trials, 4);
  EXPECT_EQ(resume(library, 1, {}, hooks).trials, 9);
}

TEST_F(StudyTest, MeasuresAGivenConfigOnce) {
  const std::vector<Knob> knobs = run({.trials = 2}).knobs;
  const std::string first = to_string(knobs, script.measured[0]);
  plan.config = to_string(knobs, script.measured[1]);
  const store::Study single = run({});
  EXPECT_EQ(single.trials, 1);
  EXPECT_EQ(to_string(knobs, single.best.value().config), plan.config);
  EXPECT_EQ(resume(library, single.id, {}, hooks, plan.config).trials, 1);
  EXPECT_EQ(resume(library, single.id, {}, hooks, first).trials, 2);
}

TEST_F(StudyTest, AStudyOfAnEarlierGeneratorGoesOnAsANewOneFromItsBestConfig) {
  store::Study old = run({.trials = 6});
  const store::Best best = old.best.value();
  const std::vector<Trial> trials = library.trials(old.id);
  old.generator = "cpu-1";
  old.id = library.create(old);
  for (const Trial& trial : trials) {
    library.append(old, trial);
  }
  old.state = store::State::done;
  library.update(old);
  library.release(old.id);

  const store::Study successor = resume(library, old.id, {.trials = 3}, hooks);
  EXPECT_NE(successor.id, old.id);
  EXPECT_EQ(successor.trials, 3);
  EXPECT_EQ(library.trials(successor.id).at(0).config, best.config);
  EXPECT_EQ(library.study(old.id).trials, 6);
}

TEST_F(StudyTest, AGivenConfigThatNamesNoAlgorithmIsDirect) {
  plan.task = parse_task_text("conv2d ic=64 h=28 w=28 oc=64 kh=3 kw=3 pad=1 const=W");
  for (const auto& [config, algorithm] :
       {std::pair("nv=1", "direct"), std::pair("algorithm=winograd2", "winograd2")}) {
    plan.config = config;
    const store::Study study = run({});
    EXPECT_THAT(to_string(study.knobs, study.best.value().config),
                HasSubstr(std::string("algorithm=") + algorithm));
  }
}

TEST_F(StudyTest, RefusesToResumeWhatWouldNotCompare) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"UPDATE studies SET device_model = 'Another'", "measured on Another"},
      {"UPDATE studies SET threads = 100000", "uses 100000 threads"},
      {R"(UPDATE spaces SET knobs = replace(knobs, '"name":"', '"name":"x'))", "its knobs are not those"}};
  for (const auto& [change, cause] : cases) {
    const store::StudyId id = run({.trials = 1}).id;
    store::Database(library.path()).execute(change);
    store::Library changed(library.path());
    EXPECT_THAT([&] { resume(changed, id, {}, hooks); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    EXPECT_EQ(changed.study(id).state, State::done);
  }
}

TEST_F(StudyTest, BadInputStoresNothing) {
  EXPECT_THAT([&] { run({.trials = 0}); }, ThrowsMessage<InputError>(HasSubstr("at least 1")));
  EXPECT_THAT([&] { run({.time_s = NAN}); }, ThrowsMessage<InputError>(HasSubstr("above 0 seconds")));
  plan.config = "colour=red";
  EXPECT_THAT([&] { run({}); }, ThrowsMessage<InputError>(HasSubstr("unknown knob 'colour'")));
  EXPECT_TRUE(library.studies().empty());
}

TEST_F(StudyTest, FindsTheFastestFinishedSearchOfATask) {
  EXPECT_FALSE(find_tuned(library, plan));
  for (const double time_s : {3.0, 1.0, 2.0}) {
    script.race_s = [=](std::size_t) { return time_s; };
    run({.trials = 1});
  }
  EXPECT_EQ(find_tuned(library, plan).value().id, 2);
  plan.task = parse_task_text("matmul m=96 n=96 k=97");
  EXPECT_FALSE(find_tuned(library, plan));
}

TEST_F(StudyTest, ADefaultResultServesAFastRequestButNotTheOtherWayRound) {
  const auto tune_at = [&](const char* accuracy, double time_s) {
    plan.accuracy = accuracy;
    script.race_s = [=](std::size_t) { return time_s; };
    return run({.trials = 1}).id;
  };
  const auto found_for = [&](const char* accuracy) {
    plan.accuracy = accuracy;
    return find_tuned(library, plan).value_or(store::Study()).id;
  };
  const store::StudyId slow_fast = tune_at("fast", 3);
  EXPECT_EQ(found_for("fast"), slow_fast);
  EXPECT_EQ(found_for("default"), 0);
  const store::StudyId usual = tune_at("default", 2);
  EXPECT_EQ(found_for("fast"), usual);
  const store::StudyId fastest = tune_at("fast", 1);
  EXPECT_EQ(found_for("fast"), fastest);
  EXPECT_EQ(found_for("default"), usual);
  EXPECT_EQ(best_studies(library.studies()).size(), 2);
}

TEST_F(StudyTest, TheCommandLineNamesOnlyWhatDiffersFromTheDefaults) {
  plan.budget.time_s = 2.5;
  plan.timing.flush_cache = true;
  EXPECT_EQ(command_line(plan),
            "ridgeline tune matmul m=96 n=96 k=96 dtype=f32 --threads 1 --time 2.5 --seed 1 --flush-cache");
  EXPECT_EQ(
      command_line({.task = plan.task, .options = {{"a", "$b"}}, .transfer = false, .only = {"mr=2,4"}}),
      "ridgeline tune matmul m=96 n=96 k=96 dtype=f32 --option 'a=$b' --only mr=2,4 --no-transfer");
}

} // namespace
} // namespace ridgeline::study
