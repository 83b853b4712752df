#include "core/device/service/runner/harness.h"
#include "core/device/service/serve.h"

int main() {
  return ridgeline::measure::serve_runs(ridgeline::measure::make_cpu_harness);
}
