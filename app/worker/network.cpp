#include "core/measure/service/serve.h"
#include "core/network/service/heat.h"

int main() {
  using namespace ridgeline;
  return measure::serve([](measure::Verb /*verb*/, std::string_view body) {
    return measure::wire::encode(network::run_heat(measure::wire::decode<network::Heat>(body)));
  });
}
