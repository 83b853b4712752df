#include "core/tuner/study/traces/traced_task.h"

#include "core/base/text.h"
#include "core/profiler/trace/loose_json.h"
#include "core/profiler/trace/names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

namespace ridgeline::study {
namespace {

using Numbers = std::vector<std::int64_t>;

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  trace::LooseJson(trace::bare(list)).items([&](std::string_view item) { items.push_back(item); });
  return items;
}

// Empty unless all are whole numbers of a size that can be multiplied.
Numbers numbers_of(std::string_view list, std::int64_t minimum) {
  Numbers numbers;
  for (const std::string_view item : items_of(list)) {
    numbers.push_back(parse_integer(item).value_or(-1));
    if (numbers.back() < minimum || numbers.back() > INT32_MAX) {
      return {};
    }
  }
  return numbers;
}

// Of all but the last `spare`. It stops growing where no task could be so large.
std::int64_t leading(const Numbers& shape, std::size_t spare) {
  std::int64_t product = 1;
  for (std::size_t i = 0; i + spare < shape.size(); ++i) {
    product = std::min<std::int64_t>(product * shape[i], INT32_MAX);
  }
  return product;
}

struct Inputs {
  std::vector<std::string_view> shapes;
  std::vector<std::string_view> values;
  std::vector<std::string_view> strides;

  // Whether that axis has several elements, which are next to each other in memory.
  [[nodiscard]] bool is_innermost(std::size_t i, std::size_t axis) const {
    const Numbers steps = i < strides.size() ? numbers_of(strides[i], 0) : Numbers();
    const Numbers extents = shape(i);
    return axis < steps.size() && axis < extents.size() && steps[axis] == 1 && extents[axis] > 1;
  }

  [[nodiscard]] Numbers shape(std::size_t i) const {
    return i < shapes.size() ? numbers_of(shapes[i], 1) : Numbers();
  }
  [[nodiscard]] std::string_view value(std::size_t i) const {
    return i < values.size() ? trace::bare(values[i]) : "";
  }
};

std::optional<TracedTask> product_task(const Inputs& inputs, std::size_t first, bool adds) {
  const Numbers a = inputs.shape(first);
  const Numbers b = inputs.shape(first + 1);
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2]) {
    return std::nullopt;
  }
  // Against one matrix, a batch is only more rows.
  const bool batched = b.size() > 2;
  const bool b_is_transposed = b.back() > 1 && inputs.is_innermost(first + 1, b.size() - 2);
  TracedTask task{fmt::format("{} m={} n={} k={}{}{}", b_is_transposed && !batched ? "dense" : "matmul",
                              batched ? a[a.size() - 2] : leading(a, 1), b.back(), a.back(),
                              batched ? fmt::format(" batch={}", std::max(leading(a, 2), leading(b, 2))) : "",
                              adds ? " bias=1" : "")};
  if ((b_is_transposed && batched) || (a.back() > 1 && inputs.is_innermost(first, a.size() - 2))) {
    task.caveat = "an operand was transposed, and this task takes it as a plain one";
  }
  return task;
}

std::optional<TracedTask> linear_task(const Inputs& inputs) {
  const Numbers x = inputs.shape(0);
  const Numbers w = inputs.shape(1);
  if (x.empty() || w.size() != 2 || x.back() != w[1]) {
    return std::nullopt;
  }
  return TracedTask{fmt::format("dense m={} n={} k={}{}", leading(x, 1), w[0], w[1],
                                inputs.shape(2).empty() ? "" : " bias=1")};
}

std::optional<TracedTask> conv_task(const Inputs& inputs) {
  const Numbers x = inputs.shape(0);
  const Numbers w = inputs.shape(1);
  const bool transposed = inputs.value(6) == "True";
  if (x.size() != 4 || w.size() != 4 || x[1] % w[1] != 0 || transposed) {
    return std::nullopt;
  }
  TracedTask task{fmt::format("conv2d n={} ic={} h={} w={} oc={} kh={} kw={}{}{}", x[0], x[1], x[2], x[3],
                              w[0], w[2], w[3], x[1] == w[1] ? "" : fmt::format(" groups={}", x[1] / w[1]),
                              inputs.shape(2).empty() ? "" : " bias=1")};
  task.text += inputs.is_innermost(0, 1) && x[2] * x[3] > 1 ? " layout=nhwc" : "";
  const Numbers stride = numbers_of(inputs.value(3), 1);
  const Numbers pad = numbers_of(inputs.value(4), 0);
  const Numbers dilation = numbers_of(inputs.value(5), 1);
  if (stride.empty() || pad.empty() || dilation.empty()) {
    task.caveat = "the trace has no stride, padding or dilation, so check those";
  } else {
    task.text += fmt::format(" stride={0},{1} pad={2},{3},{2},{3} dilation={4},{5}", stride.front(),
                             stride.back(), pad.front(), pad.back(), dilation.front(), dilation.back());
  }
  return task;
}

} // namespace

std::optional<TracedTask> traced_task(std::string_view name, std::string_view detail) {
  const Inputs inputs{items_of(trace::member(detail, "Input Dims")),
                      items_of(trace::member(detail, "Concrete Inputs")),
                      items_of(trace::member(detail, "Input Strides"))};
  std::optional<TracedTask> task;
  if (name == "aten::mm" || name == "aten::bmm" || name == "aten::matmul") {
    task = product_task(inputs, 0, false);
  } else if (name == "aten::addmm" || name == "aten::baddbmm") {
    task = product_task(inputs, 1, inputs.shape(0).size() == 1);
  } else if (name == "aten::linear") {
    task = linear_task(inputs);
  } else if (name == "aten::conv2d" || name == "aten::convolution" || name == "aten::_convolution") {
    task = conv_task(inputs);
  }
  const std::vector<std::string_view> types = items_of(trace::member(detail, "Input type"));
  if (task && !types.empty()) {
    static const std::map<std::string_view, const char*> known{
        {"float", "f32"}, {"double", "f64"}, {"c10::Half", "f16"}, {"c10::BFloat16", "bf16"}};
    const auto type = known.find(trace::bare(types.front()));
    if (type == known.end()) {
      return std::nullopt;
    }
    task->text += fmt::format(" dtype={}", type->second);
  }
  return task;
}

std::optional<Launch> traced_launch(std::string_view name, std::string_view detail) {
  const Numbers grid = numbers_of(trace::member(detail, "grid"), 1);
  const Numbers block = numbers_of(trace::member(detail, "block"), 1);
  if (grid.size() != 3 || block.size() != 3 || std::ranges::max(block) > 65536) {
    return std::nullopt;
  }
  // It becomes a file's name and part of its text, so it must be no more than a name.
  std::string kernel(trace::short_name(trace::demangled(name)).substr(0, 128));
  std::ranges::replace_if(kernel, std::not_fn(is_in_name), '_');
  return Launch{.kernel = kernel.empty() || !starts_name(kernel.front()) ? "kernel_" + kernel : kernel,
                .grid = {grid[0], grid[1], grid[2]},
                .block = {block[0], block[1], block[2]},
                .shared_bytes = std::clamp<std::int64_t>(
                    parse_integer(trace::member(detail, "shared memory")).value_or(0), 0, INT32_MAX)};
}

std::string kernel_outline(const Launch& launch) {
  return fmt::format(R"(// A trace has a kernel's name and launch, but not its source or its arguments.
// Paste the source below. Then describe each parameter, in order, and the knobs, as the remarks show.

/* ridgeline
   kernel  {}
   grid    {}
   block   {}

   # The launch had {} bytes of shared memory. For the dynamic part:  shared BYTES
   # knob    TILE = 16, 32, 64
   # input   f32 x[1024]
   # output  f32 y[1024]
   # scalar  i32 n = 1024
*/
)",
                     launch.kernel, fmt::join(launch.grid, ", "), fmt::join(launch.block, ", "),
                     launch.shared_bytes);
}

} // namespace ridgeline::study
