#include "core/base/error.h"
#include "core/base/units.h"
#include "core/compiler/tensor/reference/checker.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/service/runner/check/workload.h"

#include <cmath>
#include <fmt/format.h>

namespace ridgeline::measure {
namespace {

// Shares of the study's budget: for the part of the reference that every trial is compared with, for the
// winner's check, and for the reference on each set of hard inputs.
constexpr double kept_share = 0.05;
constexpr double max_kept_s = 0.5;
constexpr double winner_share = 0.15;
constexpr double whole_margin = 1.3; // Over its estimate, which is from a few tiles.
constexpr double min_winner_s = 0.3;
constexpr double each_hard_share = 0.001;
constexpr double min_each_hard_s = 3e-3;
constexpr double max_hard_s = 0.03;

class ProgramWorkload final : public Workload {
public:
  ProgramWorkload(const RunnerSetup& setup, const Task& task)
      : program_(task.program()), seed_(setup.seed), budget_s_(setup.budget_s), arguments_(program_, seed_),
        hard_(tensor::hard_inputs(program_)) {
    for (const int position : program_.arguments()) {
      const tensor::Tensor& tensor = program_.tensors[position];
      slots_.push_back({tensor.name, arguments_.data(slots_.size()),
                        tensor.role == tensor::Role::input ? Buffer::Role::input : Buffer::Role::output});
    }
    if (setup.target.accuracy == Accuracy::fast) {
      std::erase_if(hard_, std::mem_fn(&tensor::Inputs::is_uneven));
      program_ = setup.target.gpu ? program_ : allowing_quantisation(program_);
    }
    choose_ordinary_inputs();
  }

  cpu::Arguments& arguments() override { return arguments_; }
  [[nodiscard]] const std::vector<Slot>& slots() const override { return slots_; }

  [[nodiscard]] std::string method() const override {
    const tensor::Coverage& coverage = checker_->coverage();
    const std::string left_out =
        coverage.unknown == 0
            ? ""
            : fmt::format(" Rounding alone could give {} of them any value, so those are left out.",
                          format_count(coverage.unknown));
    return (coverage.is_whole
                ? fmt::format("{} compared with an f64 reference.",
                              coverage.unknown == 0 ? "Every element is"
                                                    : format_count(coverage.elements) + " elements are")
                : fmt::format("In each trial {} elements, from the edges and at random, are compared with an "
                              "f64 reference; for the winner, {}.",
                              format_count(coverage.elements),
                              winner_share_of_tiles() == 1
                                  ? "all are"
                                  : fmt::format("{:.2g}% are, since all would take about {}",
                                                100 * winner_share_of_tiles(),
                                                format_time(checker_->whole_s())))) +
           left_out + " Each new best is also checked on hard inputs.";
  }

  void reset_outputs() override { poison_outputs(program_, arguments_.all()); }

  [[nodiscard]] tensor::Verdict verdict(bool whole) const override {
    if (!current_) {
      return whole ? checker_->check_whole(arguments_.all(), winner_share_of_tiles())
                   : checker_->check(arguments_.all());
    }
    tensor::Verdict verdict = hard_checkers_.at(*current_).check(arguments_.all());
    if (verdict.fault) {
      verdict.fault = fmt::format("with {}, {}", hard_[*current_].description(), *verdict.fault);
    }
    return verdict;
  }
  [[nodiscard]] double whole_check_s() const override {
    return checker_->coverage().is_whole ? 0 : whole_margin * std::min(checker_->whole_s(), winner_s_);
  }

  [[nodiscard]] std::size_t hard_sets() const override { return hard_.size(); }

  void use_inputs(std::optional<std::size_t> hard_set) override {
    current_ = hard_set;
    arguments_.fill(program_, seed_, hard_set ? hard_[*hard_set] : ordinary_, threads_);
    if (hard_set) {
      const double allowance_s = std::clamp(each_hard_share * budget_s_, min_each_hard_s, max_hard_s);
      hard_checkers_.try_emplace(*hard_set, program_, arguments_.all(), threads_, allowance_s, true);
    }
  }

private:
  [[nodiscard]] double winner_share_of_tiles() const {
    return std::min(1.0, winner_s_ / checker_->whole_s());
  }

  // The first kind on which every answer is a finite number that can be checked, or else the one that comes
  // nearest.
  void choose_ordinary_inputs() {
    const auto flaws = [](const tensor::Coverage& coverage) {
      return std::tuple(!coverage.useless_output.empty(), coverage.unknown, coverage.special);
    };
    const std::vector<tensor::Inputs> kinds = tensor::ordinary_inputs(program_);
    ordinary_ = kinds.front();
    checker_.emplace(program_, arguments_.all(), threads_, allowance_s_);
    for (std::size_t i = 1; i < kinds.size() && flaws(checker_->coverage()) != flaws({}); ++i) {
      arguments_.fill(program_, seed_, kinds[i], threads_);
      if (tensor::Checker other(program_, arguments_.all(), threads_, allowance_s_);
          flaws(other.coverage()) < flaws(checker_->coverage())) {
        ordinary_ = kinds[i];
        checker_.emplace(std::move(other));
      } else {
        use_inputs(std::nullopt);
      }
    }
    if (const std::string& cause = checker_->coverage().useless_output; !cause.empty()) {
      throw InputError(cause);
    }
  }

  tensor::Program program_;
  std::uint64_t seed_;
  double budget_s_;
  double allowance_s_ = std::min(kept_share * budget_s_, max_kept_s);
  double winner_s_ = std::max(winner_share * budget_s_, min_winner_s);
  int threads_ = cpu::host_target().threads;
  cpu::Arguments arguments_;
  std::vector<Slot> slots_;
  tensor::Inputs ordinary_;
  std::optional<tensor::Checker> checker_;
  std::vector<tensor::Inputs> hard_;
  std::map<std::size_t, tensor::Checker> hard_checkers_; // Made when first needed.
  std::optional<std::size_t> current_;
};

} // namespace

std::unique_ptr<Workload> program_workload(const RunnerSetup& setup, const Task& task) {
  return std::make_unique<ProgramWorkload>(setup, task);
}

} // namespace ridgeline::measure
