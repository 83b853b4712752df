#include "app/cli/results/explain_json.h"

#include "core/explain/roofline.h"
#include "core/export/data/json.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace ridgeline::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json known(double value) {
  return value > 0 ? Json(value) : Json();
}

Json loop_json(const analysis::KernelLoop& hot) {
  const codegen::InnerLoop& loop = hot.code;
  Json json{{"stage", hot.stage.name.empty() ? Json() : Json(hot.stage.name)},
            {"source_line", loop.source_line > 0 ? Json(loop.source_line) : Json()},
            {"model", loop.cpu_name},
            {"cycles", loop.cycles},
            {"port_cycles", loop.port_cycles},
            {"arithmetic_cycles", loop.arithmetic_cycles},
            {"divide_cycles", loop.divide_cycles},
            {"flops", loop.flops},
            {"accumulators", loop.accumulators},
            {"spill_stores", loop.spill_stores},
            {"spill_loads", loop.spill_loads},
            {"estimated_time_s", known(hot.time_s)}};
  for (const codegen::Job job : analysis::all_jobs) {
    json["shares"][analysis::to_string(job)] = analysis::share_of(loop, job);
  }
  for (const codegen::Port& port : loop.ports) {
    json["ports"].push_back({{"name", port.name}, {"cycles", port.cycles}});
  }
  for (const codegen::LoopLine& line : loop.lines) {
    json["instructions"].push_back(
        {{"text", line.text}, {"kind", analysis::to_string(line.job)}, {"spill", line.spills}});
  }
  return json;
}

Json roofline_json(const store::Study& study, const analysis::StaticAnalysis& static_analysis,
                   const analysis::Ceilings& ceilings, const std::vector<Trial>& trials) {
  Json json{{"peak_gflops", known(study.baseline.peak_gflops.value_or(0))},
            {"ceilings", Json::array()},
            {"measured_unix_s", known(ceilings.measured_unix_s)},
            {"trials", Json::array()}};
  for (const analysis::Ceiling& ceiling : ceilings.levels) {
    json["ceilings"].push_back({{"level", ceiling.level},
                                {"gib_s", ceiling.bytes_per_s * 0x1p-30},
                                {"working_set_bytes", ceiling.working_set_bytes}});
  }
  for (const Trial& trial : trials) {
    const analysis::Traffic traffic =
        trial.status == Status::ok && study.flops ? static_analysis.traffic(trial) : analysis::Traffic();
    if (const analysis::Level* level = analysis::tightest_level(traffic, ceilings)) {
      json["trials"].push_back({{"number", trial.number},
                                {"level", level->name},
                                {"flops_per_byte", *study.flops / level->bytes},
                                {"gflops", study.gflops(trial.time_s).value_or(0)}});
    }
  }
  return json;
}

} // namespace

std::string explanation_json(const store::Study& study, const analysis::StaticAnalysis& static_analysis,
                             const analysis::Explanation& explanation, const analysis::Ceilings& ceilings,
                             const std::vector<Trial>& trials) {
  const auto& [trial, code, hot_loops, traffic, finding, advice, sentence, work_share] = explanation;
  Json json{{"study", study.id},
            {"task", study.task},
            {"device", study.device},
            {"trial", Json::parse(exporting::trial_json(study, trial))},
            {"limit", to_string(finding.limit)},
            {"level", finding.level.empty() ? Json() : Json(finding.level)},
            {"sentence", sentence},
            {"work_share", work_share},
            {"try", nullptr},
            {"faster_trial", nullptr},
            {"traffic", Json::array()},
            {"inner_loop", hot_loops.empty() ? Json() : loop_json(hot_loops.front())},
            {"hot_loops", Json::array()},
            {"roofline", roofline_json(study, static_analysis, ceilings, trials)},
            {"code", Json::object()},
            {"notes", code.gaps}};
  if (advice.config) {
    json["try"] = {{"knob", advice.knob}, {"config", to_string(study.knobs, *advice.config)}};
  }
  if (advice.faster) {
    json["faster_trial"] = {{"number", advice.faster->number}, {"speedup", advice.faster->speedup}};
  }
  std::ranges::transform(hot_loops, std::back_inserter(json["hot_loops"]), loop_json);
  for (const analysis::Level& level : traffic.levels) {
    json["traffic"].push_back({{"level", level.name},
                               {"estimated_bytes", level.bytes},
                               {"estimated_time_s", known(analysis::level_time_s(level, ceilings))}});
  }
  for (const analysis::Listing& listing : code.listings) {
    json["code"][listing.kind] = listing.text;
  }
  if (!ceilings.missing.empty()) {
    json["notes"].push_back(ceilings.missing);
  }
  return dumped(json);
}

std::string listing_json(const store::Study& study, std::int64_t trial, std::optional<std::int64_t> against,
                         const analysis::Listing& listing) {
  return dumped({{"study", study.id},
                 {"trial", trial},
                 {"against", against ? Json(*against) : Json()},
                 {"kind", listing.kind},
                 {"text", listing.text}});
}

} // namespace ridgeline::cli
