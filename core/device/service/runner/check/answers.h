// When, and on which inputs, a runner checks a kernel's answers. docs/accuracy.md gives the policy.
#pragma once

#include "core/device/service/runner/stopwatch.h"

namespace ridgeline::measure {

class Answers {
public:
  Answers(const RunnerSetup& setup, Harness& harness, Stopwatch& stopwatch);

  // One call on the ordinary inputs.
  [[nodiscard]] tensor::Verdict check(Contender& contender);
  // For a config that leads, or may: a call on working memory that it has used before, and then hard inputs.
  [[nodiscard]] std::optional<std::string> leader_fault(Contender& contender);
  // Every element, where trials compare only some.
  [[nodiscard]] std::optional<std::string> whole_fault(Contender& contender);

  [[nodiscard]] double whole_check_s() const { return harness_.workload().whole_check_s(); }

private:
  [[nodiscard]] tensor::Verdict check(Contender& contender, bool whole);
  void use_inputs(std::optional<std::size_t> hard_set, Contender& contender);

  Harness& harness_;
  Stopwatch& stopwatch_;
  double hard_allowance_s_;
  std::size_t next_set_ = 0; // Where time runs out, the next leader goes on from here.
};

} // namespace ridgeline::measure
