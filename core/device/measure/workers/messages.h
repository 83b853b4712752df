// What a device and its workers say to each other. Each request has one reply.
#pragma once

#include "core/device/backend/gpu/context.h"
#include "core/device/measure/workers/wire.h"
#include "core/space/trial/artefact.h"
#include "core/space/trial/target.h"
#include "core/space/trial/test_data.h"
#include "core/space/trial/trial.h"

namespace ridgeline {

inline auto fields(Target& x) {
  return std::tie(x.isa, x.threads, x.l1_bytes, x.l2_bytes, x.l3_bytes, x.gpu, x.accuracy);
}
inline auto fields(Operand& x) {
  return std::tie(x.kind, x.buffer, x.type, x.bytes);
}
inline auto fields(SizedGrid& x) {
  return std::tie(x.size, x.scale, x.unit, x.blocks);
}
inline auto fields(Launch& x) {
  return std::tie(x.kernel, x.grid, x.block, x.shared_bytes, x.operands, x.sized_grid);
}
inline auto fields(Table& x) {
  return std::tie(x.buffer, x.values);
}
inline auto fields(Unit& x) {
  return std::tie(x.language, x.source, x.flags, x.scratch_bytes, x.launches, x.copy, x.tables, x.status);
}
inline auto fields(Artefact& x) {
  return std::tie(x.isa, x.object, x.source, x.image, x.unit);
}
inline auto fields(Baseline& x) {
  return std::tie(x.peak_gflops, x.vendor, x.vendor_time_s, x.vendor_ci_s);
}
inline auto fields(Calibration& x) {
  return std::tie(x.best_samples_s, x.settled_samples_s, x.vendor_time_s, x.vendor_ci_s, x.peak_gflops,
                  x.whole_check_s);
}

inline auto fields(DataFile& x) {
  return std::tie(x.path, x.offset);
}
inline auto fields(Buffer& x) {
  return std::tie(x.name, x.type, x.count, x.role, x.fill, x.low, x.high, x.file, x.expected,
                  x.is_range_open);
}
inline auto fields(TestData& x) {
  return std::tie(x.buffers, x.tolerance);
}

namespace gpu {

inline auto fields(Binary& x) {
  return std::tie(x.code, x.symbols, x.resources);
}
inline auto fields(GpuInfo& x) {
  return std::tie(x.model, x.driver, x.memory_bytes, x.target, x.vendors, x.has_energy);
}

} // namespace gpu

} // namespace ridgeline

namespace ridgeline::measure {

// A request's first byte.
enum class Verb : char {
  build,
  assemble,
  set_up,
  baseline,
  adopt,
  measure,
  race,
  survey,
  architectures,
  read_code,
  widen
};
// A reply's first byte. After `failed` comes the cause, as text.
enum class Answer : char { done, failed };

struct BuildRequest {
  std::string task;
  Target target;
  Config config;
  double timeout_s = 0;
  bool takes_turns = false; // Build only between timed spans.
  // Set for a build that another machine runs: the dot-product instructions that it has.
  std::optional<std::vector<std::string>> extensions;

  // The rest is for `ridgeline-compiler`, which builds the unit and reads no task.
  std::string device;
  Unit unit;
  std::string place; // These two are the recipe's.
  std::vector<std::string> constants;
  std::int64_t rehearsal_bytes = 0; // For rehearsing on PoCL; 0 for none.
};
inline auto fields(BuildRequest& x) {
  return std::tie(x.task, x.target, x.config, x.timeout_s, x.takes_turns, x.extensions, x.device, x.unit,
                  x.place, x.constants, x.rehearsal_bytes);
}

struct BuildReply {
  Artefact artefact;
  double build_s = 0;
  Status status = Status::ok;
  std::string log;
  std::map<std::string, double> metrics;
};
inline auto fields(BuildReply& x) {
  return std::tie(x.artefact, x.build_s, x.status, x.log, x.metrics);
}

// Artefact::image, on a GPU.
struct GpuImage {
  Unit unit;
  gpu::Binary binary;
};
inline auto fields(GpuImage& x) {
  return std::tie(x.unit, x.binary);
}

struct SurveyReply {
  std::vector<gpu::GpuInfo> gpus;
  std::string reason; // Why there are none.
  std::string remedy;
};
inline auto fields(SurveyReply& x) {
  return std::tie(x.gpus, x.reason, x.remedy);
}

// The reply is the sentence on how answers are checked.
struct RunnerSetup {
  std::string task;
  Target target;
  TimingOptions timing;
  std::uint64_t seed = 0;
  double budget_s = 60; // The study's, which limits the time for checks.
  std::string device = "cpu";
  bool measures_energy = false;
  bool reads_counters = false;
  // For kernels that take sizes with each call: those at which `task` is the one that they compute.
  std::vector<std::int64_t> sizes;

  // For a user's kernel, in place of `task`.
  std::optional<TestData> test_data;
  std::string reference_image; // Both are empty where files give every answer.
  std::string reference_name;
  std::optional<Type> peak_type; // Empty where no peak applies.
  double flops = 0;
};
inline auto fields(RunnerSetup& x) {
  return std::tie(x.task, x.target, x.timing, x.seed, x.budget_s, x.device, x.measures_energy,
                  x.reads_counters, x.sizes, x.test_data, x.reference_image, x.reference_name, x.peak_type,
                  x.flops);
}

// Makes a kernel the best so far, if it gives the right answer.
struct AdoptRequest {
  std::string image;
  double time_s = 0;
};
inline auto fields(AdoptRequest& x) {
  return std::tie(x.image, x.time_s);
}

struct MeasureRequest {
  std::string image;
  std::optional<double> deadline_s;
};
inline auto fields(MeasureRequest& x) {
  return std::tie(x.image, x.deadline_s);
}

struct Measurement {
  Status status = Status::ok;
  std::string log;
  double time_s = 0;
  double ci_s = 0;
  std::vector<double> samples_s;
  double check_s = 0;
  double measure_s = 0;
  bool is_best = false;
  std::map<std::string, double> metrics;
  Calibration calibration;
};
inline auto fields(Measurement& x) {
  return std::tie(x.status, x.log, x.time_s, x.ci_s, x.samples_s, x.check_s, x.measure_s, x.is_best,
                  x.metrics, x.calibration);
}

struct RaceRequest {
  std::vector<std::string> images;
  double end_s = 0;
  // Otherwise the winner gets only the ordinary check, and the time for loading and checks is added to
  // `end_s`.
  bool is_final = true;
};
inline auto fields(RaceRequest& x) {
  return std::tie(x.images, x.end_s, x.is_final);
}

struct Placing {
  std::size_t image = 0;
  double time_s = 0;
  double ci_s = 0;
};

// An entrant that gave a wrong answer.
struct Rejection {
  std::size_t image = 0;
  std::string log;
};
inline auto fields(Rejection& x) {
  return std::tie(x.image, x.log);
}

struct RaceReply {
  std::vector<Placing> placings; // Fastest first.
  Calibration calibration;       // Its samples are the winner's.
  std::vector<Rejection> rejections;
};
inline auto fields(RaceReply& x) {
  return std::tie(x.placings, x.calibration, x.rejections);
}

} // namespace ridgeline::measure
