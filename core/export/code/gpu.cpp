#include "core/export/code/gpu.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/export/embedded.h"
#include "core/export/folder.h"
#include "core/export/names.h"

#include <fmt/format.h>

namespace ridgeline::exporting {
namespace {

constexpr const char* opencl_includes = R"(
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
)";

std::string namespace_of(std::size_t kernel) {
  return fmt::format("kernel{}", kernel + 1);
}

// Each kernel's names go in a namespace, and are static so that any number of exports link into one program.
std::string cuda_source(const std::vector<Unit>& kernels) {
  constexpr std::string_view visible = "extern \"C\" __global__";
  std::string includes;
  std::string text;
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    text += fmt::format("\nnamespace {} {{\n", namespace_of(kernel));
    for (std::string line : split(trim(kernels[kernel].source), '\n')) {
      if (const std::size_t at = line.find(visible); at != std::string::npos) {
        line.replace(at, visible.size(), "static __global__");
      }
      (line.starts_with("#include") ? includes : text) += line + "\n";
    }
    text += "}\n";
  }
  return includes + text;
}

std::string opencl_source(const std::vector<Unit>& kernels) {
  std::string text;
  for (const Unit& kernel : kernels) {
    for (const std::string& line : split(trim(kernel.source), '\n')) {
      text += "    " + c_string(line + "\n") + ",\n";
    }
    text += "    NULL,\n";
  }
  return text;
}

// C has no empty arrays, so each list of sizes has one more item.
std::string size_list(SizeValues values) {
  values.push_back(0);
  return fmt::format("{}", fmt::join(values, ", "));
}

// The launcher's tables. The kernels share the task's tensors and the buffer of sizes that follows them, and
// each has its own scratch buffers.
class LauncherTables {
public:
  LauncherTables(Fields& fields, const store::Study& study)
      : fields_(fields), sizes_(parse_task_text(study.task).sizes()) {
    for (const tensor::Tensor& tensor : argument_tensors(study)) {
      add_tensor(tensor);
    }
    arguments_ = buffers_;
    fields_["SIZES_BUFFER"] = std::to_string(sizes_.empty() ? 0 : buffers_);
    if (!sizes_.empty()) {
      add_buffer(std::ssize(sizes_) * size_of(Type::i64), "scratch", "NULL", "sizes");
    }
    shared_ = buffers_;
    SizeValues largest;
    std::ranges::transform(sizes_, std::back_inserter(largest), &tensor::Size::high);
    fields_["LARGEST_SIZES"] = size_list(largest);
    fields_["TABLES"] = "";
  }

  // A generated kernel's grid and block have one dimension, and its operands are all buffers.
  void add_kernel(const Unit& unit) {
    const auto position = [&, moved = buffers_ - shared_](int buffer) {
      return buffer < shared_ ? buffer : buffer + moved;
    };
    for (int buffer = shared_; buffer < arguments_ + std::ssize(unit.scratch_bytes); ++buffer) {
      const auto table = std::ranges::find(unit.tables, buffer, &Table::buffer);
      const std::string name = table == unit.tables.end() ? "NULL" : fmt::format("table_{}", buffers_);
      if (table != unit.tables.end()) {
        fields_["TABLES"] += fmt::format("static const int {}[] = {{{}}};\n\n", name, listed(table->values));
      }
      add_buffer(unit.scratch_bytes[buffer - arguments_], "scratch", name, namespace_of(runs_.size()));
    }
    for (const Launch& launch : unit.launches) {
      std::vector<int> operands;
      std::ranges::transform(launch.operands, std::back_inserter(operands), position, &Operand::buffer);
      max_operands_ = std::max(max_operands_, operands.size());
      const std::string kernel = unit.language == Language::cuda
                                     ? fmt::format("(const void *){}::{}, {}", namespace_of(runs_.size()),
                                                   launch.kernel, launch.shared_bytes)
                                     : fmt::format("{}, {}", runs_.size(), c_string(launch.kernel));
      const SizedGrid grid = launch.sized_grid.value_or(SizedGrid{.blocks = 0});
      fields_["LAUNCHES"] += fmt::format("    {{{}, {{{}, {}, {}, {}, {}}}, {}, {}, {{{}}}}},\n", kernel,
                                         launch.grid[0], grid.size, grid.scale, grid.unit, grid.blocks,
                                         launch.block[0], operands.size(), fmt::join(operands, ", "));
    }
    runs_.push_back(fmt::format("{}, {}, {}", launches_, launches_ + unit.launches.size(),
                                unit.status ? position(*unit.status) : -1));
    launches_ += unit.launches.size();
    fields_["MOST_OPERANDS"] = std::to_string(max_operands_);
    fields_["KERNEL_COUNT"] = std::to_string(runs_.size());
  }

  void add_piece(const study::Piece& piece) {
    fields_["PIECES"] += fmt::format("    {{{}, {{{}}}, {{{}}}}},\n", runs_.at(piece.kernel),
                                     size_list(piece.low), size_list(piece.high));
  }

private:
  void add_tensor(const tensor::Tensor& tensor) {
    std::int64_t bytes = tensor.bytes();
    SizeValues dimensions(sizes_.size());
    for (std::size_t dimension = 0; dimension < tensor.sizes.size(); ++dimension) {
      if (const int size = tensor.sizes[dimension]; size >= 0) {
        bytes /= tensor.shape[dimension];
        ++dimensions[size];
      }
    }
    const char* role = tensor.constant                      ? "constant_input"
                       : tensor.role == tensor::Role::input ? "varying_input"
                                                            : "output";
    add_buffer(bytes, role, "NULL", tensor.name, dimensions);
  }

  void add_buffer(std::int64_t bytes, const char* role, const std::string& table, const std::string& name,
                  const SizeValues& dimensions = {}) {
    fields_["BUFFERS"] += fmt::format("    {{{}, {}, {}, {{{}}}}}, /* {} */\n", bytes, role, table,
                                      size_list(dimensions), name);
    ++buffers_;
  }

  Fields& fields_;
  std::vector<tensor::Size> sizes_;
  int arguments_ = 0; // These three count buffers.
  int shared_ = 0;
  int buffers_ = 0;
  std::size_t launches_ = 0;
  std::size_t max_operands_ = 1;
  std::vector<std::string> runs_; // For each kernel: its launches and its status buffer, as a piece has them.
};

} // namespace

std::vector<std::filesystem::path> write_gpu_source(store::Library& library, const Order& order) {
  const std::string name = kernel_name(library, order);
  const ExportedKernel kernel = find_kernel(library, order);
  if (!kernel.artefact.unit) {
    throw InputError(
        fmt::format("study {} keeps no source for its kernel; tune the task again", order.study));
  }
  Fields fields = interface_fields(kernel, name);
  fields.insert({{"SIZE_COUNT", "0"}, {"SIZE_POINTERS", ""}, {"SIZE_NAMES", "0"}, {"RUN_NOTE", ""}});
  return write_gpu_kernels(order, kernel.study, std::move(fields), {*kernel.artefact.unit}, {study::Piece()});
}

std::vector<std::filesystem::path> write_gpu_kernels(const Order& order, const store::Study& study,
                                                     Fields fields, const std::vector<Unit>& kernels,
                                                     const std::vector<study::Piece>& pieces) {
  const std::string name = fields.at("NAME");
  fields["DEVICE"] = comment_text(study.device_model + "; " + study.target.isa);
  LauncherTables tables(fields, study);
  std::ranges::for_each(kernels, [&](const Unit& kernel) { tables.add_kernel(kernel); });
  std::ranges::for_each(pieces, [&](const study::Piece& piece) { tables.add_piece(piece); });
  fields["BUFFERS_AND_PIECES"] = fill(embedded::gpu_pieces_template, fields);

  if (kernels.front().language == Language::cuda) {
    fields["BUILD"] = fmt::format("nvcc -arch={} -c {}.cu", comment_text(study.target.isa), name);
    fields["INCLUDES"] = "\nstruct CUstream_st;\n";
    fields["DEVICE_FUNCTIONS"] = fill(embedded::cuda_functions_template, fields);
    fields["SOURCE"] = cuda_source(kernels);
    return write_files(order, {{name + ".h", fill(embedded::gpu_header_template, fields)},
                               {name + ".cu", fill(embedded::cuda_launcher_template, fields)}});
  }
  fields["BUILD"] = fmt::format("cc -c {}.c, and link with -lOpenCL", name);
  fields["INCLUDES"] = opencl_includes;
  fields["DEVICE_FUNCTIONS"] = fill(embedded::opencl_functions_template, fields);
  fields["MODEL"] = c_string(study.device_model);
  fields["SOURCE"] = opencl_source(kernels);
  std::vector<std::pair<std::string, std::string>> files{
      {name + ".h", fill(embedded::gpu_header_template, fields)},
      {name + ".c", fill(embedded::opencl_launcher_template, fields)}};
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    files.emplace_back(kernel == 0 ? name + ".cl" : fmt::format("{}.{}.cl", name, kernel + 1),
                       kernels[kernel].source);
  }
  return write_files(order, files);
}

} // namespace ridgeline::exporting
