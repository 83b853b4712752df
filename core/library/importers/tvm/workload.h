// Tells what one of TVM's own templates computes, from its name and arguments. A user's template may take its
// numbers in any order, so nothing is guessed of one.
#pragma once

#include "core/base/files/json_reader.h"
#include "core/library/importers/tvm/log.h"

namespace ridgeline::importers {

// Sets the task's workload and flops, if it is a convolution, a dense layer or a product of matrices.
void find_workload(const Json& arguments, LogTask& task);

} // namespace ridgeline::importers
