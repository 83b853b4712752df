#include "core/export/export.h"

#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "core/base/text.h"
#include "core/device/measure/devices.h"
#include "core/device/measure/single_build.h"
#include "core/export/code/defines.h"
#include "core/export/code/gpu.h"
#include "core/export/code/lib.h"
#include "core/export/code/range.h"
#include "core/export/data/csv.h"
#include "core/export/data/html.h"
#include "core/export/data/json.h"
#include "core/export/data/other_tuners.h"
#include "core/export/kernel.h"
#include "core/export/names.h"

#include <fmt/core.h>

namespace ridgeline::exporting {
namespace {

namespace fs = std::filesystem;
using store::Library;

std::string llvm_text(Library& library, const Order& order) {
  return find_kernel(library, order).artefact.source;
}

std::string asm_text(Library& library, const Order& order) {
  return measure::assembly_of(find_kernel(library, order).artefact);
}

std::string json_text(Library& library, const Order& order) {
  return study_json(library, library.study(order.study));
}

std::string csv_table(Library& library, const Order& order) {
  return study_csv(library, library.study(order.study));
}

// What a study must hold.
enum class Needs : std::uint8_t { nothing, best, log, cpu_kernel, cuda_kernel, opencl_kernel };

// A format has one of the two functions.
struct Writer {
  Format format;
  Needs needs;
  std::string (*text)(Library&, const Order&) = nullptr;
  std::vector<fs::path> (*write_folder)(Library&, const Order&) = nullptr;
};

const std::vector<Writer>& writers() {
  static const std::vector<Writer> table{
      {{"lib", "A C library, with its header, a CMake file and a Python module", ""},
       Needs::cpu_kernel,
       nullptr,
       write_lib},
      {{"cuda", "CUDA source with its launcher, and a C header", ""},
       Needs::cuda_kernel,
       nullptr,
       write_gpu_source},
      {{"opencl", "OpenCL source, its launcher in C, and a header", ""},
       Needs::opencl_kernel,
       nullptr,
       write_gpu_source},
      {{"llvm", "The kernel's LLVM IR", ".ll"}, Needs::cpu_kernel, llvm_text},
      {{"asm", "The kernel's assembly", ".s"}, Needs::cpu_kernel, asm_text},
      {{"defines", "A C header that defines each knob as a macro", ".h"}, Needs::best, defines_text},
      {{"json", "The study, its space and every trial with its samples", ".json"}, Needs::nothing, json_text},
      {{"csv", "A table of the trials", ".csv"}, Needs::nothing, csv_table},
      {{"html", "A report in one file: the curve, heatmaps, best config and method", ".html"},
       Needs::best,
       html_text},
      {{"kernel-tuner", "A cache that Kernel Tuner can replay", ".json"}, Needs::nothing, kernel_tuner_text},
      {{"t4", "Results in the T4 format, which several tuners read", ".json"}, Needs::nothing, t4_text},
      {{"autotvm", "The records of an imported AutoTVM or Ansor log, as TVM reads them", ".log"},
       Needs::log,
       log_text},
  };
  return table;
}

// The kernel that Ridgeline generated for it, if any.
Needs kernel_of(const store::Study& study) {
  if (study.kind() != store::Kind::generated && !study.is_range()) {
    return Needs::nothing;
  }
  return !study.target.gpu                       ? Needs::cpu_kernel
         : study.target.gpu->api == GpuApi::cuda ? Needs::cuda_kernel
                                                 : Needs::opencl_kernel;
}

bool is_of_its_kind(const Writer& writer, const store::Study& study) {
  if (writer.needs == Needs::log) {
    return study.format == "autotvm" || study.format == "ansor";
  }
  if (study.has_parts()) {
    const Needs kernel = study.is_network() ? Needs::cpu_kernel : kernel_of(study);
    return (writer.write_folder != nullptr && writer.needs == kernel) || writer.text == json_text ||
           writer.text == csv_table;
  }
  return writer.needs == Needs::nothing || writer.needs == Needs::best || writer.needs == kernel_of(study);
}

void check_kind(const Writer& wanted, const store::Study& study) {
  if (is_of_its_kind(wanted, study)) {
    return;
  }
  std::vector<std::string> names;
  for (const Writer& writer : writers()) {
    if (is_of_its_kind(writer, study)) {
      names.push_back(writer.format.name);
    }
  }
  const bool is_for_one_size = study.is_range() && wanted.write_folder == nullptr;
  const std::string why = study.is_network()                   ? "is a network"
                          : is_for_one_size                    ? "has a range of sizes"
                          : wanted.needs == Needs::log         ? "is not from a log of AutoTVM or Ansor"
                          : study.recorded                     ? "has recorded times and no kernel"
                          : kernel_of(study) == Needs::nothing ? "has no generated kernel"
                                                               : "has a kernel for " + study.device;
  throw InputError(fmt::format("study {} {}, so it does not export as {}; use one of: {}", study.id, why,
                               wanted.format.name, join(names, ", ")));
}

void check_order(const Writer& writer, Library& library, const Order& order) {
  if (order.only_best && writer.needs != Needs::log) {
    throw InputError("--best is for the autotvm format");
  }
  if (!order.target.empty() && writer.needs != Needs::cpu_kernel) {
    throw InputError("--target is for the lib, llvm and asm formats");
  }
  if (!order.target.empty() && library.study(order.study).is_network()) {
    throw InputError("--target is for one task's kernel; tune a network on the device that it is for");
  }
  if (!order.others.empty() &&
      (order.trial || (writer.needs != Needs::log && writer.write_folder != write_lib))) {
    throw InputError(order.trial ? "--trial needs one study"
                                 : "only the lib and autotvm formats take several studies");
  }
  for (const store::StudyId id : order.studies()) {
    check_kind(writer, library.study(id));
  }
}

const Writer& find_writer(const std::string& name) {
  std::vector<std::string> known;
  for (const Writer& writer : writers()) {
    if (writer.format.name == name) {
      return writer;
    }
    known.push_back(writer.format.name);
  }
  throw InputError(unknown_name("format", name, known));
}

} // namespace

std::vector<store::StudyId> Order::studies() const {
  std::vector<store::StudyId> all{study};
  all.insert(all.end(), others.begin(), others.end());
  return all;
}

std::vector<Format> formats() {
  std::vector<Format> list;
  for (const Writer& writer : writers()) {
    list.push_back(writer.format);
  }
  return list;
}

std::vector<Format> formats_for(const store::Study& study) {
  std::vector<Format> list;
  for (const Writer& writer : writers()) {
    if (is_of_its_kind(writer, study) &&
        (study.best || writer.needs == Needs::nothing || writer.needs == Needs::log)) {
      list.push_back(writer.format);
    }
  }
  return list;
}

std::string default_name(const store::Study& study) {
  if (study.is_network()) {
    return "network";
  }
  const std::string first = study.task.substr(0, study.task.find(' '));
  return study.recorded || first.empty() || !starts_name(first[0]) ? "kernel" : first;
}

std::vector<fs::path> export_study(Library& library, const Order& order) {
  if (order.path.empty()) {
    throw InputError("the path to export to is empty");
  }
  if (const Writer& writer = find_writer(order.format); writer.write_folder != nullptr) {
    if (!order.name.empty()) {
      check_export_name(order.name);
    }
    check_order(writer, library, order);
    const bool has_range =
        std::ranges::any_of(order.studies(), [&](store::StudyId id) { return library.study(id).is_range(); });
    return (has_range ? write_range : writer.write_folder)(library, order);
  }
  write_output(
      order.path, export_text(library, order),
      {.force = order.force, .is_own = [&](const fs::path& file) { return is_exported_log(library, file); }});
  return {order.path};
}

std::string export_text(Library& library, const Order& order) {
  const Writer& writer = find_writer(order.format);
  if (writer.text == nullptr) {
    throw InputError("the " + order.format + " format is several files; name a folder for them");
  }
  check_order(writer, library, order);
  return writer.text(library, order);
}

} // namespace ridgeline::exporting
