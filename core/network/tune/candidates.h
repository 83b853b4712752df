// Every kernel that a network could use, with its time in the whole network, and the lineups that follow from
// those. A kernel alone keeps its weights in the cache, so only such times can rank kernels and layouts.
#pragma once

#include "core/network/tune/layer_report.h"
#include "core/network/tune/candidate_plan.h"
#include "core/network/run/messages.h"
#include "core/network/tune/expected_gain.h"

namespace ridgeline::network {

// One piece of work, which any number of layers may share.
struct Post {
  const Option* option = nullptr;
  std::vector<std::shared_ptr<Kernel>> kernels; // The first is the untuned one, or the move.
  std::optional<store::StudyId> study;          // The best of the task's.
  std::optional<store::StudyId> resumable;      // One that a network began.
  std::int64_t trials = 0;
  Prospect prospect;
};

class Roster {
public:
  // The library and the network must outlive it. With `trusts_studies`, a kernel's time is its study's.
  Roster(store::Library& library, const Network& network, measure::DeviceInfo device, Settings settings,
         bool trusts_studies);

  // Reads the library the first time that it is asked for this work.
  Post& post(const Option& option);
  // Reads it again, and takes on the best kernel and up to so many runners-up.
  void refresh(Post& post, std::size_t runners_up = 0);

  // Those that the settings allow, the likeliest first.
  [[nodiscard]] std::vector<Layout> layouts() const;
  [[nodiscard]] Lineup uniform(Layout layout);
  [[nodiscard]] Lineup untuned(Layout layout);
  [[nodiscard]] Lineup fastest();
  // With the untuned kernel wherever that has been the faster.
  [[nodiscard]] Lineup without_losses(const Lineup& lineup);
  // The fastest of the routes that need the fewest tasks with no time.
  [[nodiscard]] Lineup fastest_measured();
  // The routes that would be fastest if every task gained what it may.
  [[nodiscard]] Lineup hopeful();
  // Up to `count` lineups that between them try the most promising kernels that have no time yet.
  [[nodiscard]] std::vector<Lineup> challengers(std::size_t count);
  // As a ledger has it. Layers are found by name, so one whose task has changed since keeps its layout and
  // its config.
  [[nodiscard]] Lineup restore(const Ledger& ledger);

  // Takes the times of a heat. Those of the others are scaled by how the first lineup's have drifted.
  void record(const std::vector<Lineup>& lineups, const std::vector<Timing>& timings);
  // Measured, or else inferred from work like it.
  [[nodiscard]] double time_s(const Net& net, const Leg& leg);
  // With the roster's times, or with those of `timing`.
  [[nodiscard]] std::vector<Row> rows(const Lineup& lineup, const Timing* timing = nullptr);

  // The least time of any of its kernels.
  [[nodiscard]] static std::optional<double> known_s(const Post& post);

private:
  using Pick = std::function<std::shared_ptr<Kernel>(Post&)>;
  [[nodiscard]] static std::shared_ptr<Kernel> best(Post& post);

  [[nodiscard]] Lineup cheapest(const std::function<double(Post&)>& factor, const Pick& pick);
  [[nodiscard]] Lineup staffed(std::vector<Route> routes, const Pick& pick);
  [[nodiscard]] double inferred_s(const Net& net, const Leg& leg);
  std::shared_ptr<Kernel> enlist(Post& post, Kernel kernel) const;
  void enlist_runners_up(Post& post, const store::Study& study, std::size_t count);

  store::Library& library_;
  const Network& network_;
  measure::DeviceInfo device_;
  Settings settings_;
  bool trusts_studies_;
  std::map<std::string, Post> posts_; // By Option::key.
  // Of the transforms that have been timed.
  double moved_bytes_ = 0;
  double moving_s_ = 0;
};

} // namespace ridgeline::network
