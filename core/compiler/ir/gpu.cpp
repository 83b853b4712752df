#include "core/compiler/ir/gpu.h"

#include <algorithm>

namespace ridgeline::ir::gpu {
namespace {

// What a leaf touches.
struct LeafUses {
  explicit LeafUses(const Leaf& leaf) {
    leaf.visit([&](const auto& each) { add(each); });
  }

  void add_place(const tensor::Index& index) {
    for (const tensor::Lookup& lookup : index.lookups) {
      buffers.emplace_back(lookup.tensor, false);
    }
  }

  void add(const Access& access, bool writes = false) {
    for_each_access(access, [&](const Access& each) {
      if (!each.prologue) {
        buffers.emplace_back(each.buffer, writes);
        indices.push_back(each.base);
        indices.insert(indices.end(), each.origins.begin(), each.origins.end());
        add_place(each.offset);
      }
    });
  }

  void add(const BlockTile& block) {
    indices.insert(indices.end(), block.origin.begin(), block.origin.end());
    indices.push_back(block.thread);
    indices.insert(indices.end(), block.sizes.begin(), block.sizes.end());
  }

  void add(const RegisterTile& tile) {
    add(*tile.block);
    indices.insert(indices.end(), {tile.first_row, tile.first_column, tile.warp.value_or(0)});
  }

  void add(const StartSums& /*start*/) {}
  void add(const Barrier& /*barrier*/) {}

  void add(const AddTerm& term) {
    add(*term.tile);
    indices.insert(indices.end(), {term.term, term.staged_term});
    const Nest& nest = term.tile->block->nest;
    for (std::size_t read = 0; read < nest.value_reads; ++read) {
      if (const auto tile = std::ranges::find(term.staged, read, &SharedTile::read);
          tile != term.staged.end()) {
        buffers.emplace_back(tile->buffer, false);
        indices.push_back(tile->copy);
      } else {
        add(nest.reads[read]);
      }
    }
  }

  void add(const ReduceThreads& reduce) {
    add(*reduce.tile);
    buffers.emplace_back(reduce.partials, true);
    indices.push_back(reduce.thread_k);
  }

  void add(const StoreSums& store) {
    add(*store.tile);
    const Nest& nest = store.tile->block->nest;
    for (std::size_t read = nest.value_reads; read < nest.reads.size(); ++read) {
      add(nest.reads[read]);
    }
    if (store.shared) {
      buffers.emplace_back(*store.shared, store.tile->warp.has_value());
    }
    add(nest.write, true);
  }

  void add(const StageTiles& copy) {
    add(*copy.block);
    indices.push_back(copy.step);
    for (const SharedTile& tile : copy.tiles) {
      if (copy.part != StageTiles::Part::put) {
        add(copy.block->nest.reads[tile.read]);
      }
      if (copy.part == StageTiles::Part::put || copy.part == StageTiles::Part::whole) {
        buffers.emplace_back(tile.buffer, true);
        indices.push_back(tile.copy);
      }
    }
  }

  std::vector<std::pair<int, bool>> buffers; // With whether it writes them.
  std::vector<Index> indices;
};

} // namespace

void for_each_buffer(const Leaf& leaf, const std::function<void(int, bool)>& visit) {
  const LeafUses uses(leaf);
  for (const auto& [buffer, writes] : uses.buffers) {
    visit(buffer, writes);
  }
}

std::vector<Index> indices_of(const Leaf& leaf) {
  return LeafUses(leaf).indices;
}

} // namespace ridgeline::ir::gpu
