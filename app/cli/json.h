// The JSON that only the command line prints; core/export/data/json.h has that of studies. Scripts rely on
// these fields: add to them freely, and rename none.
#pragma once

#include "core/device/measure/devices.h"
#include "core/task/operators/catalogue.h"
#include "core/tuner/study/compare.h"
#include "core/tuner/study/transfer/model.h"

#include <filesystem>

namespace ridgeline::cli {

[[nodiscard]] std::string devices_json(const measure::Survey& survey);
[[nodiscard]] std::string operators_json(const std::vector<Operator>& operators);
[[nodiscard]] std::string export_json(std::int64_t study, const std::string& format,
                                      const std::vector<std::filesystem::path>& files);

// A line of `doctor`.
struct Finding {
  std::string name;
  bool is_needed = true; // Tuning or exporting on the CPU fails without it.
  bool is_ok = true;
  std::string text; // What was found, or why nothing was.
};

[[nodiscard]] std::string doctor_json(const std::vector<Finding>& findings, const measure::Survey& survey);
[[nodiscard]] std::string files_json(const std::vector<std::filesystem::path>& files);

struct ImportCounts {
  std::int64_t records = 0;
  std::int64_t ok = 0;
  std::int64_t tasks = 0;
  std::int64_t skipped = 0;
  std::int64_t duplicates = 0;
  std::vector<std::int64_t> studies; // One for each task of each file.
};

[[nodiscard]] std::string import_json(const ImportCounts& counts);
// What `library` did: {action, studies, faults}.
[[nodiscard]] std::string upkeep_json(const std::string& action, const std::vector<store::StudyId>& studies,
                                      const std::vector<std::string>& faults = {});
[[nodiscard]] std::string compare_json(const study::ComparePlan& plan,
                                       const std::vector<study::Standing>& standings);

[[nodiscard]] std::string model_json(const std::string& file, const std::vector<store::StudyId>& studies,
                                     const search::CostModel& model, const std::vector<std::string>& sets);
[[nodiscard]] std::string scores_json(const std::vector<study::ModelScore>& scores);
[[nodiscard]] std::string features_json(const std::string& file, const std::vector<store::StudyId>& studies);

} // namespace ridgeline::cli
