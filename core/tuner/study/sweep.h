// Plans a bandwidth sweep as a study over every cell, and reads a stored one back as cells.
#pragma once

#include "core/task/sweep/sweep.h"
#include "core/tuner/study/study.h"

namespace ridgeline::study {

// `keys` are those that the user gave. Throws InputError.
[[nodiscard]] StudyPlan sweep_plan(const measure::DeviceInfo& device,
                                   const std::map<std::string, std::string>& keys);

struct Cell {
  SweepPoint point;
  Config config;
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;
  std::int64_t trial = 0; // Its number, or 0 until it is measured.
  Status status = Status::ok;
  double time_s = 0; // The median of its samples.

  [[nodiscard]] bool ok() const { return trial > 0 && status == Status::ok; }
  // 0 unless it is ok.
  [[nodiscard]] double gib_s() const { return ok() ? static_cast<double>(bytes) / time_s * 0x1p-30 : 0; }
};

// A sweep and all its cells, in the order of its knobs.
class Cells {
public:
  // Throws InputError if the study is no sweep.
  explicit Cells(const store::Study& study);
  void add(const Trial& trial);

  [[nodiscard]] const Sweep& sweep() const { return sweep_; }
  [[nodiscard]] const std::vector<Cell>& all() const { return cells_; }
  // Both are null if there is none.
  [[nodiscard]] const Cell* find(const SweepPoint& point) const;
  [[nodiscard]] const Cell* best() const;

private:
  bool is_revised_;
  Sweep sweep_;
  std::vector<Cell> cells_;
  std::map<SweepPoint, std::size_t> positions_;
};

[[nodiscard]] Cells read_cells(store::Library& library, const store::Study& study);

// The memory's rated GiB/s, if the device has a rating and the pattern is bound by it.
[[nodiscard]] std::optional<double> rated_gib_s(const store::Study& study, const Sweep& sweep);
// "bx=8 tx=32 vec=4", "48 KiB, 2 threads", "4 MiB, to device, pinned"
[[nodiscard]] std::string describe(const Sweep& sweep, const SweepPoint& point);
// The curve that a point lies on, in a sweep that is no grid: "2 threads", "to device, pinned"
[[nodiscard]] std::string curve_name(const Sweep& sweep, const SweepPoint& point);
// "48 KiB", "1.5 MiB"
[[nodiscard]] std::string size_name(std::int64_t kib);

} // namespace ridgeline::study
