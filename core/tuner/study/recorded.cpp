#include "core/tuner/study/recorded.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/measure/replay.h"
#include "core/library/importers/recording.h"

#include <fmt/core.h>

namespace ridgeline::study {

StudyPlan replay_plan(std::shared_ptr<const Recording> recording) {
  StudyPlan plan;
  plan.task.text = shell_quote(recording->path.string());
  plan.task.title = recording->title;
  plan.accuracy = recording->accuracy;
  plan.device = measure::replay_name;
  plan.task.body = std::move(recording);
  return plan;
}

std::shared_ptr<const Recording> recording_of(const store::Study& study) {
  const std::vector<std::string> words = shell_split(study.task);
  if (study.fingerprint.empty() || study.kind() == store::Kind::log || words.size() != 1) {
    throw InputError(fmt::format("the times of study {} were recorded elsewhere, in no file", study.id));
  }
  auto recording = importers::read_recording(words.front());
  if (recording->fingerprint != study.fingerprint || recording->knobs != study.knobs) {
    throw InputError(
        fmt::format("{} has changed since study {} read it; to start anew, run: ridgeline tune {}",
                    words.front(), study.id, study.task));
  }
  return recording;
}

store::Study recorded_study(const Recording& recording) {
  const measure::DeviceInfo info = measure::replay_info(recording);
  store::Study study;
  study.created_unix_s = now_unix_s();
  study.task = shell_quote(recording.path.string());
  study.title = recording.title;
  study.device = info.name;
  study.device_model = info.model;
  study.target = info.target;
  study.flops = recording.flops;
  study.origin = recording.path.string();
  study.knobs = recording.knobs;
  study.space_size = {.count = static_cast<double>(recording.configs()), .exact = true};
  study.recorded = true;
  study.fingerprint = recording.fingerprint;
  study.kernel = recording.kernel;
  study.accuracy = recording.accuracy;
  study.check = measure::recorded_check;
  return study;
}

} // namespace ridgeline::study
