#include "core/compiler/lower/prefetch.h"

#include "core/compiler/ir/walk.h"

namespace ridgeline::lower {
namespace {

constexpr std::int64_t fetched_line_bytes = 64;

// Memory that several tiles fetch between them, in equal shares `step` elements apart.
struct SharedFetch {
  ir::Fetch first;
  std::int64_t shares = 1;
  std::int64_t step = 0;

  // Past the last share, it gives that one again, which costs little.
  [[nodiscard]] ir::Fetch share(const Index& number) const {
    ir::Fetch fetch = first;
    fetch.offset = fetch.offset + min(number, shares - 1) * step;
    return fetch;
  }
};

class Prefetcher {
public:
  Prefetcher(const ir::Module& module, const NestLoops& loops)
      : l_(loops), nest_(*loops.nest), t_(loops.compute->tiling), outer_(t_.n_tiles_outer ? l_.n : l_.m),
        inner_(t_.n_tiles_outer ? l_.m : l_.n), line_(fetched_line_bytes / size_of(module.lane_type)) {}

  void add_to(ir::Stage& stage) const {
    ir::Tile plain; // One that fills no panel.
    ir::for_each<ir::Tile>(stage.body, [&](const ir::Tile& tile) { plain = tile; });
    ir::Builder out;
    const std::optional<SharedFetch> block = t_.fetches_block ? next_block(out, plain) : std::nullopt;
    insert_before_loop(stage.body, outer_.tile_knob(), out.take());
    const std::optional<SharedFetch> panel = t_.fetches_panel ? next_panel(out, plain) : std::nullopt;
    insert_before_loop(stage.body, inner_.tile_knob(), out.take());

    ir::for_each<ir::Tile>(stage.body, [&](ir::Tile& tile) {
      if (t_.prefetch > 0) {
        tile.prefetched = inner_.role->reads;
        tile.prefetch_steps = t_.prefetch;
      }
      if (panel) {
        tile.fetches.push_back(panel->share(inner_.tile - inner_.block.first));
      }
      if (block) {
        tile.fetches.push_back(block->share(max(block->shares - 1 - tiles_left(), 0)));
      }
      for (const ir::Stretch& stretch :
           t_.fetches_upcoming ? std::span(nest_.upcoming) : std::span<const ir::Stretch>()) {
        const std::int64_t length =
            round_up(ceil_div(stretch.elements, l_.compute->roles.batch * t_.m.tiles * t_.n.tiles), line_);
        const Index number = (l_.batch * outer_.side->tiles + outer_.tile) * inner_.side->tiles + inner_.tile;
        tile.fetches.push_back({stretch.buffer, stretch.offset + number * length, 1, 0, length});
      }
      const ir::View& sums = tile.partials ? *tile.partials : tile.output;
      if (const auto pitch = sums.strides[tile.row_axis].known(); pitch && t_.prefetch_output) {
        tile.fetches.push_back(
            {sums.buffer, sums.offset, t_.m.tile, *pitch, t_.n.tile, ir::Cache::l1_for_writing});
      }
    });
  }

private:
  [[nodiscard]] Index next_k() const { return select(l_.is_last, 0, l_.corner[t_.k_axis] + t_.k_block); }

  // The operand of the outer side's next tile, in shares that the inner side's tiles take turns to fetch.
  [[nodiscard]] std::optional<SharedFetch> next_panel(ir::Builder& out, const ir::Tile& current) const {
    const bool once = outer_.side->pack == schedule::Pack::once;
    const int read = *std::ranges::find_if(outer_.role->reads, [&](int each) {
      return once ? l_.compute->packings[each].has_value() : nest_.reads[each].stride(t_.k_axis) == 1;
    });
    // After the last tile of this pass comes the first of the next k block, or of the next block of this
    // side.
    const bool is_block = outer_.is_rows != t_.n_blocks_outer;
    const ir::Span& pass = is_block ? outer_.block : outer_.part;
    const Index following = outer_.tile + 1;
    const Index within = less(following, pass.first + pass.count);
    const Index tile =
        out.let("next_tile",
                select(within, following, select(l_.is_last, is_block ? following : pass.first, pass.first)));
    const Index k = select(within, l_.corner[t_.k_axis], next_k());

    if (once) {
      const schedule::Packing& packing = *l_.compute->packings[read];
      const std::int64_t step = packing.strides[t_.k_axis];
      const std::int64_t length = round_up(ceil_div(step * t_.k_block, inner_.side->block), line_);
      const Index offset = (l_.batch * outer_.side->tiles + tile) * packing.panel_elements + k * step;
      return SharedFetch{{current.reads[read].buffer, out.let("next_panel", offset), 1, 0, length},
                         inner_.side->block,
                         length};
    }
    const std::int64_t rows = ceil_div(outer_.side->tile, inner_.side->block);
    return source_fetch(out, read, outer_, tile, k, outer_.role->axis, {rows, outer_.side->tile}, t_.k_block);
  }

  // The source of the next block of columns to be packed. This block's last tiles fetch it, at about a line
  // for each turn of their loops: any sooner, and it would be evicted again.
  [[nodiscard]] std::optional<SharedFetch> next_block(ir::Builder& out, const ir::Tile& current) const {
    const std::int64_t length = t_.n.block * t_.n.tile;
    const std::int64_t rows =
        std::max(ceil_div(t_.k_block, t_.n.block * t_.m.part_tiles()), current.k_turns() * line_ / length);
    const Index tile =
        out.let("next_columns", select(l_.is_last, l_.n.block.first + l_.n.block.count, l_.n.block.first));
    return source_fetch(out, l_.n.role->reads.front(), l_.n, tile, next_k(), t_.k_axis, {rows, t_.k_block},
                        length);
  }

  struct Rows {
    std::int64_t each = 1; // In a share.
    std::int64_t all = 1;
  };

  // Of an operand where it lies, from a tile's corner, in rows of `length` that follow each other along
  // `axis`. The lines are listed when the kernel is built, so their distance must be known.
  [[nodiscard]] std::optional<SharedFetch> source_fetch(ir::Builder& out, int read, const SideLoops& side,
                                                        const Index& tile, const Index& k, int axis,
                                                        Rows rows, std::int64_t length) const {
    const ir::View& source = nest_.reads[read].view;
    const std::optional<std::int64_t> pitch = source.strides[axis].known();
    if (!pitch) {
      return std::nullopt;
    }
    Point point = l_.corner;
    point[t_.k_axis] = k;
    ir::Builder unnamed(false);
    l_.locate(unnamed, point, side, tile);
    return SharedFetch{
        {source.buffer, out.let("next_offset", moved(source, point).offset), rows.each, *pitch, length},
        ceil_div(rows.all, rows.each),
        rows.each * *pitch};
  }

  // How many of the tiles that use this block of columns come after the current one.
  [[nodiscard]] Index tiles_left() const {
    const Index done =
        (outer_.tile - outer_.block.first) * inner_.block.count + (inner_.tile - inner_.block.first);
    return (l_.m.part.first + l_.m.part.count - l_.m.block.first) * l_.n.block.count - done - 1;
  }

  const NestLoops& l_;
  const ir::Nest& nest_;
  const schedule::Tiling& t_;
  const SideLoops& outer_; // By the loops over tiles.
  const SideLoops& inner_;
  std::int64_t line_; // In elements.
};

} // namespace

void prefetch(Lowering& lowering) {
  lowering.for_each_stage([&](ir::Stage& stage, const NestLoops& loops, std::vector<ir::Function>&) {
    Prefetcher(lowering.module, loops).add_to(stage);
  });
}

} // namespace ridgeline::lower
