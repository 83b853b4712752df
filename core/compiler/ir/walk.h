// Visits the statements of the IR, and the buffers and indices in them.
#pragma once

#include "core/compiler/ir/ir.h"

#include <set>

namespace ridgeline::ir {

// The blocks directly inside a statement.
[[nodiscard]] std::vector<Block*> blocks_of(Statement& statement);
[[nodiscard]] std::vector<const Block*> blocks_of(const Statement& statement);

// Each statement after those inside it, so `visit` may replace it.
template <typename AnyBlock, typename Visit>
void for_each_statement(AnyBlock& block, const Visit& visit) {
  for (auto& statement : block) {
    for (auto* inner : blocks_of(statement)) {
      for_each_statement(*inner, visit);
    }
    visit(statement);
  }
}

// The same for the statements of one kind.
template <typename Kind, typename AnyBlock, typename Visit>
void for_each(AnyBlock& block, const Visit& visit) {
  for_each_statement(block, [&](auto& statement) {
    if (auto* found = statement.template as<Kind>()) {
      visit(*found);
    }
  });
}

// Puts `added` before the loop with this knob. Gives whether there is one.
bool insert_before_loop(Block& block, const std::string& knob, Block added);

enum class Use : std::uint8_t { read, write };
// Each buffer that a leaf names. `visit` may change it.
void for_each_buffer(Statement& leaf, const std::function<void(int& buffer, Use use)>& visit);
[[nodiscard]] std::set<int> buffers_in(const Block& block, Use use);

// Those that a statement evaluates itself, apart from the blocks inside it.
[[nodiscard]] std::vector<Index> indices_of(const Statement& statement);

// The turns of its parallel loop.
[[nodiscard]] std::int64_t parts_of(const Function& function);

} // namespace ridgeline::ir
