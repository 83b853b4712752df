// What the study of a range of sizes has found: its kernels, the piece of the range that each serves, and
// their speed at some sizes. It is stored as the study's artefact with the kernels' code, so the study
// exports without the studies of its tuned sizes.
#pragma once

#include "core/library/store/library.h"
#include "core/task/size_ranges.h"

namespace ridgeline::study {

// It is built for the whole range, so any number of pieces can share it and its copy of the constants.
struct RangeKernel {
  std::string config; // As `--config` takes it.
  std::string isa;    // These three are its Artefact's.
  std::string object;
  std::optional<Unit> unit;
};

// Every combination of sizes from `low` to `high`, both included.
struct Piece {
  SizeValues low;
  SizeValues high;
  std::size_t kernel = 0;

  [[nodiscard]] bool holds(const SizeValues& sizes) const;
  bool operator==(const Piece&) const = default;
};

// Its times were taken in turn, so their ratios hold however the machine drifts.
struct SizePoint {
  SizeValues sizes;
  double flops = 0; // These two are of one call at those sizes.
  double bytes = 0;
  bool is_tuned = false;
  std::optional<double> time_s;   // Of the piece's kernel. Empty until there are pieces.
  std::optional<double> single_s; // Of the fastest kernel that was built for these sizes alone.
  std::string vendor;
  std::optional<double> vendor_s;

  // In GFLOPS, or in GiB/s if the study has no flops, for a call that takes so long.
  [[nodiscard]] double speed(const store::Study& study, double call_s) const;
  // The share of the single-size kernel's speed that the piece's lacks: 0.05 for 0.95×. Negative if it is the
  // faster.
  [[nodiscard]] std::optional<double> loss() const;
};

struct RangeReport {
  std::vector<tensor::Size> sizes;
  std::vector<SizeValues> tuned;
  std::int64_t size_trials = 0; // Of the tuned sizes' studies together.
  std::vector<RangeKernel> kernels;
  std::vector<Piece> pieces;         // They cover the range once, in rising order.
  std::vector<SizePoint> points;     // In rising order.
  std::vector<std::string> rejected; // A sentence for each config that failed as a kernel for the range.

  // Among the sizes that were measured and not tuned. Null if there is none.
  [[nodiscard]] const SizePoint* worst_untuned() const;
  // "m=1..4 n=64"
  [[nodiscard]] std::string text_of(const Piece& piece) const;
};

// The piece must exist.
[[nodiscard]] const Piece& piece_at(const std::vector<Piece>& pieces, const SizeValues& sizes);

[[nodiscard]] Artefact to_artefact(const RangeReport& report);
// Empty if the study has only just been made. Throws InputError if it is damaged or from a newer release.
[[nodiscard]] RangeReport range_report_of(store::Library& library, store::StudyId id);

// The study that has tuned these sizes for a range, unless it has been deleted.
[[nodiscard]] std::optional<store::Study> study_of_size(store::Library& library, const store::Study& range,
                                                        const SizeValues& sizes);

} // namespace ridgeline::study
