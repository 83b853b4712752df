// Every kernel that a network could use, with its time in the whole network, and the candidate plans that
// follow from those. A kernel alone keeps its weights in the cache, so only such times can rank kernels and
// layouts.
#pragma once

#include "core/network/run/messages.h"
#include "core/network/tune/candidate_plan.h"
#include "core/network/tune/expected_gain.h"
#include "core/network/tune/layer_report.h"

namespace ridgeline::network {

// One piece of work, which any number of layers may share.
struct WorkItem {
  const Option* option = nullptr;
  std::vector<std::shared_ptr<LayerKernel>> kernels; // The first is the untuned one, or the move.
  std::optional<store::StudyId> study;               // The best of the task's.
  std::optional<store::StudyId> resumable;           // One that a network began.
  std::int64_t trials = 0;
  ExpectedGain expected_gain;
};

class Candidates {
public:
  // The library and the network must outlive it. With `trusts_studies`, a kernel's time is its study's.
  Candidates(store::Library& library, const Network& network, measure::DeviceInfo device, Settings settings,
             bool trusts_studies);

  // Reads the library the first time that it is asked for this work.
  WorkItem& work_item(const Option& option);
  // Reads it again, and takes on the best kernel and up to so many runners-up.
  void refresh(WorkItem& work_item, std::size_t runners_up = 0);

  // Those that the settings allow, the likeliest first.
  [[nodiscard]] std::vector<Layout> layouts() const;
  [[nodiscard]] CandidatePlan uniform(Layout layout);
  [[nodiscard]] CandidatePlan untuned(Layout layout);
  [[nodiscard]] CandidatePlan fastest();
  // With the untuned kernel wherever that has been the faster.
  [[nodiscard]] CandidatePlan without_losses(const CandidatePlan& candidate_plan);
  // The fastest of the layout assignments that need the fewest tasks with no time.
  [[nodiscard]] CandidatePlan fastest_measured();
  // The layout assignments that would be fastest if every task gained what it may.
  [[nodiscard]] CandidatePlan hopeful();
  // Up to `count` candidate plans that between them try the most promising kernels that have no time yet.
  [[nodiscard]] std::vector<CandidatePlan> challengers(std::size_t count);
  // As a layer report has it. Layers are found by name, so one whose task has changed since keeps its layout
  // and its config.
  [[nodiscard]] CandidatePlan restore(const LayerReport& layer_report);

  // Takes the times of an end-to-end run. Those of the others are scaled by how the first candidate plan's
  // have drifted.
  void record(const std::vector<CandidatePlan>& candidate_plans, const std::vector<Timing>& timings);
  // Measured, or else inferred from work like it.
  [[nodiscard]] double time_s(const Net& net, const PlanStep& plan_step);
  // With the candidates' own times, or with those of `timing`.
  [[nodiscard]] std::vector<Row> rows(const CandidatePlan& candidate_plan, const Timing* timing = nullptr);

  // The least time of any of its kernels.
  [[nodiscard]] static std::optional<double> known_s(const WorkItem& work_item);

private:
  using Pick = std::function<std::shared_ptr<LayerKernel>(WorkItem&)>;
  [[nodiscard]] static std::shared_ptr<LayerKernel> best(WorkItem& work_item);

  [[nodiscard]] CandidatePlan cheapest(const std::function<double(WorkItem&)>& factor, const Pick& pick);
  [[nodiscard]] CandidatePlan with_kernels(std::vector<LayoutAssignment> layout_assignments,
                                           const Pick& pick);
  [[nodiscard]] double inferred_s(const Net& net, const PlanStep& plan_step);
  std::shared_ptr<LayerKernel> add_kernel(WorkItem& work_item, LayerKernel kernel) const;
  void add_runners_up(WorkItem& work_item, const store::Study& study, std::size_t count);

  store::Library& library_;
  const Network& network_;
  measure::DeviceInfo device_;
  Settings settings_;
  bool trusts_studies_;
  std::map<std::string, WorkItem> work_items_; // By Option::key.
  // Of the transforms that have been timed.
  double moved_bytes_ = 0;
  double moving_s_ = 0;
};

} // namespace ridgeline::network
