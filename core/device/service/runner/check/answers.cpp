#include "core/device/service/runner/check/answers.h"

#include "core/base/clock.h"
#include "core/device/service/range.h"

#include <cmath>

namespace ridgeline::measure {
namespace {

// Of the study's budget, for each leader.
constexpr double hard_share = 0.01;
constexpr double min_hard_s = 0.15;
constexpr double slow_call_s = 0.05;

} // namespace

Answers::Answers(const RunnerSetup& setup, Harness& harness, Stopwatch& stopwatch)
    : harness_(harness), stopwatch_(stopwatch),
      // A user's kernel has few sets, and none stands for the others.
      hard_allowance_s_(setup.test_data ? HUGE_VAL : std::max(hard_share * setup.budget_s, min_hard_s)) {}

tensor::Verdict Answers::check(Contender& contender) {
  return check(contender, false);
}

tensor::Verdict Answers::check(Contender& contender, bool whole) {
  const Range range("Check");
  return harness_.check(*contender.runnable, [&] { stopwatch_.call_once(contender); }, whole);
}

void Answers::use_inputs(std::optional<std::size_t> hard_set, Contender& contender) {
  stopwatch_.finish();
  harness_.workload().use_inputs(hard_set);
  harness_.load_inputs();
  contender.runnable->reload_constants();
}

std::optional<std::string> Answers::leader_fault(Contender& contender) {
  const std::size_t sets = harness_.workload().hard_sets();
  // A call on hard inputs is a later call too, so a slow kernel is spared this one.
  std::optional<std::string> fault =
      sets > 0 && contender.latest_s > slow_call_s ? std::nullopt : check(contender).fault;
  if (fault || sets == 0) {
    return fault ? std::optional("on a later call, " + *fault) : std::nullopt;
  }
  const Range range("Check on hard inputs");
  const double latest_s = contender.latest_s;
  const double end_s = now_s() + hard_allowance_s_;
  // The first set mixes the others' features, so every leader gets that one.
  for (std::size_t done = 0; done < sets && !fault && (done == 0 || now_s() < end_s); ++done) {
    use_inputs(done == 0 ? 0 : 1 + next_set_++ % (sets - 1), contender);
    fault = check(contender).fault;
  }
  use_inputs(std::nullopt, contender);
  contender.latest_s = latest_s;
  return fault;
}

std::optional<std::string> Answers::whole_fault(Contender& contender) {
  return whole_check_s() > 0 ? check(contender, true).fault : std::nullopt;
}

} // namespace ridgeline::measure
