#include "core/network/run/arrays.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/files/outputs.h"
#include "core/base/text.h"
#include "core/task/npy.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::network {
namespace {

std::string wanted_shape(const Port& port) {
  const std::string sizes = graph::to_string(port.shape);
  return port.is_batched ? "?" + sizes.substr(1) : sizes.empty() ? "()" : sizes;
}

std::vector<std::string> files_for(const std::vector<Port>& ports, const std::vector<std::string>& given) {
  std::vector<std::string> names;
  std::ranges::transform(ports, std::back_inserter(names), &Port::name);
  std::vector<std::string> files(ports.size());
  std::vector<std::string> unnamed;
  for (const std::string& word : given) {
    const auto named =
        std::ranges::find_if(names, [&](const std::string& name) { return word.starts_with(name + "="); });
    if (std::error_code ignored; named == names.end() && word.find('=') != std::string::npos &&
                                 !std::filesystem::exists(word, ignored)) {
      throw InputError("--input: " + unknown_name("input", word.substr(0, word.find('=')), names));
    }
    if (named == names.end()) {
      unnamed.push_back(word);
    } else if (!std::exchange(files[named - names.begin()], word.substr(named->size() + 1)).empty()) {
      throw InputError(fmt::format("--input gives '{}' twice", *named));
    }
  }
  for (const std::string& file : unnamed) {
    const auto open = std::ranges::find(files, "");
    if (open == files.end()) {
      throw InputError(
          fmt::format("no input is left for {}; the network has only {}", file, join(names, ", ")));
    }
    *open = file;
  }
  return files;
}

} // namespace

Inputs read_inputs(const Frame& frame, const std::vector<std::string>& given) {
  const std::vector<std::string> files = files_for(frame.inputs, given);
  std::optional<std::int64_t> batch;
  Inputs inputs;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Port& port = frame.inputs[i];
    if (files[i].empty()) {
      throw InputError(fmt::format("the input '{}' needs an array of {} with the shape {}; pass --input {}",
                                   port.name, numpy_name(port.type), wanted_shape(port),
                                   shell_quote(port.name + "=X.npy")));
    }
    const NpyFile array = read_npy(files[i]);
    const std::string bytes = read_file(files[i]);
    const graph::Shape shape = read_npy_header(bytes, files[i]).shape;
    if (port.is_batched && !batch && !shape.empty() && shape[0] > 0) {
      batch = shape[0];
    }
    if (shape != port.shape_for(batch.value_or(1))) {
      throw InputError(fmt::format(
          "{} has the shape {}, but the input '{}' takes {}; save an array of that shape{}", files[i],
          shape.empty() ? "()" : graph::to_string(shape), port.name,
          port.is_batched && batch ? graph::to_string(port.shape_for(*batch)) : wanted_shape(port),
          std::ranges::is_permutation(shape, port.shape_for(batch.value_or(1)))
              ? ", perhaps by transposing it"
          : shape.size() == port.shape.size()
              ? ", or pass --shape " + shell_quote(port.name + "=" + graph::to_string(shape))
              : ""));
    }
    if (array.type != port.type) {
      throw InputError(fmt::format("{} holds {}, but the input '{}' takes {}; convert it with astype",
                                   files[i], numpy_name(array.type), port.name, numpy_name(port.type)));
    }
    inputs.arrays.push_back(bytes.substr(array.data.offset, port.bytes(batch.value_or(1))));
  }
  inputs.batch = batch.value_or(1);
  return inputs;
}

std::vector<std::filesystem::path> write_outputs(const std::filesystem::path& path, const Frame& frame,
                                                 std::int64_t batch, const std::vector<std::string>& arrays,
                                                 bool force) {
  const bool is_file = path.extension() == ".npy";
  if (is_file && arrays.size() > 1) {
    throw InputError(fmt::format("the network has {} outputs, so -o takes a folder, not {}", arrays.size(),
                                 path.string()));
  }
  // Release 0.1 wrote a scalar just as NumPy does. Replacing one that has the new value loses nothing.
  const auto is_same_scalar = [&](const std::filesystem::path& file) {
    const std::string bytes = read_part(file, 0, 256);
    return bytes.find("'shape': (), }") != std::string::npos &&
           std::ranges::any_of(arrays,
                               [&](const std::string& array) { return bytes.ends_with('\n' + array); });
  };
  Outputs outputs({.force = force, .is_own = is_same_scalar});
  if (!is_file) {
    outputs.make_folder(path);
  }
  constexpr std::size_t longest_name = 200;
  std::vector<std::filesystem::path> files;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Port& port = frame.outputs[i];
    std::string name = port.name.empty() ? "output" : port.name.substr(0, longest_name);
    std::ranges::replace_if(name, [](char c) { return !is_in_name(c) && c != '-'; }, '_');
    while (std::ranges::count(files, path / (name + ".npy")) > 0) {
      name += "_";
    }
    outputs.add(files.emplace_back(is_file ? path : path / (name + ".npy")))
        .write(npy_header(port.type, port.shape_for(batch)) + arrays[i]);
  }
  return outputs.commit();
}

} // namespace ridgeline::network
