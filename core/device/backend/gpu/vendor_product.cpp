#include "core/device/backend/gpu/vendor_product.h"

#include "core/task/keys.h"

#include <algorithm>

namespace ridgeline {
namespace {

void describe_convolution(Task& task, rl_product& product) {
  Keys& keys = task.keys;
  const std::string layout = keys.at("layout");
  const std::vector<std::int64_t>& output = task.program().tensors[task.program().arguments().back()].shape;
  product.is_convolution = 1;
  product.channels_last = layout == "nhwc";
  product.block = output.size() == 5 ? output.back() : 1;
  product.oh = output[product.channels_last != 0 ? 1 : 2];
  product.ow = output[product.channels_last != 0 ? 2 : 3];
  for (const auto& [key, field] :
       {std::pair("n", &product.n), std::pair("ic", &product.ic), std::pair("oc", &product.oc),
        std::pair("h", &product.h), std::pair("w", &product.w), std::pair("kh", &product.kh),
        std::pair("kw", &product.kw), std::pair("groups", &product.groups)}) {
    *field = read_size(keys, key);
  }
  std::ranges::copy(read_list(keys, "stride", 2, 1, ""), std::begin(product.stride));
  std::ranges::copy(read_list(keys, "dilation", 2, 1, ""), std::begin(product.dilation));
  std::ranges::copy(read_list(keys, "pad", 4, 0, ""), std::begin(product.pad));
}

} // namespace

rl_product product_of(Task task) {
  const std::vector<std::string> activations{"none", "relu", "relu6", "gelu", "sigmoid", "tanh"};
  rl_product product{.batch = task.op == "matmul" ? read_size(task.keys, "batch") : 1,
                     .block = 1,
                     .w_transposed = task.op == "dense",
                     .w_constant = task.program().tensors[task.program().arguments()[1]].constant,
                     .has_bias = task.keys.at("bias") == "1",
                     .has_residual = task.keys.at("residual") == "1",
                     .activation = std::ranges::find(activations, task.keys.at("act")) - activations.begin()};
  if (task.op == "conv2d") {
    describe_convolution(task, product);
  } else {
    product.n = read_size(task.keys, "m");
    product.ic = read_size(task.keys, "k");
    product.oc = read_size(task.keys, "n");
  }
  return product;
}

} // namespace ridgeline
