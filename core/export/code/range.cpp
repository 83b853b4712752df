#include "core/export/code/range.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/export/code/gpu.h"
#include "core/export/code/linker.h"
#include "core/export/code/sources.h"
#include "core/export/embedded.h"
#include "core/export/folder.h"
#include "core/export/names.h"
#include "core/runtime/runtime.h"
#include "core/tuner/study/range/range_report.h"

#include <fmt/format.h>

#include <set>

namespace ridgeline::exporting {
namespace {

void check_range_order(const store::Study& study, const Order& order) {
  if (order.trial || !order.others.empty() || !order.target.empty() ||
      order.accuracy.value_or(study.target.accuracy) != study.target.accuracy) {
    throw InputError(fmt::format("study {} has a range of sizes, so it is exported by itself and as it was "
                                 "tuned, with no other trial, target or accuracy",
                                 study.id));
  }
  if (!study.best) {
    throw InputError(fmt::format(
        "study {0} has not chosen the kernels for its range yet; to go on, run: ridgeline resume {0}",
        study.id));
  }
}

void add_size_fields(Fields& fields, const store::Study& study, const std::vector<tensor::Size>& sizes) {
  const std::vector<tensor::Tensor> tensors = argument_tensors(study);
  std::set<std::string> taken{fields.at("NAME"), "cl_mem", "cl_command_queue"};
  for (const tensor::Tensor& tensor : tensors) {
    taken.insert(parameter_name(tensor.name));
    std::vector<std::string> sized;
    for (std::size_t dimension = 0; dimension < tensor.sizes.size(); ++dimension) {
      if (tensor.sizes[dimension] >= 0) {
        sized.push_back(fmt::format("{}: \"{}\"", dimension, sizes[tensor.sizes[dimension]].name));
      }
    }
    fields["PYTHON_SIZED"] +=
        sized.empty() ? "" : fmt::format("\n    \"{}\": {{{}}},", tensor.name, join(sized, ", "));
  }
  fields["PYTHON_SIZED"] += "\n";
  std::string parameters;
  std::vector<std::string> names, ranges;
  for (const tensor::Size& size : sizes) {
    std::string name = parameter_name(size.name);
    while (!taken.insert(name).second) {
      name += "_size";
    }
    parameters += ", int64_t " + name;
    fields["SIZE_POINTERS"] += ", int64_t " + names.emplace_back(fmt::format("size_{}", names.size()));
    fields["PYTHON_SIZES"] += fmt::format("(\"{}\", {}, {}),", size.name, size.low, size.high);
    ranges.push_back(range_text(size));
  }
  fields["RUN_PARAMETERS"].insert(0, parameters);
  fields["RUN_BUFFER_PARAMETERS"].insert(0, parameters);
  fields["RUN_NOTE"] = fmt::format("\n * Gives {}, and touches nothing, if a size is outside {}.",
                                   static_cast<int>(RL_BAD_SIZE), join(ranges, " "));
  fields["SIZE_COUNT"] = std::to_string(sizes.size());
  fields["SIZE_NAMES"] = join(names, ", ");
}

std::string pieces_text(const study::RangeReport& report) {
  std::vector<std::string> pieces;
  for (const study::Piece& piece : report.pieces) {
    pieces.push_back(fmt::format("{} for {}", piece.kernel + 1, report.text_of(piece)));
  }
  return comment_text("kernel " + join(pieces, ", "));
}

void add_piece_fields(Fields& fields, const store::Study& study, const study::RangeReport& report) {
  std::vector<std::string> names, lacks;
  for (const study::RangeKernel& kernel : report.kernels) {
    check_isa(study, kernel.isa);
    names.push_back(kernel_symbol(names.size()));
    lacks.push_back("!has_" + kernel.isa + "()");
  }
  for (const study::Piece& piece : report.pieces) {
    fields["PIECES"] += fmt::format("    {{{{{}}}, {{{}}}, {}}},\n", fmt::join(piece.low, ", "),
                                    fmt::join(piece.high, ", "), piece.kernel);
  }
  fields["CONFIG"] = pieces_text(report);
  fields["KERNEL_COUNT"] = std::to_string(names.size());
  fields["KERNEL_NAMES"] = join(names, ", ");
  fields["KERNEL_ADDRESSES"] = "&" + join(names, ", &");
  fields["LACKS_ISA"] = join(lacks, " || ");
}

} // namespace

std::vector<std::filesystem::path> write_range(store::Library& library, const Order& order) {
  const std::vector<store::StudyId> ids = order.studies();
  const store::Study study = library.study(
      *std::ranges::find_if(ids, [&](store::StudyId id) { return library.study(id).is_range(); }));
  check_range_order(study, order);
  const std::string name = kernel_name(library, order);
  const study::RangeReport report = study::range_report_of(library, study.id);
  if (report.pieces.empty()) {
    throw InputError(fmt::format("the library has lost the kernels of study {}", study.id));
  }
  if (study.target.gpu) {
    Fields fields = interface_fields({study, study.best->config, {}, study.best->relative_error}, name);
    fields["CONFIG"] = pieces_text(report);
    add_size_fields(fields, study, report.sizes);
    std::vector<Unit> units;
    for (const study::RangeKernel& kernel : report.kernels) {
      units.push_back(kernel.unit.value());
    }
    return write_gpu_kernels(order, study, std::move(fields), units, report.pieces);
  }
  // That of a kernel which needs more than the study's, such as dot-product instructions, if there is one.
  const std::string isa = std::ranges::max(report.kernels, {}, [&](const study::RangeKernel& kernel) {
                            return kernel.isa != study.target.isa;
                          }).isa;
  Fields fields = library_fields({study, study.best->config, {.isa = isa}, study.best->relative_error}, name);
  fields["THREADS"] = std::to_string(study.target.threads);
  add_size_fields(fields, study, report.sizes);
  add_piece_fields(fields, study, report);
  std::vector<std::string> objects(report.kernels.size());
  std::ranges::transform(report.kernels, objects.begin(), &study::RangeKernel::object);
  const Binaries binaries = link_kernels(objects, fill(embedded::range_source_template, fields), isa, name);
  return write_files(order, {{name + ".h", fill(embedded::header_template, fields)},
                             {"lib" + name + ".so", binaries.shared},
                             {"lib" + name + ".a", binaries.archive},
                             {name + "Config.cmake", fill(embedded::cmake_template, fields)},
                             {name + ".py", fill(embedded::python_template, fields) +
                                                fill(embedded::range_python_template, fields)}});
}

} // namespace ridgeline::exporting
