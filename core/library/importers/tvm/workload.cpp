#include "core/library/importers/tvm/workload.h"

#include "core/base/text.h"
#include "core/library/importers/values.h"

#include <fmt/format.h>

#include <algorithm>

namespace ridgeline::importers {
namespace {

using Sizes = std::vector<std::int64_t>;

constexpr std::int64_t largest_size = (std::int64_t{1} << 31) - 1;

// Of a list, or a number as a list of one. Empty unless all are whole and in range.
Sizes sizes_of(const Json& json, std::int64_t minimum) {
  Sizes sizes;
  for (const Json& item : json.is_number() ? std::vector{json} : json.items) {
    if (item.kind != Json::Kind::integer || item.integer < minimum || item.integer > largest_size) {
      return {};
    }
    sizes.push_back(item.integer);
  }
  return sizes;
}

// AutoTVM has the shape before the type, and MetaSchedule after it.
Sizes shape_of(const Json& tensor) {
  return tensor.at(0).text == "TENSOR" ? sizes_of(tensor.at(tensor.at(1).text.empty() ? 1 : 2), 1) : Sizes();
}

std::string dtype_of(const Json& tensor) {
  static const std::map<std::string, std::string> names{{"float32", "f32"}, {"float64", "f64"},
                                                        {"float16", "f16"}, {"bfloat16", "bf16"},
                                                        {"int8", "i8"},     {"uint8", "u8"}};
  const auto name = names.find(tensor.at(1).text + tensor.at(2).text);
  return name == names.end() ? "" : name->second;
}

double flops_of(const Sizes& extents) {
  double flops = 2;
  for (const std::int64_t extent : extents) {
    flops *= static_cast<double>(extent);
  }
  return flops;
}

Sizes pair_of(const Json& json) {
  Sizes sizes = sizes_of(json, 1);
  return sizes.size() == 1 ? Sizes(2, sizes[0]) : sizes.size() == 2 ? sizes : Sizes();
}

// Top, left, bottom and right. TVM's "SAME" pads a window's span less one, with the larger half first.
Sizes padding_of(const Json& json, std::int64_t span_h, std::int64_t span_w) {
  const Sizes given = json.text == "VALID" ? Sizes{0} : sizes_of(json, 0);
  return json.text == "SAME" ? Sizes{span_h / 2, span_w / 2, (span_h - 1) / 2, (span_w - 1) / 2}
         : given.size() == 1 ? Sizes(4, given[0])
         : given.size() == 2 ? Sizes{given[0], given[1], given[0], given[1]}
         : given.size() == 4 ? given
                             : Sizes();
}

std::string list_key(const char* name, const Sizes& sizes, std::int64_t usual) {
  const bool is_even = std::ranges::count(sizes, sizes[0]) == std::ssize(sizes);
  return !is_even            ? fmt::format(" {}={}", name, fmt::join(sizes, ","))
         : sizes[0] == usual ? ""
                             : fmt::format(" {}={}", name, sizes[0]);
}

// (data, kernel, strides, padding, [dilation,] ...). The earliest logs have no dilation.
void read_conv(const std::string& name, const Json& arguments, LogTask& task) {
  Sizes x = shape_of(arguments.at(0));
  Sizes w = shape_of(arguments.at(1));
  const auto mentions = [&](const char* layout) {
    return std::ranges::count(arguments.items, layout, &Json::text) > 0;
  };
  const bool is_depthwise = name.starts_with("depthwise");
  const bool is_nhwc = name.find("nhwc") != std::string::npos || mentions("NHWC");
  if (x.size() != 4 || w.size() != 4 || name.find("hwcn") != std::string::npos || mentions("HWCN")) {
    return;
  }
  if (is_nhwc) {
    x = {x[0], x[3], x[1], x[2]};
    w = is_depthwise ? Sizes{w[2], w[3], w[0], w[1]} : Sizes{w[3], w[2], w[0], w[1]};
  }
  // A depthwise kernel is (channels, multiplier, height, width).
  const std::int64_t groups = is_depthwise ? x[1] : x[1] / w[1];
  const std::int64_t oc = is_depthwise ? w[0] * w[1] : w[0];
  const bool fits =
      is_depthwise ? w[0] == x[1] : groups * w[1] == x[1] && (groups == 1 || name.starts_with("group"));
  const Sizes stride = pair_of(arguments.at(2));
  const Sizes dilation =
      arguments.at(4).text.empty() && arguments.items.size() > 4 ? pair_of(arguments.at(4)) : Sizes{1, 1};
  if (!fits || stride.empty() || dilation.empty()) {
    return;
  }
  const std::int64_t span_h = (w[2] - 1) * dilation[0] + 1;
  const std::int64_t span_w = (w[3] - 1) * dilation[1] + 1;
  const Sizes pad = padding_of(arguments.at(3), span_h, span_w);
  if (pad.empty() || x[2] + pad[0] + pad[2] < span_h || x[3] + pad[1] + pad[3] < span_w) {
    return;
  }
  task.flops = flops_of({x[0], oc, (x[2] + pad[0] + pad[2] - span_h) / stride[0] + 1,
                         (x[3] + pad[1] + pad[3] - span_w) / stride[1] + 1, x[1] / groups, w[2], w[3]});
  task.workload =
      fmt::format("conv2d n={} ic={} h={} w={} oc={} kh={} kw={}", x[0], x[1], x[2], x[3], oc, w[2], w[3]) +
      list_key("stride", stride, 1) + list_key("pad", pad, 0) + list_key("dilation", dilation, 1) +
      list_key("groups", {groups}, 1) + (is_nhwc ? " layout=nhwc" : "");
}

// The flags for transposing each operand come last, where a template has them.
void read_product(const std::string& name, const Json& arguments, LogTask& task) {
  const Sizes a = shape_of(arguments.at(0));
  const Sizes b = shape_of(arguments.at(1));
  if (a.size() != b.size() || a.size() < 2 || a.size() > 3 || (a.size() == 3 && a[0] != b[0])) {
    return;
  }
  const bool has_flags = arguments.items.size() == 6 && !name.starts_with("dense");
  const bool a_turned = has_flags && arguments.at(4).integer != 0;
  const bool b_turned = has_flags ? arguments.at(5).integer != 0 : !name.starts_with("matmul");
  const std::size_t row = a.size() - 2;
  const std::int64_t batch = row == 1 ? a[0] : 1;
  const std::int64_t m = a[row + (a_turned ? 1 : 0)];
  const std::int64_t k = a[row + (a_turned ? 0 : 1)];
  const std::int64_t n = b[row + (b_turned ? 0 : 1)];
  if (b[row + (b_turned ? 1 : 0)] != k) {
    return;
  }
  task.flops = flops_of({batch, m, n, k});
  const std::string sizes = fmt::format("m={} n={} k={}", m, n, k);
  task.workload = a_turned || (b_turned && batch > 1)
                      ? fmt::format("--expr 'C[b,m,n] += A[b,{}] * B[b,{}]' b={} {}",
                                    a_turned ? "k,m" : "m,k", b_turned ? "n,k" : "k,n", batch, sizes)
                  : b_turned ? "dense " + sizes
                             : "matmul " + sizes + list_key("batch", {batch}, 1);
}

} // namespace

void find_workload(const Json& arguments, LogTask& task) {
  std::string name = plain_word(task.name);
  for (const std::string_view prefix : {"topi_nn_", "topi_x86_", "t_"}) {
    name.erase(0, name.starts_with(prefix) ? prefix.size() : 0);
  }
  // These have other arithmetic, or weights that were transformed beforehand.
  if (name.find("transpose") != std::string::npos || name.find("without") != std::string::npos) {
    return;
  }
  if (name.starts_with("conv2d") || name.starts_with("depthwise_conv2d") ||
      name.starts_with("group_conv2d")) {
    read_conv(name, arguments, task);
  } else if (name == "matmul_nt" || name == "nt_matmul") {
    read_product("dense", arguments, task);
  } else if (name.starts_with("dense") || name.starts_with("matmul") || name.starts_with("batch_matmul")) {
    read_product(name, arguments, task);
  }
  const std::string dtype = dtype_of(arguments.at(0));
  task.workload = task.workload.empty() || dtype.empty() ? "" : task.workload + " dtype=" + dtype;
}

} // namespace ridgeline::importers
