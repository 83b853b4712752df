#include "core/compiler/lower/pack.h"

#include "core/compiler/ir/walk.h"

namespace ridgeline::lower {
namespace {

// Panels are packed this many steps of k at a time, across a whole block, so that the source is read in long
// runs.
constexpr std::int64_t chunk_steps = 16;
// Sizes saturate here, far past any memory, so that the runner can refuse them.
constexpr double max_panel_elements = 1e16;

// For one read of one stage, and the others that share its panels.
class ReadPacker {
public:
  ReadPacker(const ir::Module& module, const NestLoops& loops, int read, int buffer)
      : module_(module), l_(loops), side_(loops.side_of(read)), t_(loops.compute->tiling),
        operand_(loops.nest->reads[read]), packing_(*loops.compute->packings[read]), buffer_(buffer) {}

  [[nodiscard]] ir::Function pack_once() const {
    ir::Builder out;
    out.loop("batch", l_.compute->roles.batch, "", [&](const Index& batch) {
      Point point(l_.corner.size());
      l_.set_digits(out, point, l_.compute->roles.batch_axes, batch);
      write_block(out, point, batch, {0, side_.side->tiles}, t_.k_extent);
    });
    return {"pack." + l_.nest->name, ir::Phase::setup, out.take()};
  }

  // The outer side's block is packed for each block of the reduction, and the inner side's within that.
  void pack_before_tiles(ir::Stage& stage) const {
    ir::Builder out;
    write_block(out, l_.corner, l_.batch, side_.block, l_.steps);
    const bool is_outer = side_.is_rows != t_.n_blocks_outer;
    insert_before_loop(stage.body,
                       is_outer ? (side_.is_rows ? l_.n : l_.m).block_knob()
                                : (t_.n_tiles_outer ? l_.n : l_.m).tile_knob(),
                       out.take());
  }

  [[nodiscard]] ir::View view_in(ir::Tile& tile) const {
    if (packing_.by_blocks) {
      tile.sparse->panel_elements = packing_.panel_elements;
      return sparse_panels(*tile.sparse, side_.tile);
    }
    return panel(l_.batch, side_.tile, side_.block.first, packing_.is_once ? l_.corner[t_.k_axis] : 0);
  }

private:
  // `k` counts from the start of the whole axis if it is packed once, and of the block if not.
  [[nodiscard]] ir::View panel(const Index& batch, const Index& tile, const Index& first_tile,
                               const Index& k) const {
    const Index number = packing_.is_once ? batch * side_.side->tiles + tile : tile - first_tile;
    return view_at(number * packing_.panel_elements + k * packing_.strides[t_.k_axis]);
  }

  [[nodiscard]] ir::View sparse_panels(const ir::BlockRow& row, const Index& tile) const {
    const std::int64_t along = side_.side->along;
    return view_at((row.blocks.first * along + tile % along * row.blocks.count) * packing_.panel_elements);
  }

  [[nodiscard]] ir::View view_at(const Index& offset) const {
    return {buffer_, offset + packing_.offset, {packing_.strides.begin(), packing_.strides.end()}, true};
  }

  void write_block(ir::Builder& out, const Point& corner, const Index& batch, const ir::Span& tiles,
                   const ir::Extent& steps) const {
    const int axis = side_.role->axis;
    const bool is_chunked =
        !packing_.by_blocks && operand_.stride(axis) == 1 && operand_.stride(t_.k_axis) > 1;
    out.loop("k_chunk", is_chunked ? divide_up(steps.value, chunk_steps) : 1, "", [&](const Index& chunk) {
      ir::Pack pack{.nest = l_.nest,
                    .axis = axis,
                    .k_axis = t_.k_axis,
                    .lanes = t_.lanes,
                    .steps = is_chunked ? out.let("chunk_length", steps.piece(chunk, chunk_steps)) : steps,
                    .is_timed = !packing_.is_once,
                    .fills_vectors = !side_.is_rows,
                    .prefetch_steps = chunk_steps};
      out.loop(side_.name() + "_tile", tiles.count, "pack_" + side_.name(), [&](const Index& i) {
        Point point = corner;
        point[t_.k_axis] = point[t_.k_axis] + chunk * chunk_steps;
        pack.width = l_.locate(out, point, side_, tiles.first + i);
        if (packing_.by_blocks) {
          write_sparse(out, pack, point, tiles.first + i);
        } else {
          for (const int read : side_.role->reads) {
            if (const auto& own = l_.compute->packings[read]; own && own->first_read == packing_.first_read) {
              pack.source = moved(l_.nest->reads[read].view, point);
              pack.panel = panel(batch, tiles.first + i, tiles.first, chunk * chunk_steps);
              pack.panel.offset = pack.panel.offset + own->offset;
              out.add(pack);
            }
          }
        }
      });
    });
  }

  void write_sparse(ir::Builder& out, ir::Pack pack, Point point, const Index& tile) const {
    const ir::Sparsity& sparsity = *l_.nest->sparsity;
    const ir::BlockRow row = block_row(out, module_, l_.starts, l_.columns, point[sparsity.blocks_axis]);
    out.loop("block", row.blocks.count, "", [&](const Index& i) {
      point[t_.k_axis] = ir::element(module_.buffers[l_.columns].name, l_.columns, row.blocks.first + i,
                                     {0, sparsity.pattern->columns});
      pack.steps = sparsity.pattern->block_columns;
      pack.source = moved(operand_.view, point);
      pack.panel = sparse_panels(row, tile);
      pack.panel.offset = pack.panel.offset + i * packing_.panel_elements;
      out.add(pack);
    });
  }

  const ir::Module& module_;
  const NestLoops& l_;
  const SideLoops& side_;
  const schedule::Tiling& t_;
  const ir::Operand& operand_;
  const schedule::Packing& packing_;
  int buffer_;
};

int add_panels(ir::Module& module, const NestLoops& loops, const schedule::Packing& packing) {
  const ir::Nest& nest = *loops.nest;
  const ir::Buffer& source = module.buffers[nest.reads[packing.first_read].view.buffer];
  return module.add_buffer(
      {.name = source.name + "_packed",
       .memory = packing.is_once ? ir::Memory::temporary : ir::Memory::scratch,
       .type = loops.compute->packed_type(packing.first_read, module.buffers),
       .elements = static_cast<std::int64_t>(std::min(packing.elements(), max_panel_elements)),
       .constant = packing.is_once,
       .is_guard = module.buffers[nest.write.view.buffer].is_guard});
}

// The row of tiles that is the first to use a block of columns reads the sources, and fills the panels.
ir::If fill_panels_first(const NestLoops& loops, ir::Tile tile) {
  ir::Tile filling = tile;
  for (const int read : loops.n.role->reads) {
    filling.fills.emplace_back(read, tile.reads[read]);
    filling.reads[read] = moved(loops.nest->reads[read].view, tile.corner);
  }
  // It waits on memory, and unrolling it would only slow the build.
  filling.unroll = 1;
  const Index first = loops.compute->tiling.n_blocks_outer ? loops.m.part.first : loops.m.block.first;
  if (first.known() == 0 && loops.nest->extents[tile.row_axis].is_fixed()) {
    filling.rows = tile.rows.high();
  }
  return {equal(loops.m.tile, first), {std::move(filling)}, {std::move(tile)}};
}

} // namespace

void pack(Lowering& lowering) {
  lowering.for_each_stage([&](ir::Stage& stage, const NestLoops& loops, std::vector<ir::Function>& before) {
    std::vector<int> buffers(loops.nest->reads.size());
    for (int read = 0; read < std::ssize(buffers); ++read) {
      const std::optional<schedule::Packing>& packing = loops.compute->packings[read];
      if (!packing) {
        continue;
      }
      buffers[read] = packing->first_read == read ? add_panels(lowering.module, loops, *packing)
                                                  : buffers[packing->first_read];
      const ReadPacker packer(lowering.module, loops, read, buffers[read]);
      if (const schedule::Pack when = loops.compute->side_of(read).pack;
          when == schedule::Pack::once && packing->first_read == read) {
        before.push_back(packer.pack_once());
      } else if (when == schedule::Pack::copy) {
        packer.pack_before_tiles(stage);
      }
      ir::for_each<ir::Tile>(stage.body, [&](ir::Tile& tile) { tile.reads[read] = packer.view_in(tile); });
    }
    ir::for_each_statement(stage.body, [&](ir::Statement& statement) {
      if (const ir::Tile* tile = statement.as<ir::Tile>();
          tile != nullptr && loops.n.side->pack == schedule::Pack::fused) {
        statement = fill_panels_first(loops, *tile);
      }
    });
  });
}

} // namespace ridgeline::lower
