#include "widgets/export/usage.h"

#include "core/base/text.h"
#include "core/task/task.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

// Only its header knows a network's tensors, and what its device and vendor libraries need linked.
std::string network_usage(const exporting::Order& order) {
  return fmt::format(R"(/* From C. {name}.h lists the tensors, and what to link with. */
#include "{name}.h"
{name} *model = {name}_create();
{name}_run(model, /* the inputs, then the outputs */);
{name}_destroy(model);

# From Python, with NumPy or PyTorch arrays
import sys; sys.path.append({path:?})
import {name}
model = {name}.Kernel()
outputs = model(*inputs))",
                     fmt::arg("name", order.name), fmt::arg("path", order.path.string()));
}

} // namespace

std::string describe_usage(const exporting::Order& order, const store::Study& study) {
  if (order.format == "defines") {
    return fmt::format("#include \"{}\"   /* before the kernel */", order.path.filename().string());
  }
  if (order.format != "lib") {
    return {};
  }
  if (study.is_network()) {
    return network_usage(order);
  }
  const tensor::Program program = parse_task_text(study.task).program();
  std::vector<std::string> constants;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const int position : program.arguments()) {
    const tensor::Tensor& argument = program.tensors[position];
    (argument.role == tensor::Role::output ? outputs
     : argument.constant                   ? constants
                                           : inputs)
        .push_back(argument.name);
  }
  std::vector<std::string> run{"kernel"};
  std::ranges::transform(program.sizes, std::back_inserter(run), &tensor::Size::name);
  run.insert(run.end(), inputs.begin(), inputs.end());
  run.insert(run.end(), outputs.begin(), outputs.end());

  return fmt::format(R"(/* From C */
#include "{name}.h"
{name} *kernel = {name}_create({constants});
{name}_run({run});
{name}_destroy(kernel);

cc main.c -I {folder} {archive} -lm -pthread

# From Python, with NumPy or PyTorch arrays
import sys; sys.path.append({path:?})
import {name}
kernel = {name}.Kernel({constants})
{outputs} = kernel({inputs}))",
                     fmt::arg("name", order.name), fmt::arg("constants", join(constants, ", ")),
                     fmt::arg("run", join(run, ", ")), fmt::arg("inputs", join(inputs, ", ")),
                     fmt::arg("outputs", join(outputs, ", ")), fmt::arg("path", order.path.string()),
                     fmt::arg("folder", shell_quote(order.path.string())),
                     fmt::arg("archive", shell_quote((order.path / ("lib" + order.name + ".a")).string())));
}

} // namespace ridgeline::widgets
