#include "core/export/code/fields.h"

#include "core/base/text.h"
#include "core/export/names.h"
#include "core/task/task.h"

#include <fmt/core.h>

#include <array>
#include <set>

namespace ridgeline::exporting {
namespace {

using tensor::Role;
using tensor::Tensor;

// A ranged dimension has its name if `sizes` are given, and else its largest extent.
std::string extents(const Tensor& tensor, std::string_view before, std::string_view after,
                    const std::vector<tensor::Size>& sizes = {}) {
  std::string text;
  for (std::size_t i = 0; i < tensor.shape.size(); ++i) {
    const int size = sizes.empty() || tensor.sizes.empty() ? -1 : tensor.sizes[i];
    text +=
        fmt::format("{}{}{}", before, size < 0 ? std::to_string(tensor.shape[i]) : sizes[size].name, after);
  }
  return text;
}

// CREATE takes the constant tensors, and RUN the others. Each passes NULL to the runtime for the rest.
void add_function(Fields& fields, const std::string& function, const std::vector<Tensor>& tensors) {
  const bool create = function == "CREATE";
  std::vector<std::string> parameters, pointers, arguments, buffer_parameters, buffers, buffer_arguments;
  std::string nulls;
  std::set<std::string> taken{fields.at("NAME"), "cl_mem", "cl_command_queue"};
  for (const Tensor& tensor : tensors) {
    if (tensor.constant != create) {
      arguments.emplace_back("NULL");
      buffer_arguments.emplace_back("NULL");
      continue;
    }
    std::string name = parameter_name(tensor.name);
    for (int copy = 2; !taken.insert(name).second; ++copy) {
      name = fmt::format("{}_{}", parameter_name(tensor.name), copy);
    }
    const std::string type =
        fmt::format("{}{} *", tensor.role == Role::input ? "const " : "", c_type(tensor.type));
    const std::string pointer = fmt::format("tensor_{}", arguments.size());
    parameters.push_back(type + name);
    pointers.push_back(type + pointer);
    arguments.push_back("(void*)" + pointer);
    buffer_parameters.push_back("cl_mem " + name);
    buffers.push_back("cl_mem " + pointer);
    buffer_arguments.push_back(pointer);
    nulls += fmt::format(" || {} == NULL", pointer);
  }
  const auto list = [&](const std::vector<std::string>& items) {
    return items.empty() ? "void" : (create ? "" : ", ") + join(items, ", ");
  };
  fields[function + "_PARAMETERS"] = list(parameters);
  fields[function + "_POINTERS"] = list(pointers);
  fields[function + "_ARGUMENTS"] = join(arguments, ", ");
  fields[function + "_NULLS"] = nulls;
  // The same after other parameters, and as OpenCL's buffers.
  fields[function + "_MORE_PARAMETERS"] = parameters.empty() ? "" : ", " + join(parameters, ", ");
  fields[function + "_MORE_POINTERS"] = pointers.empty() ? "" : ", " + join(pointers, ", ");
  fields[function + "_BUFFER_PARAMETERS"] = list(buffer_parameters);
  fields[function + "_BUFFERS"] = list(buffers);
  fields[function + "_BUFFER_ARGUMENTS"] = join(buffer_arguments, ", ");
}

// The caller of a random pattern's kernel has no other way to know it.
void add_pattern(Fields& fields, const Tensor& tensor) {
  const tensor::Pattern& pattern = *tensor.pattern;
  const std::string about = fmt::format(
      "Only these blocks of {} are used. Each is {} x {}, and they are given as in SciPy's BSR format.",
      tensor.name, pattern.block_rows, pattern.block_columns);
  fields["C_PATTERNS"] +=
      fmt::format("/* {0} */\nstatic const int {1}_{2}_indptr[] = {{{3}}};\nstatic const int "
                  "{1}_{2}_indices[] = {{{4}}};\n\n",
                  about, fields.at("NAME"), tensor.name, listed(pattern.starts), listed(pattern.places));
  fields["PYTHON_PATTERNS"] += fmt::format(
      "\n# {0}\n{1}_BLOCK = ({2}, {3})\n{1}_INDPTR = ({4})\n{1}_INDICES = ({5})\n", about, tensor.name,
      pattern.block_rows, pattern.block_columns, listed(pattern.starts), listed(pattern.places));
}

void add_tensors(Fields& fields, const std::vector<Tensor>& tensors, const std::vector<tensor::Size>& sizes) {
  fields["CONSTANTS"] = fields["INPUTS"] = fields["OUTPUTS"] = fields["C_PATTERNS"] =
      fields["PYTHON_PATTERNS"] = "";
  std::vector<std::string> lines;
  for (const Tensor& tensor : tensors) {
    const bool input = tensor.role == Role::input;
    const char* role = tensor.constant ? "constant" : input ? "input" : "output";
    lines.push_back(fmt::format(" *   {:<9} {} {}{}", role, c_type(tensor.type), tensor.name,
                                extents(tensor, "[", "]", sizes)));
    std::string& list = fields[tensor.constant ? "CONSTANTS" : input ? "INPUTS" : "OUTPUTS"];
    list += fmt::format("{}    (\"{}\", ({}), \"{}\"),\n", list.empty() ? "\n" : "", tensor.name,
                        trim(extents(tensor, "", ", ")), numpy_name(tensor.type));
    if (tensor.pattern) {
      add_pattern(fields, tensor);
    }
  }
  fields["TENSORS"] = join(lines, "\n");
}

} // namespace

std::string listed(const std::vector<std::int32_t>& numbers) {
  constexpr std::size_t per_line = 16;
  std::string text;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    text += fmt::format("{}{},", i % per_line == 0 ? "\n    " : " ", numbers[i]);
  }
  return text + "\n";
}

std::string c_type(Type type) {
  return type == Type::f32       ? "float"
         : type == Type::f64     ? "double"
         : is_half(type)         ? "uint16_t"
         : type == Type::boolean ? "uint8_t"
                                 : numpy_name(type) + "_t";
}

std::string fill(std::string_view pattern, const Fields& fields) {
  std::string text;
  bool is_field = false;
  for (const std::string& part : split(pattern, '@')) {
    text += is_field ? fields.at(part) : part;
    is_field = !is_field;
  }
  return text;
}

std::vector<Tensor> argument_tensors(const store::Study& study) {
  const tensor::Program program = parse_task_text(study.task).program();
  std::vector<Tensor> tensors;
  for (const int position : program.arguments()) {
    tensors.push_back(program.tensors[position]);
  }
  return tensors;
}

Fields interface_fields(const ExportedKernel& kernel, const std::string& name) {
  Fields fields{{"NAME", name},
                {"TASK", comment_text(kernel.study.task)},
                {"CONFIG", comment_text(to_string(kernel.study.knobs, kernel.config))},
                {"ACCURACY", accuracy_text(kernel.study.target.accuracy, kernel.relative_error)}};
  const std::vector<Tensor> tensors = argument_tensors(kernel.study);
  add_tensors(fields, tensors, parse_task_text(kernel.study.task).sizes());
  add_function(fields, "CREATE", tensors);
  add_function(fields, "RUN", tensors);
  return fields;
}

} // namespace ridgeline::exporting
