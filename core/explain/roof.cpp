#include "core/explain/roof.h"

#include "core/base/units.h"
#include "core/tuner/study/sweep.h"
#include "core/tuner/study/work.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::analysis {
namespace {

double capacity_of(const std::string& level, const Target& target) {
  return level == "memory" ? HUGE_VAL
                           : static_cast<double>(level == "L1"   ? target.l1_bytes * target.threads
                                                 : level == "L2" ? target.l2_bytes * target.threads
                                                                 : target.l3_bytes);
}

// That of the nearest level that holds the data, unless the kernel outruns it and so must find some in a
// nearer one. Data that dwarfs the caches does come from memory, so then it is the ceiling that is low.
std::optional<Roof> memory_roof(const store::Study& study, const Ceilings& ceilings) {
  std::optional<Roof> roof;
  for (const Ceiling& ceiling : ceilings.levels) {
    if (const double time_s = *study.bytes / ceiling.bytes_per_s; time_s <= study.best->time_s) {
      roof = {ceiling.level, time_s,
              fmt::format("A call moves {}, and {} was measured at {} GiB/s.", format_bytes(*study.bytes),
                          ceiling.level, format_number(ceiling.bytes_per_s * 0x1p-30))};
    } else if (ceiling.level == "memory" && dwarfs_caches(*study.bytes, study.target)) {
      roof = {ceiling.level, study.best->time_s,
              fmt::format("It is faster than the {} GiB/s at which memory was measured.",
                          format_number(ceiling.bytes_per_s * 0x1p-30))};
    }
    if (*study.bytes <= capacity_of(ceiling.level, study.target) && !study.timing.flush_cache) {
      break;
    }
  }
  return roof;
}

} // namespace

bool dwarfs_caches(double bytes, const Target& target) {
  return bytes > 2 * static_cast<double>(target.l3_bytes);
}

bool may_be_memory_bound(const store::Study& study) {
  return study.bytes && study.best &&
         (study.kind() == store::Kind::generated || study.kind() == store::Kind::user_kernel);
}

std::optional<Roof> roof_of(const store::Study& study, const Ceilings& ceilings) {
  std::optional<Roof> roof = may_be_memory_bound(study) ? memory_roof(study, ceilings) : std::nullopt;
  if (const double peak = study.baseline.peak_gflops.value_or(0); peak > 0 && study.flops > 0) {
    const study::Work work = study.best ? study::work_of(study, study.best->config) : study::Work();
    if (const double time_s = 1e-9 * work.share * *study.flops / peak; !roof || time_s > roof->time_s) {
      const std::string note = work.note();
      roof = {"peak", time_s,
              fmt::format("The measured multiply-add peak is {} GFLOPS{}{}.", format_number(peak),
                          note.empty() ? "" : ", and ", note)};
    }
  }
  return roof;
}

} // namespace ridgeline::analysis
