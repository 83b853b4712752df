#include "core/network/lower/vendors.h"

#include "core/device/backend/gpu/vendor_product.h"

#include "core/task/operators/low_bit.h"
#include <algorithm>
#include <cstring>

namespace ridgeline::network {

std::string vendor_for(const std::string& task, const measure::DeviceInfo& device) {
  const Task parsed = parse_task_text(task);
  if (parsed.type != Type::f32 || operators::is_low_bit(parsed.keys) ||
      (parsed.op != "conv2d" && parsed.op != "matmul" && parsed.op != "dense")) {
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
