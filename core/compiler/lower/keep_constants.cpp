#include "core/compiler/lower/keep_constants.h"

#include "core/compiler/ir/walk.h"
#include "core/compiler/lower/tile.h"

#include <map>

namespace ridgeline::lower {

void keep_constants(ir::Module& module) {
  std::map<int, int> copies;
  std::vector<ir::Function> added;
  const auto keep = [&](int& buffer, ir::Use) {
    const ir::Buffer source = module.buffers[buffer];
    if (!source.constant || source.memory != ir::Memory::argument) {
      return;
    }
    if (!copies.contains(buffer)) {
      copies[buffer] = module.add_buffer({.name = source.name + "_kept",
                                          .memory = ir::Memory::kept,
                                          .type = source.type,
                                          .elements = source.elements,
                                          .constant = true});
      ir::Builder out;
      write_copy(module, out,
                 {.buffer = copies[buffer],
                  .axes = {{.extent = source.elements}},
                  .extents = {source.elements},
                  .source = {buffer, {tensor::plain_index(0, 1)}},
                  .shapes = {{source.elements}}},
                 1);
      added.push_back({"copy", ir::Phase::setup, out.take()});
    }
    buffer = copies[buffer];
  };
  for (ir::Function& function : module.functions) {
    if (function.phase != ir::Phase::setup) {
      ir::for_each_statement(function.body,
                             [&](ir::Statement& statement) { for_each_buffer(statement, keep); });
    }
  }
  module.functions.insert(module.functions.begin(), added.begin(), added.end());
}

} // namespace ridgeline::lower
