#include "core/export/code/network.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/code/fields.h"
#include "core/export/code/linker.h"
#include "core/export/code/network_tables.h"
#include "core/export/embedded.h"
#include "core/export/folder.h"
#include "core/export/names.h"
#include "core/network/run/arrays.h"
#include "core/network/run/ready.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ridgeline::exporting {
namespace {

// Code and data must lie within 2 GiB of each other.
constexpr std::int64_t max_weights_bytes = 2000LL << 20;

void add_ports(Fields& fields, const network::Frame& frame) {
  std::set<std::string> taken{fields.at("NAME"), "batch"};
  std::vector<std::string> lines;
  std::vector<std::string> arguments;
  for (const std::vector<network::Port>* ports : {&frame.inputs, &frame.outputs}) {
    const bool is_input = ports == &frame.inputs;
    for (const network::Port& port : *ports) {
      std::string name = port.name;
      std::ranges::replace_if(name, std::not_fn(is_in_name), '_');
      name = parameter_name(name.empty() || is_digit(name[0]) ? "tensor_" + name : name);
      while (!taken.insert(name).second) {
        name += "_2";
      }
      const std::string type = (is_input ? "const " : "") + c_type(port.type);
      const std::string pointer = fmt::format("tensor_{}", arguments.size());
      arguments.push_back("(void*)" + pointer);
      fields["RUN_PARAMETERS"] += fmt::format(", {} *{}", type, name);
      fields["RUN_POINTERS"] += fmt::format(", {}* {}", type, pointer);
      fields["RUN_NULLS"] += fmt::format(" || {} == NULL", pointer);
      std::string extents;
      std::string tuple;
      for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
        extents += port.is_batched && axis == 0 ? "[batch]" : fmt::format("[{}]", port.shape[axis]);
        tuple += fmt::format("{}, ", port.shape[axis]);
      }
      lines.push_back(
          fmt::format(" *   {:<7} {} {}{}", is_input ? "input" : "output", c_type(port.type), name, extents));
      fields[is_input ? "INPUTS" : "OUTPUTS"] +=
          fmt::format("\n    (\"{}\", ({}), \"{}\"),", name, trim(tuple), numpy_name(port.type));
      fields["BATCHED"] += port.is_batched ? fmt::format("\"{}\", ", name) : "";
    }
    fields[is_input ? "INPUTS" : "OUTPUTS"] += "\n";
  }
  fields["RUN_ARGUMENTS"] = join(arguments, ", ");
  fields["TENSORS"] = join(lines, "\n");
}

// What it needs of the machine, and of the linker.
void add_needs(Fields& fields, NetworkParts& parts, const network::Frame& frame,
               const network::Package& package) {
  std::set<std::string> isas{parts.isa};
  std::set<std::string> vendors;
  for (const network::Code& code : frame.driver == "cpu" ? package.codes : std::vector<network::Code>()) {
    isas.insert(code.isa);
    parts.objects.push_back(code.object);
  }
  for (const network::Sequence& sequence : package.sequences) {
    for (const network::Step& step : sequence.steps) {
      vendors.insert(step.vendor);
    }
  }
  vendors.erase("");
  if (frame.driver == "cpu") {
    fields["CAN_RUN"] = fmt::format("has_{}()", fmt::join(isas, "() && has_"));
    fields["NEEDS"] = fmt::format("a CPU with {}", fmt::join(isas, " and "));
    parts.sources = {"network.c", "cpu.c", "moves.c"};
  } else {
    fields["CAN_RUN"] = "1";
    fields["NEEDS"] = frame.driver == "cuda"
                          ? "a CUDA device that runs " +
                                comment_text(package.codes.empty() ? "it" : package.codes.front().isa)
                          : "an OpenCL device";
    parts.sources = {"network.c", "gpu.c", frame.driver + ".c"};
    parts.libraries = {"dl"};
  }
  if (vendors.contains("oneDNN")) {
    parts.sources.emplace_back("onednn.c");
    parts.libraries.emplace_back("dnnl");
  } else if (!vendors.empty()) {
    parts.sources.emplace_back("nvidia.c");
    fields["NEEDS"] += fmt::format(", with {}", fmt::join(vendors, " and "));
  }
  for (const std::string& library : parts.libraries) {
    fields["LINK_FLAGS"] += "-l" + library + " ";
  }
  fields["LINK_FLAGS"] += "-lm -pthread";
}

} // namespace

std::vector<std::filesystem::path> write_network(store::Library& library, const Order& order) {
  if (order.trial || !order.others.empty()) {
    throw InputError("a network is exported by itself, as it was tuned");
  }
  const std::string name = kernel_name(library, order);
  const store::Study study = library.study(order.study);
  network::Ready ready = network::ready_network(library, study, order.accuracy);
  network::check_kernels(ready);
  network::Weights weights;
  const network::Frame& frame = ready.plan.frame;
  const network::Package package = network::assemble(ready.plan, weights);
  if (weights.bytes() > max_weights_bytes) {
    throw InputError(fmt::format("the weights are {}, and a library holds at most {}",
                                 format_bytes(static_cast<double>(weights.bytes())),
                                 format_bytes(max_weights_bytes)));
  }
  const std::string note = network::untuned_note(ready.rows);
  if (order.warning && !note.empty()) {
    order.warning(note);
  }
  const std::vector<std::int64_t>& batches = ready.model.batches;
  network::Model shown = ready.model;
  shown.path = shown.path.filename();
  Fields fields{
      {"NAME", name},
      {"TASK", comment_text(shown.text())},
      {"DEVICE", comment_text(study.target.gpu ? study.device_model
                                               : fmt::format("{}; {} thread{}", study.device_model,
                                                             frame.threads, frame.threads == 1 ? "" : "s"))},
      {"CONFIG", comment_text(note.empty() ? "all are tuned" : note)},
      {"ACCURACY", accuracy_text(ready.device.target.accuracy, std::nullopt)},
      {"TABLES", network_tables(frame, package, weights.bytes())},
      {"CONSTANTS", ""},
      {"KEYS", ""},
      {"PYTHON_PATTERNS", ""}};
  add_ports(fields, frame);
  NetworkParts parts{.isa = study.target.gpu ? measure::cpu_device().target.isa : study.target.isa,
                     .weights_path = weights.path(),
                     .has_batches = !batches.empty()};
  add_needs(fields, parts, frame, package);
  fields["BATCH_FUNCTION"] = batches.empty()
                                 ? ""
                                 : fmt::format("\n/* The same for a batch of any size, where {0}_run has 1. "
                                               "It runs in pieces of the tuned sizes: {1}. */\n"
                                               "int {0}_run_batch({0} *, int64_t batch{2});\n",
                                               name, fmt::join(batches, ", "), fields.at("RUN_PARAMETERS"));
  parts.wrapper = fill(embedded::network_source_template, fields);
  const Binaries binaries = link_network(parts, name);
  const std::string more_libraries =
      parts.libraries.empty()
          ? ""
          : fmt::format("set_property(TARGET {0}::{0} APPEND PROPERTY INTERFACE_LINK_LIBRARIES {1})\n", name,
                        join(parts.libraries, " "));
  return write_files(
      order, {{name + ".h", fill(embedded::network_header_template, fields)},
              {"lib" + name + ".so", binaries.shared},
              {"lib" + name + ".a", binaries.archive},
              {name + "Config.cmake", fill(embedded::cmake_template, fields) + more_libraries},
              {name + ".py", fill(embedded::python_template, fields) +
                                 (batches.empty() ? "" : fill(embedded::batch_python_template, fields))}});
}

} // namespace ridgeline::exporting
