#include "core/compiler/ir/walk.h"

#include <algorithm>

namespace ridgeline::ir {
namespace {

template <typename AnyBlock, typename AnyStatement>
std::vector<AnyBlock*> inner_blocks(AnyStatement& statement) {
  if (auto* choice = statement.template as<If>()) {
    return {&choice->then, &choice->otherwise};
  }
  if (auto* loop = statement.template as<Loop>()) {
    return {&loop->body};
  }
  auto* stage = statement.template as<Stage>();
  return stage != nullptr ? std::vector<AnyBlock*>{&stage->body} : std::vector<AnyBlock*>();
}

template <typename AnyStatement, typename Visit>
void for_each_view(AnyStatement& leaf, const Visit& visit) {
  if (auto* tile = leaf.template as<Tile>()) {
    for (auto& read : tile->reads) {
      visit(read, Use::read);
    }
    for (auto& [read, panel] : tile->fills) {
      visit(panel, Use::write);
    }
    if (tile->partials) {
      visit(*tile->partials, Use::write);
    }
    visit(tile->output, Use::write);
  } else if (auto* pack = leaf.template as<Pack>()) {
    visit(pack->source, Use::read);
    visit(pack->panel, Use::write);
  }
}

template <typename AnyStatement, typename Visit>
void visit_buffers(AnyStatement& leaf, const Visit& visit) {
  for_each_view(leaf, [&](auto& view, Use use) { visit(view.buffer, use); });
  if (auto* tile = leaf.template as<Tile>()) {
    for (auto& fetch : tile->fetches) {
      visit(fetch.buffer, Use::read);
    }
  } else if (auto* line = leaf.template as<CopyLine>()) {
    visit(line->copy.source.tensor, Use::read);
    for (auto& index : line->copy.source.indices) {
      for (auto& lookup : index.lookups) {
        visit(lookup.tensor, Use::read);
      }
    }
    visit(line->copy.buffer, Use::write);
  } else if (auto* on_gpu = leaf.template as<gpu::Leaf>()) {
    gpu::for_each_buffer(*on_gpu,
                         [&](int buffer, bool writes) { visit(buffer, writes ? Use::write : Use::read); });
  }
}

} // namespace

std::vector<Block*> blocks_of(Statement& statement) {
  return inner_blocks<Block>(statement);
}

std::vector<const Block*> blocks_of(const Statement& statement) {
  return inner_blocks<const Block>(statement);
}

bool insert_before_loop(Block& block, const std::string& knob, Block added) {
  for (auto statement = block.begin(); statement != block.end(); ++statement) {
    if (const Loop* loop = statement->as<Loop>(); loop != nullptr && loop->knob == knob) {
      block.insert(statement, std::make_move_iterator(added.begin()), std::make_move_iterator(added.end()));
      return true;
    }
    for (Block* inner : blocks_of(*statement)) {
      if (insert_before_loop(*inner, knob, added)) {
        return true;
      }
    }
  }
  return false;
}

void for_each_buffer(Statement& leaf, const std::function<void(int&, Use)>& visit) {
  visit_buffers(leaf, visit);
}

std::set<int> buffers_in(const Block& block, Use use) {
  std::set<int> buffers;
  for_each_statement(block, [&](const Statement& statement) {
    visit_buffers(statement, [&](int buffer, Use own) {
      if (own == use) {
        buffers.insert(buffer);
      }
    });
    for (const Index& index : use == Use::read ? indices_of(statement) : std::vector<Index>()) {
      index.for_each_atom([&](const Atom& atom) {
        if (atom.kind == Atom::Kind::element) {
          buffers.insert(atom.buffer);
        }
      });
    }
  });
  return buffers;
}

std::vector<Index> indices_of(const Statement& statement) {
  std::vector<Index> indices;
  const auto add = [&](const std::vector<Index>& more) {
    indices.insert(indices.end(), more.begin(), more.end());
  };
  for_each_view(statement, [&](const View& view, Use) {
    add({view.offset});
    add(view.strides);
  });
  if (const auto* loop = statement.as<Loop>()) {
    add({loop->count, loop->stepping.first});
  } else if (const auto* on_gpu = statement.as<gpu::Leaf>()) {
    add(gpu::indices_of(*on_gpu));
  } else if (const auto* let = statement.as<Let>()) {
    add({let->value});
  } else if (const auto* choice = statement.as<If>()) {
    add({choice->condition});
  } else if (const auto* pack = statement.as<Pack>()) {
    add({pack->width.value, pack->steps.value});
    for (const int axis : pack->loops()) {
      add({axis == pack->k_axis ? 0 : pack->nest->extents[axis].value});
    }
  } else if (const auto* line = statement.as<CopyLine>()) {
    add(line->point);
    add({line->copy.extents.back().value});
  } else if (const auto* tile = statement.as<Tile>()) {
    add({tile->rows.value, tile->columns.value, tile->steps.value, tile->is_first, tile->is_last});
    add(tile->corner);
    std::ranges::transform(tile->nest->extents, std::back_inserter(indices), &Extent::value);
    for (const Fetch& fetch : tile->fetches) {
      add({fetch.offset});
    }
    if (tile->sparse) {
      add({tile->sparse->blocks.first, tile->sparse->blocks.count});
    }
    for (const Operand& read : tile->nest->reads) {
      std::ranges::transform(read.guards, std::back_inserter(indices), &Guard::base);
    }
  }
  return indices;
}

std::int64_t parts_of(const Function& function) {
  std::int64_t parts = 1;
  for_each<Loop>(function.body, [&](const Loop& loop) {
    parts *= loop.kind == Loop::Kind::parallel ? loop.count.high() : 1;
  });
  return parts;
}

} // namespace ridgeline::ir
