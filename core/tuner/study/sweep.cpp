#include "core/tuner/study/sweep.h"

#include "core/base/error.h"
#include "core/device/measure/workers/statistics.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::study {
namespace {

// Every cell is a result, so each gets the same few samples, however slow it is.
constexpr int grid_samples = 3;
constexpr int curve_samples = 7; // Most of its calls are short.
constexpr double timeout_s = 60;

} // namespace

StudyPlan sweep_plan(const measure::DeviceInfo& device, const std::map<std::string, std::string>& keys) {

  const Sweep sweep = make_sweep(keys, device.target, device.memory_bytes);
  StudyPlan plan{.task = sweep_task(sweep),
                 .device = device.name,
                 .strategy = "grid",
                 .timing = {.repeat = sweep.is_grid() ? grid_samples : curve_samples, .timeout_s = timeout_s},
                 .transfer = false,
                 .objective = sweep.is_grid() ? "time" : "max:gib_s"};
  plan.budget.trials = static_cast<std::int64_t>(plan.task.kernel()->space.size().count);
  return plan;
}

Cells::Cells(const store::Study& study) : is_revised_(study.revision > 0) {
  if (study.kind() != store::Kind::sweep) {
    throw InputError(fmt::format("study {} is not a bandwidth sweep", study.id));
  }
  sweep_ = sweep_of(study.task).value();
  const Space space(sweep_.knobs());
  for (auto config = space.next(std::nullopt); config; config = space.next(config)) {
    const SweepPoint point = point_of(sweep_, *config);
    positions_[point] = cells_.size();
    cells_.push_back({point, *config, blocks_of(sweep_, point), bytes_of(sweep_, point)});
  }
}

void Cells::add(const Trial& trial) {
  Cell& cell = cells_[positions_.at(point_of(sweep_, trial.config))];
  cell.trial = trial.number;
  cell.status = trial.status;
  // Until a race revises it, a cell's time is the median of its samples.
  cell.time_s = is_revised_ || trial.samples_s.empty() ? trial.time_s : measure::median(trial.samples_s);
}

const Cell* Cells::find(const SweepPoint& point) const {
  const auto found = positions_.find(point);
  return found == positions_.end() ? nullptr : &cells_[found->second];
}

const Cell* Cells::best() const {
  const Cell& fastest = *std::ranges::max_element(cells_, {}, &Cell::gib_s);
  return fastest.ok() ? &fastest : nullptr;
}

Cells read_cells(store::Library& library, const store::Study& study) {
  Cells cells(study);
  library.for_each_trial(study.id, [&](const Trial& trial) { cells.add(trial); });
  return cells;
}

std::optional<double> rated_gib_s(const store::Study& study, const Sweep& sweep) {
  const double rated = study.target.gpu ? study.target.gpu->rated_bytes_per_s : 0;
  return rated > 0 && sweep.pattern != Pattern::transfer ? std::optional(rated * 0x1p-30) : std::nullopt;
}

std::string describe(const Sweep& sweep, const SweepPoint& point) {
  return sweep.is_grid() ? fmt::format("bx={} tx={} vec={}", point.bx, point.tx, point.vec)
                         : size_name(point.kib) + ", " + curve_name(sweep, point);
}

std::string curve_name(const Sweep& sweep, const SweepPoint& point) {
  if (sweep.pattern == Pattern::transfer) {
    return fmt::format("to {}, {}", point.to_device ? "device" : "host",
                       point.pinned ? "pinned" : "pageable");
  }
  return sweep.language == Language::c ? fmt::format("{} thread{}", point.tx, point.tx == 1 ? "" : "s")
                                       : fmt::format("bx={} tx={}", point.bx, point.tx);
}

std::string size_name(std::int64_t kib) {
  const auto size = static_cast<double>(kib);
  return kib < 1 << 10   ? fmt::format("{} KiB", kib)
         : kib < 1 << 20 ? fmt::format("{:.4g} MiB", size * 0x1p-10)
                         : fmt::format("{:.4g} GiB", size * 0x1p-20);
}

} // namespace ridgeline::study
