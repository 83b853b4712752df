#include "core/network/lower/vendors.h"

#include "core/runtime/network/network.h"
#include "core/task/keys.h"

#include <algorithm>
#include <cstring>

namespace ridgeline::network {
namespace {

void describe_convolution(Task& task, rl_product& product) {
  Keys& keys = task.keys;
  const std::string layout = keys.at("layout");
  const std::vector<std::int64_t>& output = task.program.tensors[task.program.arguments().back()].shape;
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

rl_product product_of(Task task) {
  const std::vector<std::string> activations{"none", "relu", "relu6", "gelu", "sigmoid", "tanh"};
  rl_product product{.batch = task.op == "matmul" ? read_size(task.keys, "batch") : 1,
                     .block = 1,
                     .w_transposed = task.op == "dense",
                     .w_constant = task.program.tensors[task.program.arguments()[1]].constant,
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

} // namespace

std::string vendor_for(const std::string& task, const measure::DeviceInfo& device) {
  const Task parsed = parse_task_text(task);
  if (parsed.type != Type::f32 || (parsed.op != "conv2d" && parsed.op != "matmul" && parsed.op != "dense")) {
    return "";
  }
  if (parsed.op == "conv2d" && parsed.keys.at("x_layout") != "layout") {
    return "";
  }
  const rl_product product = product_of(parsed);
  std::string name = "oneDNN";
  if (device.target.gpu) {
    // cuDNN pads both sides alike, and it finishes cuBLAS's products too.
    const bool is_even = product.pad[0] == product.pad[2] && product.pad[1] == product.pad[3];
    const bool is_bare = product.has_bias + product.has_residual + product.activation == 0;
    const bool can_finish = product.activation != RL_GELU && std::ranges::count(device.vendors, "cuDNN") > 0;
    name = !is_even || !(is_bare || can_finish) ? "" : product.is_convolution != 0 ? "cuDNN" : "cuBLAS";
  }
  return std::ranges::count(device.vendors, name) > 0 ? name : "";
}

std::vector<std::int64_t> product_numbers(const std::string& task) {
  const rl_product product = product_of(parse_task_text(task));
  std::vector<std::int64_t> numbers(sizeof product / sizeof(std::int64_t));
  std::memcpy(numbers.data(), &product, sizeof product);
  return numbers;
}

} // namespace ridgeline::network
