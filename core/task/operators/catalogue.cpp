#include "core/task/operators/catalogue.h"

#include "core/task/operators/operators.h"

namespace ridgeline {

const std::vector<Operator>& catalogue() {
  using namespace operators;
  static const std::vector<Operator> all{matmul(),  dense(),     conv2d(),           conv3d(),    pool2d(),
                                         blur(),    outer(),     mttkrp(),           bsr_dense(), map(),
                                         softmax(), transpose(), conv_transpose2d(), attention(), layernorm(),
                                         rmsnorm(), rotary(),    gated_mlp()};
  return all;
}

} // namespace ridgeline
