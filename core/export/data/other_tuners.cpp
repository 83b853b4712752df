#include "core/export/data/other_tuners.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/export/data/json_values.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <set>
#include <unordered_map>

namespace ridgeline::exporting {
namespace {

constexpr double ms = 1e3;

Json in_ms(std::vector<double> samples_s) {
  for (double& sample : samples_s) {
    sample *= ms;
  }
  return samples_s;
}

// Both formats have one entry for a config, and a log may have several.
void for_each_config(store::Library& library, const store::Study& study,
                     const std::function<void(const Trial&)>& visit) {
  std::unordered_map<Config, std::pair<double, std::int64_t>, ConfigHash> fastest;
  library.for_each_trial(study.id, [&](const Trial& trial) {
    const std::pair own(trial.status == Status::ok ? trial.time_s : HUGE_VAL, trial.number);
    auto& known = fastest.try_emplace(trial.config, own).first->second;
    known = std::min(known, own);
  });
  library.for_each_trial(study.id, [&](const Trial& trial) {
    if (const auto known = fastest.find(trial.config);
        known != fastest.end() && known->second.second == trial.number) {
      visit(trial);
    }
  });
}

std::map<std::string, double> figures_of(const store::Study& study, const Trial& trial) {
  std::map<std::string, double> figures = trial.metrics;
  if (const auto gflops = study.gflops(trial.time_s)) {
    figures.emplace("GFLOP/s", *gflops);
  }
  std::erase_if(figures, [](const auto& figure) {
    return !std::isfinite(figure.second) || figure.first == "cost" || figure.first == "time";
  });
  return figures;
}

// The values as Python prints them, which is how Kernel Tuner looks an entry up.
std::string cache_key(const Json& config) {
  std::vector<std::string> parts;
  for (const Json& value : config) {
    parts.push_back(value.is_string()    ? value.get<std::string>()
                    : value.is_boolean() ? (value.get<bool>() ? "True" : "False")
                                         : dump(value));
  }
  return join(parts, ",");
}

Json cache_entry(const store::Study& study, const Trial& trial) {
  Json entry;
  if (trial.status == Status::ok) {
    entry = {{"time", trial.time_s * ms}, {"times", in_ms(trial.samples_s)}};
    entry.update(Json(figures_of(study, trial)));
  } else {
    // Up to 1.3 it reads the time, and from 1.4 the error.
    const bool unbuilt = trial.status == Status::build_error || trial.status == Status::build_timeout;
    entry["time"] = entry["__error__"] = trial.status == Status::invalid ? "InvalidConfig"
                                         : unbuilt                       ? "CompilationFailedConfig"
                                                                         : "RuntimeFailedConfig";
    entry["ridgeline_status"] = to_string(trial.status);
  }
  entry.update({{"compile_time", trial.phases.build_s * ms},
                {"verification_time", trial.phases.check_s * ms},
                {"benchmark_time", trial.phases.measure_s * ms},
                {"strategy_time", trial.phases.propose_s * ms},
                {"framework_time", 0}});
  return entry;
}

const char* invalidity_of(Status status) {
  constexpr std::array words{"correct", "constraints", "compile",    "timeout",
                             "runtime", "timeout",     "correctness"};
  static_assert(words.size() == all_statuses.size());
  return words[static_cast<int>(status)];
}

Json t4_result(const store::Study& study, const Trial& trial) {
  const bool ok = trial.status == Status::ok;
  Json result{{"configuration", config_of(study.knobs, trial.config)},
              {"times",
               {{"compilation_time", trial.phases.build_s * ms},
                {"validation", trial.phases.check_s * ms},
                {"search_algorithm", trial.phases.propose_s * ms},
                {"runtimes", in_ms(trial.samples_s)}}},
              {"invalidity", invalidity_of(trial.status)},
              {"correctness", ok ? 1 : 0},
              {"objectives", {"time"}},
              {"measurements", Json::array()}};
  if (!ok) {
    result["ridgeline_status"] = to_string(trial.status);
    return result;
  }
  result["measurements"].push_back({{"name", "time"}, {"value", trial.time_s * ms}, {"unit", "ms"}});
  for (const auto& [name, value] : figures_of(study, trial)) {
    result["measurements"].push_back({{"name", name}, {"value", value}, {"unit", ""}});
  }
  return result;
}

} // namespace

std::string log_text(store::Library& library, const Order& order) {
  std::vector<store::Study> studies;
  for (const store::StudyId id : order.studies()) {
    studies.push_back(library.study(id));
  }
  std::string text;
  for (const store::Study& study : order.only_best ? study::best_studies(studies) : studies) {
    library.for_each_record(study.id, [&](const store::Record& record) {
      if (!order.only_best || record.trial == study.best->trial) {
        text.append(record.line) += '\n';
      }
    });
  }
  if (text.empty()) {
    throw InputError("no record is ok, so there is no best to export");
  }
  return text;
}

bool is_exported_log(store::Library& library, const std::filesystem::path& file) {
  if (read_part(file, 0, 1) != "{") {
    return false;
  }
  std::set<std::size_t> unknown_lines;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    unknown_lines.insert(std::hash<std::string>()(line));
  }
  for (const store::Study& study : library.outlines()) {
    if (std::error_code ignored; equivalent(file, study.origin, ignored)) {
      return false;
    }
    library.for_each_record(study.id, [&](const store::Record& record) {
      unknown_lines.erase(std::hash<std::string>()(record.line));
    });
  }
  return lines.eof() && unknown_lines.empty();
}

std::string kernel_tuner_text(store::Library& library, const Order& order) {
  const store::Study study = library.study(order.study);
  Json header{{"device_name", study.device_model},
              {"kernel_name", study.kernel.empty() ? default_name(study) : study.kernel},
              {"tune_params_keys", knob_names(study.knobs)},
              {"tune_params", Json::object()},
              {"objective", "time"}};
  for (const Knob& knob : study.knobs) {
    if (cache_entry(study, {}).contains(knob.name)) {
      throw InputError(
          fmt::format("a Kernel Tuner cache has no room for a knob named '{}'; use t4", knob.name));
    }
    for (const Value& value : knob.values) {
      header["tune_params"][knob.name].push_back(value_of(value));
    }
  }
  // It goes on with a cache by taking off the last two braces, so they must end the file in this way.
  std::string text = dump(header);
  text.back() = ',';
  text += "\n\"cache\": {";
  const char* separator = "\n";
  for_each_config(library, study, [&](const Trial& trial) {
    const Json config = config_of(study.knobs, trial.config);
    Json entry = config;
    entry.update(cache_entry(study, trial));
    entry.update(config);
    text += std::exchange(separator, ",\n") + dump(cache_key(config)) + ": " + dump(entry);
  });
  return text + "}\n}";
}

std::string t4_text(store::Library& library, const Order& order) {
  const store::Study study = library.study(order.study);
  std::string text = R"({"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds"}, "results": [)";
  const char* separator = "\n";
  for_each_config(library, study, [&](const Trial& trial) {
    text += std::exchange(separator, ",\n") + dump(t4_result(study, trial));
  });
  return text + "\n]}\n";
}

} // namespace ridgeline::exporting
