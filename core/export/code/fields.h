// What the templates of an export are filled with.
#pragma once

#include "core/compiler/tensor/program.h"
#include "core/export/kernel.h"

namespace ridgeline::exporting {

using Fields = std::map<std::string, std::string>;

// Replaces each @FIELD@ in one pass, so that a value is never itself searched for fields.
[[nodiscard]] std::string fill(std::string_view pattern, const Fields& fields);

// A 16-bit real is its bits.
[[nodiscard]] std::string c_type(Type type);
// As the items of an array in C or Python.
[[nodiscard]] std::string listed(const std::vector<std::int32_t>& numbers);

// In the order that a kernel takes them.
[[nodiscard]] std::vector<tensor::Tensor> argument_tensors(const store::Study& study);

// The name, task, config and tensors, and the parameters of `create` and `run`.
[[nodiscard]] Fields interface_fields(const ExportedKernel& kernel, const std::string& name);

} // namespace ridgeline::exporting
