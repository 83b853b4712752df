#include "core/device/service/serve.h"
#include "core/network/service/end_to_end_run.h"

int main() {
  using namespace ridgeline;
  return measure::serve([](measure::Verb /*verb*/, std::string_view body) {
    return measure::wire::encode(network::run_end_to_end(measure::wire::decode<network::EndToEndRun>(body)));
  });
}
