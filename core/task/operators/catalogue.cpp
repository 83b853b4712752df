#include "core/task/operators/catalogue.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/operators/operators.h"

#include <fmt/core.h>

namespace ridgeline {

const std::vector<Operator>& catalogue() {
  using namespace operators;
  static const std::vector<Operator> all{matmul(),  dense(),     conv2d(),           conv3d(),    pool2d(),
                                         blur(),    outer(),     mttkrp(),           bsr_dense(), map(),
                                         softmax(), transpose(), conv_transpose2d(), attention(), layernorm(),
                                         rmsnorm(), rotary(),    gated_mlp()};
  return all;
}

const Operator& find_operator(const std::string& name) {
  std::vector<std::string> known;
  for (const Operator& op : catalogue()) {
    if (op.name == name) {
      return op;
    }
    known.push_back(op.name);
  }
  throw InputError(name.empty() || name.find('=') != std::string::npos
                       ? fmt::format("name an operator ({}), or give --expr", join(known, ", "))
                       : unknown_name("operator", name, known));
}

} // namespace ridgeline
