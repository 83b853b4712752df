#include "app/cli/json.h"

#include <nlohmann/json.hpp>

namespace ridgeline::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json curve_json(const study::ShareCurve& curve) {
  return {{"mean", curve.mean}, {"low", curve.low}, {"high", curve.high}};
}

} // namespace

std::string devices_json(const measure::Survey& survey) {
  Json list = Json::array();
  for (const measure::DeviceInfo& device : survey.devices) {
    list.push_back({{"name", device.name},
                    {"model", device.model},
                    {"cores", device.cores},
                    {"memory_bytes", device.memory_bytes},
                    {"isa", device.target.isa},
                    {"l1_bytes", device.target.l1_bytes},
                    {"l2_bytes", device.target.l2_bytes},
                    {"l3_bytes", device.target.l3_bytes},
                    {"vendors", device.vendors},
                    {"available", true}});
    if (const std::optional<Gpu>& gpu = device.target.gpu) {
      list.back().update(
          {{"driver", device.driver},
           {"compute_units", gpu->compute_units},
           {"is_processor", gpu->is_cpu},
           {"block_threads", gpu->max_threads},
           {"shared_bytes", gpu->shared_bytes},
           {"rated_gib_s", gpu->rated_bytes_per_s > 0 ? Json(gpu->rated_bytes_per_s * 0x1p-30) : Json()},
           {"has_energy", device.has_energy}});
    }
  }
  for (const measure::MissingDevice& missing : survey.missing) {
    list.push_back({{"name", missing.name},
                    {"available", false},
                    {"reason", missing.reason},
                    {"remedy", missing.remedy}});
  }
  return line(list);
}

std::string doctor_json(const std::vector<Finding>& findings, const measure::Survey& survey) {
  Json checks = Json::array();
  for (const Finding& finding : findings) {
    checks.push_back({{"name", finding.name},
                      {"needed", finding.is_needed},
                      {"ok", finding.is_ok},
                      {"text", finding.text}});
  }
  return line({{"checks", checks}, {"devices", Json::parse(devices_json(survey))}});
}

std::string files_json(const std::vector<std::filesystem::path>& files) {
  return line({{"files", files}});
}

std::string operators_json(const std::vector<Operator>& operators) {
  Json list = Json::array();
  for (const Operator& op : operators) {
    Json keys = Json::array();
    for (const Key& key : op.keys) {
      keys.push_back({{"name", key.name},
                      {"help", key.help},
                      {"default", key.fallback.empty() ? Json() : Json(key.fallback)},
                      {"choices", key.choices}});
    }
    list.push_back({{"name", op.name}, {"summary", op.summary}, {"keys", keys}});
  }
  return line(list);
}

std::string export_json(std::int64_t study, const std::string& format,
                        const std::vector<std::filesystem::path>& files) {
  return line({{"study", study},
               {"format", format},
               {"files", std::vector<std::string>(files.begin(), files.end())}});
}

std::string import_json(const ImportCounts& counts) {
  return line({{"records", counts.records},
               {"ok", counts.ok},
               {"tasks", counts.tasks},
               {"skipped", counts.skipped},
               {"duplicates", counts.duplicates},
               {"studies", counts.studies}});
}

std::string upkeep_json(const std::string& action, const std::vector<store::StudyId>& studies,
                        const std::vector<std::string>& faults) {
  return line({{"action", action}, {"studies", studies}, {"faults", faults}});
}

std::string compare_json(const study::ComparePlan& plan, const std::vector<study::Standing>& standings) {
  Json spaces = Json::array();
  for (const auto& recording : plan.spaces) {
    spaces.push_back({{"name", recording->title},
                      {"file", recording->path.string()},
                      {"configs", recording->trials.size()},
                      {"optimum_s", recording->best()->time_s}});
  }
  Json strategies = Json::array();
  for (const study::Standing& standing : standings) {
    Json by_space = Json::array();
    for (const study::ShareCurve& curve : standing.by_space) {
      by_space.push_back(curve_json(curve));
    }
    strategies.push_back({{"name", standing.contender.label()},
                          {"strategy", standing.contender.strategy},
                          {"options", standing.contender.options},
                          {"choose_s", standing.choose_s},
                          {"late_choose_s", standing.late_choose_s},
                          {"share", curve_json(standing.overall)},
                          {"by_space", by_space}});
  }
  return line({{"recorded", true},
               {"seeds", plan.seeds},
               {"first_seed", plan.first_seed},
               {"trials", plan.trials},
               {"spaces", spaces},
               {"strategies", strategies}});
}

std::string model_json(const std::string& file, const std::vector<store::StudyId>& studies,
                       const search::CostModel& model, const std::vector<std::string>& sets) {
  return line({{"file", file},
               {"studies", studies},
               {"trials", model.trials},
               {"features", sets},
               {"loss", model.loss},
               {"trees", model.forest.trees.size()}});
}

std::string scores_json(const std::vector<study::ModelScore>& scores) {
  Json list = Json::array();
  for (const study::ModelScore& score : scores) {
    Json regret = Json::object();
    for (std::size_t k = 0; k < score.regret.size(); ++k) {
      regret["top_" + std::to_string(study::regret_picks[k])] = score.regret[k];
    }
    list.push_back({{"study", score.study.id},
                    {"task", score.study.task},
                    {"trials", score.study.trials},
                    {"trained_on", score.trained_on},
                    {"rank_correlation", score.rank_correlation ? Json(*score.rank_correlation) : Json()},
                    {"regret", regret}});
  }
  return line(list);
}

std::string features_json(const std::string& file, const std::vector<store::StudyId>& studies) {
  return line({{"file", file}, {"studies", studies}});
}

} // namespace ridgeline::cli
