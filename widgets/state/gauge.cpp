#include "widgets/state/gauge.h"

#include "core/base/units.h"

namespace ridgeline::widgets {

Gauge Gauge::of(const store::Study& study) {
  if (study.objective != "time") {
    const bool maximises = study.objective.starts_with("max:");
    const std::string name = study.objective.substr(maximises || study.objective.starts_with("min:") ? 4 : 0);
    return {name == "gib_s"    ? "GiB/s"
            : name == "energy" ? "joules"
                               : name,
            "result", maximises ? 1.0 : 0.0, false};
  }
  if (study.flops > 0) {
    return {"GFLOPS", "gflops", *study.flops * 1e-9};
  }
  return study.bytes > 0 ? Gauge{"GiB/s", "gib_s", *study.bytes * 0x1p-30} : Gauge();
}

std::string Gauge::text(double figure) const {
  return is_time() ? format_time(figure) : format_number(figure);
}

std::string Gauge::describe(double cost) const {
  return text(figure(cost)) + (is_time() ? "" : " " + name);
}

} // namespace ridgeline::widgets
