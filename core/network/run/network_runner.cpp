#include "core/network/run/network_runner.h"

#include "core/base/text.h"
#include "core/device/measure/workers/runner.h"
#include "core/space/trial/image.h"

#include <set>

namespace ridgeline::network {

namespace {

// The layers that can fail so.
std::string gathers_of(const ExecutionPlan& plan) {
  std::set<std::string> names;
  for (const ExecutionPlan::Step& step : plan.sequences.front().steps) {
    if (step.kernel >= 0 && !plan.kernels[step.kernel].task.empty() &&
        !parse_task_text(plan.kernels[step.kernel].task).program().stages.front().lookups().empty()) {
      names.insert("'" + step.name + "'");
    }
  }
  return join({names.begin(), names.end()}, " or ");
}

} // namespace

std::optional<std::string> NetworkRunner::build(const CandidatePlan& candidate_plan,
                                                const std::stop_token& stop) const {
  return network::build(candidate_plan, device_, timing_.build_timeout_s, stop);
}

ExecutionPlan NetworkRunner::plan_for(const Network& network, const CandidatePlan& candidate_plan,
                                      const std::stop_token& stop) const {
  if (const std::optional<std::string> fault = build(candidate_plan, stop)) {
    throw WorkError(*fault);
  }
  return plan_of(network, candidate_plan, device_);
}

Package NetworkRunner::package_of(const ExecutionPlan& plan) {
  Package package = assemble(plan, weights_);
  for (Code& code : package.codes) {
    if (code.image.empty()) {
      code.image = images_.contains(code.object) ? images_[code.object]
                                                 : images_[code.object] = link_image(code.object);
    }
  }
  return package;
}

RunResult NetworkRunner::ask(EndToEndRun end_to_end_run, const std::stop_token& stop) const {
  constexpr double frozen_s = 86400; // The worker times each call out itself.

  end_to_end_run.weights_path = weights_.path();
  end_to_end_run.lock = device_.is_host() ? "cpu" : device_.name;
  // A call may be a tenth as slow as if every layer were at the limit, and a driver may have to build each.
  const auto layers = static_cast<double>(end_to_end_run.packages.front().sequences.back().steps.size() *
                                          end_to_end_run.packages.front().sequences.size());
  end_to_end_run.timeout_s =
      timing_.timeout_s * (1 + layers / 10) * static_cast<double>(end_to_end_run.batch);
  end_to_end_run.open_timeout_s = timing_.build_timeout_s * (1 + layers / 10);
  measure::Worker worker("ridgeline-network", measure::vendor_environment(device_.target.threads));
  const std::optional<measure::Reply> reply =
      worker.ask(measure::Verb::race, measure::wire::encode(std::move(end_to_end_run)), frozen_s, {stop});
  if (!reply || reply->kind != measure::Reply::Kind::done) {
    throw WorkError(!reply ? "it was stopped"
                    : reply->kind == measure::Reply::Kind::timed_out
                        ? "the network ran for too long; --timeout raises the limit for each layer"
                        : reply->body);
  }
  worker.retire();
  return measure::wire::decode<RunResult>(reply->body);
}

std::vector<Timing> NetworkRunner::race(const Network& network,
                                        const std::vector<CandidatePlan>& candidate_plans, double time_s,
                                        double retake_until_s, const std::stop_token& stop) {
  std::vector<Timing> timings(candidate_plans.size());
  std::map<std::size_t, Package> packages;
  Frame frame;
  for (std::size_t i = 0; i < candidate_plans.size(); ++i) {
    try {
      const ExecutionPlan plan = plan_for(network, candidate_plans[i], stop);
      frame = plan.frame;
      packages[i] = package_of(plan);
    } catch (const WorkError& error) {
      timings[i].fault = error.what();
    }
  }
  const auto attempt = [&](const std::map<std::size_t, Package>& field, double length_s) {
    EndToEndRun end_to_end_run{.frame = frame, .time_s = length_s, .retake_until_s = retake_until_s};
    for (const auto& [position, package] : field) {
      end_to_end_run.packages.push_back(package);
    }
    RunResult result{.timings = std::vector<Timing>(field.size())};
    bool has_ended = true;
    try {
      result = field.empty() ? result : ask(std::move(end_to_end_run), stop);
    } catch (const WorkError& error) {
      std::ranges::fill(result.timings, Timing{.fault = error.what()});
      has_ended = false;
    }
    for (auto timing = result.timings.begin(); const auto& [position, package] : field) {
      timings[position] = std::move(*timing++);
    }
    return has_ended;
  };
  // A crash ends the end-to-end run for all, so each runs by itself to show whose it was.
  if (!attempt(packages, time_s) && packages.size() > 1 && !stop.stop_requested()) {
    std::erase_if(packages, [&](const auto& entrant) { return !attempt({entrant}, 0); });
    attempt(packages, time_s);
  }
  return timings;
}

RunResult NetworkRunner::run(const ExecutionPlan& plan, std::vector<std::string> inputs, std::int64_t batch,
                             double time_s, const std::stop_token& stop) {
  RunResult result = ask({.frame = plan.frame,
                          .packages = {package_of(plan)},
                          .inputs = std::move(inputs),
                          .batch = batch,
                          .time_s = time_s},
                         stop);
  if (!result.timings.front().fault.empty()) {
    throw WorkError("the network cannot run: " + result.timings.front().fault);
  }
  if (result.has_bad_index) {
    throw InputError("these inputs give an index that is out of range, in the layer " + gathers_of(plan));
  }
  return result;
}

} // namespace ridgeline::network
