#include "core/export/data/json.h"

#include "core/base/version.h"
#include "core/device/measure/devices.h"
#include "core/export/data/json_values.h"
#include "core/tuner/study/range/range_report.h"

#include <fmt/core.h>

#include <utility>

namespace ridgeline::exporting {
namespace {

constexpr int format_version = 1;

Json best_of(const store::Study& study, const store::Best& best) {
  Json json;
  json["config"] = config_of(study.knobs, best.config);
  json["time_s"] = best.time_s;
  json["ci_s"] = best.ci_s;
  json["gflops"] = or_null(study.gflops(best.time_s));
  json["trial"] = best.trial;
  json["raced"] = best.raced;
  json["vendor_time_s"] = or_null(best.vendor_time_s);
  json["gib_s"] = or_null(study.gib_s(best.time_s));
  json["relative_error"] = or_null(best.relative_error);
  return json;
}

Json summary_of(const store::Study& study) {
  Json json;
  json["study"] = study.id;
  json["task"] = study.task;
  json["device"] = study.device;
  json["strategy"] = study.strategy;
  json["trials"] = study.trials;
  json["ok"] = study.ok;
  json["wall_s"] = study.wall_s;
  json["best"] = study.best ? best_of(study, *study.best) : Json();
  json["state"] = to_string(study.state);
  json["message"] = study.message;
  json["busy"] = study.is_busy;
  json["recorded"] = study.recorded;
  json["objective"] = study.objective;
  json["accuracy"] = study.accuracy;
  json["options"] = study.options;
  json["only"] = terms_of(study.knobs, study.narrowing);
  json["transfer"] = study.transfer;
  json["model"] = study.model.empty() ? Json() : Json(study.model);
  json["threads"] = study.target.threads;
  json["seed"] = study.seed;
  json["device_model"] = study.device_model;
  json["isa"] = study.target.isa;
  json["emulated"] = study.device_model.ends_with(measure::emulated_mark);
  json["created_unix_s"] = study.created_unix_s;
  json["check"] = study.check;
  json["peak_gflops"] = or_null(study.baseline.peak_gflops);
  json["title"] = study.title;
  json["tags"] = study.tags;
  json["toolchain"] = study.toolchain;
  json["origin"] = study.origin.empty() ? Json() : Json(study.origin);
  json["workload"] = study.workload.empty() ? Json() : Json(study.workload);
  json["parent"] = study.parent ? Json(*study.parent) : Json();
  json["network"] = study.is_network();
  json["range"] = study.is_range();
  json["vendor"] = nullptr;
  if (const auto time_s = study.baseline.vendor_time_s) {
    json["vendor"] = {{"name", study.baseline.vendor},
                      {"time_s", *time_s},
                      {"ci_s", study.baseline.vendor_ci_s},
                      {"gflops", or_null(study.gflops(*time_s))}};
  }
  return json;
}

Json range_summary_of(const store::Study& study, const study::RangeReport& report) {
  const auto named = [&](const SizeValues& values) {
    Json sizes;
    for (std::size_t i = 0; i < report.sizes.size(); ++i) {
      sizes[report.sizes[i].name] = values.at(i);
    }
    return sizes;
  };
  Json json = summary_of(study);
  const study::SizePoint* worst = report.worst_untuned();
  json["worst_loss"] = worst != nullptr ? or_null(worst->loss()) : Json();
  json["worst_loss_sizes"] = worst != nullptr ? named(worst->sizes) : Json();
  json["size_trials"] = report.size_trials;
  for (const char* list : {"ranges", "tuned_sizes", "kernels", "pieces", "points"}) {
    json[list] = Json::array();
  }
  for (const tensor::Size& size : report.sizes) {
    json["ranges"].push_back({{"key", size.name}, {"low", size.low}, {"high", size.high}});
  }
  for (const SizeValues& sizes : report.tuned) {
    json["tuned_sizes"].push_back(named(sizes));
  }
  for (const study::RangeKernel& kernel : report.kernels) {
    json["kernels"].push_back({{"kernel", json["kernels"].size() + 1}, {"config", kernel.config}});
  }
  for (const study::Piece& piece : report.pieces) {
    json["pieces"].push_back(
        {{"low", named(piece.low)}, {"high", named(piece.high)}, {"kernel", piece.kernel + 1}});
  }
  for (const study::SizePoint& point : report.points) {
    json["points"].push_back(
        {{"sizes", named(point.sizes)},
         {"tuned", point.is_tuned},
         {"time_s", or_null(point.time_s)},
         {"gflops", study.flops && point.time_s ? Json(point.speed(study, *point.time_s)) : Json()},
         {"single_size_time_s", or_null(point.single_s)},
         {"loss", or_null(point.loss())},
         {"vendor", point.vendor_s ? Json(point.vendor) : Json()},
         {"vendor_time_s", or_null(point.vendor_s)}});
  }
  json["rejected"] = report.rejected;
  return json;
}

Json settings_of(const store::Study& study) {
  Json json;
  json["parent"] = or_null(study.parent);
  json["flops"] = or_null(study.flops);
  json["bytes"] = or_null(study.bytes);
  json["generator"] = study.generator;
  json["objective"] = study.objective;
  json["recorded"] = study.recorded;
  json["fingerprint"] = study.fingerprint;
  json["kernel"] = study.kernel;
  json["jobs"] = study.jobs;
  json["l1_bytes"] = study.target.l1_bytes;
  json["l2_bytes"] = study.target.l2_bytes;
  json["l3_bytes"] = study.target.l3_bytes;
  json["budget"]["trials"] = or_null(study.budget.trials);
  json["budget"]["time_s"] = or_null(study.budget.time_s);
  json["budget"]["early_stop"] = or_null(study.budget.early_stop);
  Json& timing = json["timing"];
  timing["number"] = study.timing.number;
  timing["repeat"] = study.timing.repeat;
  timing["min_repeat_ms"] = study.timing.min_repeat_ms;
  timing["flush_cache"] = study.timing.flush_cache;
  timing["timeout_s"] = study.timing.timeout_s;
  timing["build_timeout_s"] = study.timing.build_timeout_s;
  return json;
}

} // namespace

std::string summary_json(const store::Study& study) {
  return dump(summary_of(study));
}

std::string network_json(const store::Study& study, const network::LayerReport& layer_report) {
  Json json = summary_of(study);
  json["estimated"] = layer_report.is_estimated;
  json["layer_trials"] = layer_report.layer_trials;
  json["arena_bytes"] = layer_report.arena_bytes;
  json["alternatives_s"] = layer_report.alternatives_s;
  json["layers"] = Json::parse(network::rows_json(layer_report.rows));
  return dump(json);
}

std::string report_json(store::Library& library, const store::Study& study) {
  return study.is_network() ? network_json(study, network::layer_report_of(library, study.id))
         : study.is_range() ? dump(range_summary_of(study, study::range_report_of(library, study.id)))
                            : summary_json(study);
}

std::string result_json(const store::Study& study, const std::string& stale_cause) {
  Json json = summary_of(study);
  if (!stale_cause.empty()) {
    json["stale"] = stale_cause;
  }
  return dump(json);
}

std::string offer_json(const std::string& task, const results::Offer& offer) {
  return dump({{"task", task},
               {"config", config_of(offer.knobs, offer.config)},
               {"untested", true},
               {"from_study", offer.from.id},
               {"from_task", offer.from.task}});
}

std::string trial_json(const store::Study& study, const Trial& trial) {
  const bool ok = trial.status == Status::ok;
  Json json;
  json["number"] = trial.number;
  json["status"] = to_string(trial.status);
  json["config"] = config_of(study.knobs, trial.config);
  json["time_s"] = ok ? Json(trial.time_s) : Json();
  json["gflops"] = ok ? or_null(study.gflops(trial.time_s)) : Json();
  json["wall_s"] = trial.wall_s;
  json["ci_s"] = ok ? Json(trial.ci_s) : Json();
  json["relative_error"] = or_null(trial.relative_error());
  json["samples_s"] = trial.samples_s;
  json["metrics"] = trial.metrics;
  json["log"] = trial.log;
  json["worker"] = trial.worker;
  Json& phases = json["phases"];
  phases["propose_s"] = trial.phases.propose_s;
  phases["build_s"] = trial.phases.build_s;
  phases["check_s"] = trial.phases.check_s;
  phases["measure_s"] = trial.phases.measure_s;
  return dump(json);
}

std::string space_json(const std::vector<Knob>& knobs, const SpaceSize& size) {
  Json json;
  json["knobs"] = Json::array();
  for (const Knob& knob : knobs) {
    Json entry;
    entry["name"] = knob.name;
    for (const Value& value : knob.values) {
      entry["values"].push_back(value_of(value));
    }
    entry["help"] = knob.help;
    json["knobs"].push_back(entry);
  }
  constexpr double largest_whole = 9e18;
  json["size"] = size.count < largest_whole ? Json(static_cast<std::int64_t>(size.count)) : Json(size.count);
  json["exact"] = size.exact;
  return dump(json);
}

std::string builds_json(const std::string& task, const study::Builds& builds) {
  Json json{{"task", task}, {"device", builds.device}, {"builds", Json::array()}};
  for (const Trial& trial : builds.trials) {
    Json entry{{"number", trial.number},
               {"status", to_string(trial.status)},
               {"config", config_of(builds.knobs, trial.config)}};
    for (const char* name : {"registers", "spill_bytes", "shared_bytes", "blocks"}) {
      entry[name] =
          trial.metrics.contains(name) ? Json(static_cast<std::int64_t>(trial.metrics.at(name))) : Json();
    }
    entry["occupancy"] = trial.metrics.contains("occupancy") ? Json(trial.metrics.at("occupancy")) : Json();
    entry["log"] = trial.log;
    json["builds"].push_back(entry);
  }
  return dump(json);
}

std::string study_json(store::Library& library, const store::Study& study) {
  const std::string summary = report_json(library, study);
  std::string text = fmt::format(R"({{"format":"ridgeline-study","format_version":{},"ridgeline":"{}",)"
                                 "\n\"study\":{},\n\"settings\":{},\n\"space\":{},\n\"trials\":[",
                                 format_version, version(), summary, dump(settings_of(study)),
                                 space_json(study.knobs, study.space_size));
  const char* separator = "\n";
  library.for_each_trial(study.id, [&](const Trial& trial) {
    // A running study goes on meanwhile, and the list must match the summary.
    if (trial.number <= study.trials) {
      text += std::exchange(separator, ",\n") + trial_json(study, trial);
    }
  });
  return text + "\n]}\n";
}

} // namespace ridgeline::exporting
