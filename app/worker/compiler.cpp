#include "core/device/service/serve.h"

int main() {
  return ridgeline::measure::serve_compiles();
}
