#include "core/export/code/gpu.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/export/code/fields.h"
#include "core/export/embedded.h"
#include "core/export/folder.h"
#include "core/export/names.h"

#include <fmt/core.h>

namespace ridgeline::exporting {
namespace {

constexpr const char* opencl_includes = R"(
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
)";

// So that any number of exports link into one program.
std::string with_static_kernels(std::string source) {
  constexpr std::string_view visible = "extern \"C\" __global__";
  for (std::size_t at = 0; (at = source.find(visible, at)) != std::string::npos;) {
    source.replace(at, visible.size(), "static __global__");
  }
  return source;
}

std::string buffer_table(const store::Study& study, const Unit& unit) {
  std::string table;
  for (const tensor::Tensor& tensor : argument_tensors(study)) {
    const char* role = tensor.constant                      ? "constant_input"
                       : tensor.role == tensor::Role::input ? "varying_input"
                                                            : "output";
    table += fmt::format("    {{{}, {}, NULL}}, /* {} */\n", tensor.bytes(), role, tensor.name);
  }
  for (auto buffer = std::ssize(argument_tensors(study)); const std::int64_t bytes : unit.scratch_bytes) {
    const bool has_table = std::ranges::count(unit.tables, buffer, &Table::buffer) > 0;
    table += fmt::format("    {{{}, scratch, {}}},\n", bytes,
                         has_table ? fmt::format("table_{}", buffer) : "NULL");
    ++buffer;
  }
  return table;
}

// A generated kernel's grid and block have one dimension, and its operands are all buffers.
void add_launches(Fields& fields, const Unit& unit) {
  const bool is_cuda = unit.language == Language::cuda;
  std::size_t max_operands = 1;
  for (const Launch& launch : unit.launches) {
    std::vector<std::string> buffers;
    for (const Operand& operand : launch.operands) {
      buffers.push_back(std::to_string(operand.buffer));
    }
    max_operands = std::max(max_operands, buffers.size());
    fields["LAUNCHES"] += fmt::format(
        "    {{{}, {}, {}, {}{}, {{{}}}}},\n",
        is_cuda ? "(const void *)" + launch.kernel : c_string(launch.kernel), launch.grid[0], launch.block[0],
        is_cuda ? fmt::format("{}, ", launch.shared_bytes) : "", buffers.size(), join(buffers, ", "));
  }
  fields["MOST_OPERANDS"] = std::to_string(max_operands);
}

} // namespace

std::vector<std::filesystem::path> write_gpu_source(store::Library& library, const Order& order) {
  const std::string name = kernel_name(library, order);
  const ExportedKernel kernel = find_kernel(library, order);
  if (!kernel.artefact.unit) {
    throw InputError(
        fmt::format("study {} keeps no source for its kernel; tune the task again", order.study));
  }
  const Unit& unit = *kernel.artefact.unit;
  Fields fields = interface_fields(kernel, name);
  fields["DEVICE"] = comment_text(kernel.study.device_model + "; " + kernel.study.target.isa);
  fields["BUFFERS"] = buffer_table(kernel.study, unit);
  fields["STATUS"] = std::to_string(unit.status.value_or(-1));
  fields["TABLES"] = "";
  for (const Table& table : unit.tables) {
    fields["TABLES"] +=
        fmt::format("static const int table_{}[] = {{{}}};\n\n", table.buffer, listed(table.values));
  }
  add_launches(fields, unit);

  if (unit.language == Language::cuda) {
    fields["BUILD"] = fmt::format("nvcc -arch={} -c {}.cu", comment_text(kernel.study.target.isa), name);
    fields["INCLUDES"] = "\nstruct CUstream_st;\n";
    fields["DEVICE_FUNCTIONS"] = fill(embedded::cuda_functions_template, fields);
    fields["SOURCE"] = with_static_kernels(unit.source);
    return write_files(order, {{name + ".h", fill(embedded::gpu_header_template, fields)},
                               {name + ".cu", fill(embedded::cuda_launcher_template, fields)}});
  }
  fields["BUILD"] = fmt::format("cc -c {}.c, and link with -lOpenCL", name);
  fields["INCLUDES"] = opencl_includes;
  fields["DEVICE_FUNCTIONS"] = fill(embedded::opencl_functions_template, fields);
  fields["MODEL"] = c_string(kernel.study.device_model);
  for (const std::string& line : split(trim(unit.source), '\n')) {
    fields["SOURCE"] += "      " + c_string(line + "\n") + ",\n";
  }
  return write_files(order, {{name + ".h", fill(embedded::gpu_header_template, fields)},
                             {name + ".c", fill(embedded::opencl_launcher_template, fields)},
                             {name + ".cl", unit.source}});
}

} // namespace ridgeline::exporting
