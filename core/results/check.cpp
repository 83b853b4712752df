#include "core/results/check.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/device/measure/device_fit.h"
#include "core/device/measure/local_device.h"
#include "core/device/measure/problem.h"
#include "core/device/measure/workers/statistics.h"
#include "core/results/nearest.h"
#include "core/results/remeasure.h"
#include "core/results/staleness.h"
#include "core/tuner/study/sweep.h"
#include "core/tuner/study/transfer/fitted.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::results {
namespace {

// Each has a runner of its own, since where a kernel and its data land in memory moves its time by a few
// percent.
constexpr int max_races = 7;

// Gives false if it was stopped.
bool judge(store::Library& library, const measure::DeviceInfo& device, const CheckOptions& options,
           const std::stop_token& stop, Checked& checked) {
  const store::Study& study = checked.study;
  const Task task = parse_task_text(study.task);
  measure::check_fits(task, device);
  const Config config =
      study::fitted(study.knobs, study.best->config, measure::make_problem(task, device.target));
  const std::optional<Artefact> earlier = library.artefact(study.id);
  if (!earlier) {
    throw WorkError("the library has lost the code of its best");
  }
  measure::DeviceOptions timed{.timing = study.timing, .jobs = 1, .seed = study.seed};
  timed.timing.repeat = 0;
  Trial trial;
  checked.ratio = settle_ratio(
      [&](int race) {
        const auto match =
            measure::rematch(task, device, timed, config, *earlier, options.race_s, race % 2 == 1, stop);
        trial = match ? match->trial : Trial();
        return match ? match->ratio : std::nullopt;
      },
      options.tolerance, checked.ratios);
  if (trial.status != Status::ok) {
    checked.verdict = Verdict::failed;
    checked.message = fmt::format("{}: {}", to_string(trial.status), trial.log);
  } else if (!checked.ratio) {
    checked.verdict = Verdict::failed;
    checked.message = "the stored build does not give the answer that today's gives. If that is meant, "
                      "`ridgeline best --remeasure` stores a new one";
  } else {
    checked.verdict = *checked.ratio > 1 + options.tolerance ? Verdict::slower : Verdict::ok;
    checked.message = fmt::format("takes {:.2f}× the time of the stored build", *checked.ratio);
  }
  return !stop.stop_requested();
}

} // namespace

const char* to_string(Verdict verdict) {
  return std::array{"ok", "slower", "failed", "skipped"}[static_cast<int>(verdict)];
}

std::optional<double> settle_ratio(const std::function<std::optional<double>(int race)>& race,
                                   double tolerance, std::vector<double>& ratios) {
  for (int slow = 0, level = 0; std::max(slow, level) <= max_races / 2;) {
    const std::optional<double> ratio = race(slow + level);
    if (!ratio) {
      return std::nullopt;
    }
    ratios.push_back(*ratio);
    ++(*ratio > 1 + tolerance ? slow : level);
    if (level == 2 && slow == 0) {
      break;
    }
  }
  return measure::median(ratios);
}

std::vector<store::StudyId> studies_to_check(store::Library& library) {
  Staleness staleness;
  const auto rank = [&](const store::Study& study) {
    return std::pair(staleness.cause(study).empty(), study.created_unix_s);
  };
  std::vector<store::Study> latest;
  std::multimap<std::string, std::size_t> kernels;
  for (store::Study& best : study::best_studies(library.outlines())) {
    if (!has_kernels(best.kind()) || best.kind() == store::Kind::sweep) {
      continue;
    }
    const auto [first, last] = kernels.equal_range(best.task);
    const auto rival = std::find_if(
        first, last, [&](const auto& each) { return study::are_rivals(latest[each.second], best); });
    if (rival == last) {
      kernels.emplace(best.task, latest.size());
      latest.push_back(std::move(best));
    } else if (rank(best) > rank(latest[rival->second])) {
      latest[rival->second] = std::move(best);
    }
  }
  std::vector<store::StudyId> ids(latest.size());
  std::ranges::transform(latest, ids.begin(), &store::Study::id);
  return ids;
}

std::optional<Checked> check(store::Library& library, store::StudyId id, const CheckOptions& options,
                             const std::stop_token& stop) {
  const double start_s = now_s();
  Checked checked{.study = library.study(id)};
  measure::DeviceInfo device;
  try {
    if (!checked.study.best) {
      throw InputError("it has no ok trial");
    }
    device = device_for(checked.study);
  } catch (const InputError& error) {
    checked.message = error.what();
    return checked;
  }
  checked.change = Staleness().cause(checked.study);
  try {
    if (!judge(library, device, options, stop, checked)) {
      return std::nullopt;
    }
  } catch (const std::runtime_error& error) {
    checked.verdict = Verdict::failed;
    checked.message = error.what();
  }
  checked.wall_s = now_s() - start_s;
  return checked;
}

} // namespace ridgeline::results
