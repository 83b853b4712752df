#include "core/compiler/codegen/llvm/blocks.h"

#include "core/compiler/codegen/llvm/matrix_unit.h"
#include "core/compiler/codegen/llvm/pack.h"
#include "core/compiler/codegen/llvm/tile.h"
#include "core/compiler/codegen/llvm/window_tile.h"

namespace ridgeline::codegen {
namespace {

using schedule::Pack;

// Where the loops of one side stand.
struct Cursor {
  const schedule::Side& side;
  const schedule::Roles::Side& role;
  Share part{0, 0};
  Share block{0, 0};
  Int tile = 0;
  Int is_full = 1;
};

class BlockLoops {
public:
  BlockLoops(Ir& ir, const schedule::CpuPlan& plan, const schedule::Compute& compute)
      : ir_(ir), plan_(plan), compute_(compute), nest_(compute.nest), t_(compute.tiling),
        element_bytes_(size_of(plan.type)), m_{t_.m, compute.roles.m}, n_{t_.n, compute.roles.n},
        point_(nest_.axes.size()), output_(buffer_start(ir, plan, nest_.write.buffer)) {
    for (const schedule::Operand& read : nest_.reads) {
      sources_.push_back(buffer_start(ir, plan, read.buffer));
    }
    if (nest_.sparsity) {
      blocks_.emplace(ir, *nest_.sparsity->pattern);
    }
  }

  void compute(const Int& part) {
    n_.part = Share(t_.n.tiles, part % t_.n.parts, t_.n.parts);
    m_.part = Share(t_.m.tiles, part / t_.n.parts % t_.m.parts, t_.m.parts);
    Cursor& outer = t_.n_blocks_outer ? n_ : m_;
    Cursor& inner = t_.n_blocks_outer ? m_ : n_;
    for_batch(Share(compute_.roles.batch, part / (t_.n.parts * t_.m.parts) % t_.batch_parts, t_.batch_parts),
              [&] {
                for_blocks(outer, [&] {
                  for_k_blocks([&] {
                    pack_block(outer, Pack::copy);
                    for_blocks(inner, [&] {
                      pack_block(inner, Pack::copy);
                      run_block();
                    });
                  });
                });
              });
    release_matrix_unit(ir_);
    if (t_.stream) {
      ir_.fence_stores();
    }
  }

  void pack_once() {
    steps_ = t_.k_extent;
    for_batch({0, compute_.roles.batch}, [&] {
      for (Cursor* cursor : {&n_, &m_}) {
        cursor->block = {0, cursor->side.tiles};
        pack_block(*cursor, Pack::once);
      }
    });
  }

private:
  using Body = std::function<void()>;

  void for_batch(const Share& share, const Body& body) {
    ir_.repeat(share.count, [&](const Int& i) {
      batch_ = share.first + i;
      set_digits(point_, nest_.axes, compute_.roles.batch_axes, batch_);
      body();
    });
  }

  void for_blocks(Cursor& cursor, const Body& body) {
    const std::int64_t size = cursor.side.block;
    const Int& tiles = cursor.part.count;
    const bool even = tiles.known && *tiles.known % size == 0;
    ir_.repeat(cursor.side.blocks() == 1 ? Int(1) : (tiles + (size - 1)) / size, [&](const Int& i) {
      const Int done = i * size;
      cursor.block.first = cursor.part.first + done;
      cursor.block.count = even ? Int(size) : min(tiles - done, size);
      body();
    });
  }

  void for_k_blocks(const Body& body) {
    ir_.repeat(t_.k_blocks(), [&](const Int& i) {
      point_[t_.k_axis] = i * t_.k_block;
      first_k_ = equal(i, 0);
      last_k_ = equal(i, t_.k_blocks() - 1);
      steps_ = select(last_k_, t_.k_extent - (t_.k_blocks() - 1) * t_.k_block, t_.k_block);
      body();
    });
  }

  // Moves `point` to a tile's corner, and gives whether that tile is full.
  Int locate(Point& point, const Cursor& cursor, const Int& tile) const {
    const schedule::Side& side = cursor.side;
    const Int along = cursor.role.lines == 1 && side.along > 1 ? tile : tile % side.along;
    set_digits(point, nest_.axes, cursor.role.outer_axes, tile / side.along);
    if (side.full == side.along) {
      point[cursor.role.axis] = along * side.tile;
      return 1;
    }
    const Int narrow = along * side.edge;
    point[cursor.role.axis] = side.full + 1 == side.along
                                  ? along * side.tile
                                  : narrow + min(along, side.full) * (side.tile - side.edge);
    return along < side.full;
  }

  void for_tiles(Cursor& cursor, const Body& body) {
    ir_.repeat(cursor.block.count, [&](const Int& i) {
      cursor.tile = cursor.block.first + i;
      cursor.is_full = locate(point_, cursor, cursor.tile);
      body();
    });
    // What was emitted inside the loop is not in scope after it.
    point_[cursor.role.axis] = 0;
    for (const int axis : cursor.role.outer_axes) {
      point_[axis] = 0;
    }
  }

  void for_widths(const Cursor& cursor, const std::function<void(std::int64_t)>& body) {
    ir_.choose(cursor.is_full, [&] { body(cursor.side.tile); }, [&] { body(cursor.side.edge); });
  }

  [[nodiscard]] View source_view(int read, const Point& point) const {
    const tensor::Affine& offset = nest_.reads[read].offset;
    return {ir_.advance(sources_[read], value_at(offset, point)), offset.factors};
  }

  // `k` counts from the start of the whole axis if it is packed once, and of the block if not.
  [[nodiscard]] View packed_view(int read, const Int& tile, const Int& k) const {
    const schedule::Packing& packing = *compute_.packings[read];
    const Cursor& cursor = compute_.on_rows(read) ? m_ : n_;
    const bool once = cursor.side.pack == Pack::once;
    Value start = ir_.pointing_to(arithmetic_type(plan_.buffers[nest_.reads[read].buffer].type),
                                  once ? ir_.shared(packing.offset) : ir_.scratch(packing.offset));
    if (packing.by_blocks) {
      const Share row = blocks_->of_row(tile / cursor.side.along);
      const Int before = row.first * cursor.side.along;
      return {ir_.advance(start, (before + tile % cursor.side.along * row.count) * packing.panel_elements),
              packing.strides, true};
    }
    const Int panel =
        (once ? batch_ * cursor.side.tiles + tile : tile - cursor.block.first) * packing.panel_elements;
    return {ir_.advance(start, panel + k * packing.strides[t_.k_axis]), packing.strides, true};
  }

  void pack_sparse(Cursor& cursor, int read) {
    for_tiles(cursor, [&] {
      const Share row = blocks_->of_row(point_[nest_.sparsity->blocks_axis]);
      Value panels = packed_view(read, cursor.tile, 0).pointer;
      const auto pack_one = [&](const Int& i) {
        Point point = point_;
        point[t_.k_axis] = blocks_->first_column(row.first + i);
        const View source = source_view(read, point);
        Value panel = ir_.advance(panels, i * compute_.packings[read]->panel_elements);
        for_widths(cursor, [&](std::int64_t width) {
          emit_pack(ir_, compute_, read, source, panel, width, nest_.sparsity->pattern->block_columns);
        });
      };
      ir_.repeat(row.count, pack_one, true);
    });
  }

  void pack_block(Cursor& cursor, Pack when) {
    for (const int read : cursor.role.reads) {
      if (cursor.side.pack != when || !compute_.packings[read]) {
        continue;
      }
      if (compute_.packings[read]->by_blocks) {
        pack_sparse(cursor, read);
        continue;
      }
      const schedule::Operand& operand = nest_.reads[read];
      const bool chunked = operand.stride(cursor.role.axis) == 1 && operand.stride(t_.k_axis) > 1;
      ir_.repeat(chunked ? (steps_ + (pack_chunk - 1)) / pack_chunk : Int(1), [&](const Int& chunk) {
        const Int k = chunk * pack_chunk;
        const Int steps = chunked ? min(steps_ - k, pack_chunk) : steps_;
        for_tiles(cursor, [&] {
          Point point = point_;
          point[t_.k_axis] = point[t_.k_axis] + k;
          const View source = source_view(read, point);
          Value panel = packed_view(read, cursor.tile, k).pointer;
          for_widths(cursor, [&](std::int64_t width) {
            emit_pack(ir_, compute_, read, source, panel, width, steps);
          });
        });
      });
    }
  }

  [[nodiscard]] Fetch rectangle(Value pointer, std::int64_t rows, std::int64_t pitch,
                                std::int64_t length) const {
    return fetch_rectangle(pointer, rows, pitch, length, 64 / element_bytes_);
  }

  // The operand of the outer side's next tile, in shares that the inner side's tiles take turns to fetch.
  [[nodiscard]] std::optional<SharedFetch> next_panel(const Cursor& outer, const Cursor& inner) const {
    if (!t_.fetches_panel) {
      return std::nullopt;
    }
    const bool once = outer.side.pack == Pack::once;
    const int read = *std::ranges::find_if(outer.role.reads, [&](int each) {
      return once ? compute_.packings[each].has_value() : nest_.reads[each].stride(t_.k_axis) == 1;
    });
    // After the last tile of this pass comes the first of the next k block, or of the next block of this
    // side.
    const Share& pass = (&outer == &n_) == t_.n_blocks_outer ? outer.block : outer.part;
    const Int following = outer.tile + 1;
    const Int within = following < pass.first + pass.count;
    const Int after = &pass == &outer.block ? following : pass.first;
    const Int tile = select(within, following, select(last_k_, after, pass.first));
    const Int k = select(within, point_[t_.k_axis], next_k());

    if (once) {
      const View panel = packed_view(read, tile, k);
      const std::int64_t length =
          round_up(ceil_div(panel.strides[t_.k_axis] * t_.k_block, inner.side.block), 64 / element_bytes_);
      return SharedFetch{rectangle(panel.pointer, 1, 0, length), inner.side.block, length};
    }
    Point point = point_;
    locate(point, outer, tile);
    point[t_.k_axis] = k;
    const std::int64_t rows = ceil_div(outer.side.tile, inner.side.block);
    const std::int64_t pitch = nest_.reads[read].stride(outer.role.axis);
    return SharedFetch{rectangle(source_view(read, point).pointer, rows, pitch, t_.k_block),
                       ceil_div(outer.side.tile, rows), rows * pitch};
  }

  // The source of the next block of columns to be packed. This block's last tiles fetch it, at about a line
  // for each turn of their loops: any sooner, and it would be evicted again.
  [[nodiscard]] std::optional<SharedFetch> next_block() const {
    if (!t_.fetches_block) {
      return std::nullopt;
    }
    Point point = point_;
    locate(point, n_, select(last_k_, n_.block.first + n_.block.count, n_.block.first));
    point[t_.k_axis] = next_k();
    const int read = n_.role.reads.front();
    const std::int64_t length = t_.n.block * t_.n.tile;
    const std::int64_t rows = std::max(ceil_div(t_.k_block, t_.n.block * t_.m.part_tiles()),
                                       k_turns(compute_, t_.unroll) * 64 / (length * element_bytes_));
    const std::int64_t pitch = nest_.reads[read].stride(t_.k_axis);
    return SharedFetch{rectangle(source_view(read, point).pointer, rows, pitch, length),
                       ceil_div(t_.k_block, rows), rows * pitch};
  }

  [[nodiscard]] Int next_k() const { return select(last_k_, 0, point_[t_.k_axis] + t_.k_block); }

  // How many of the tiles that use this block of columns come after the current one.
  [[nodiscard]] Int tiles_left() const {
    const Int rows_done = m_.tile - m_.block.first;
    const Int columns_done = n_.tile - n_.block.first;
    const Int in_block = t_.n_tiles_outer ? columns_done * m_.block.count + rows_done
                                          : rows_done * n_.block.count + columns_done;
    return (m_.part.first + m_.part.count - m_.block.first) * n_.block.count - in_block - 1;
  }

  [[nodiscard]] View partials_view() const {
    const Cursor& outer = t_.n_blocks_outer ? n_ : m_;
    const Cursor& inner = t_.n_blocks_outer ? m_ : n_;
    const std::int64_t pitch = t_.vectors * (t_.dot ? 1 : t_.lanes);
    const Int row = (inner.tile - inner.part.first) * outer.side.block;
    const Int slot = row + (outer.tile - outer.block.first);
    Value start = ir_.pointing_to(nest_.type, ir_.scratch(compute_.partials_offset));
    View view{ir_.advance(start, slot * (t_.m.tile * pitch)), std::vector<std::int64_t>(nest_.axes.size()),
              true};
    view.strides[m_.role.axis] = pitch;
    view.strides[n_.role.axis] = 1;
    return view;
  }

  // The row of tiles that is the first to use a block of columns.
  [[nodiscard]] Int packing_tile() const { return t_.n_blocks_outer ? m_.part.first : m_.block.first; }

  void run_tile(Tile tile, bool packs) {
    for (int read = 0; read < std::ssize(nest_.reads); ++read) {
      const Cursor& cursor = compute_.on_rows(read) ? m_ : n_;
      if (!compute_.packings[read]) {
        tile.reads.push_back(source_view(read, point_));
        continue;
      }
      const View packed =
          packed_view(read, cursor.tile, cursor.side.pack == Pack::once ? point_[t_.k_axis] : Int(0));
      const bool fills = packs && &cursor == &n_;
      tile.reads.push_back(fills ? source_view(read, point_) : packed);
      if (fills) {
        tile.fills.emplace_back(read, packed);
      }
    }
    // The very first row of tiles is a full one.
    Cursor rows = m_;
    rows.is_full = packs && packing_tile().known == 0 ? Int(1) : m_.is_full;
    for_widths(rows, [&](std::int64_t height) {
      for_widths(n_, [&](std::int64_t width) {
        tile.rows = height;
        tile.columns = width;
        nest_.windowed ? emit_window_tile(ir_, compute_, tile)
                       : emit_tile(ir_, compute_, tile, element_bytes_);
      });
    });
  }

  void run_block() {
    Cursor& outer = t_.n_tiles_outer ? n_ : m_;
    Cursor& inner = t_.n_tiles_outer ? m_ : n_;
    const std::optional<SharedFetch> block = next_block();
    for_tiles(outer, [&] {
      const std::optional<SharedFetch> panel = next_panel(outer, inner);
      for_tiles(inner, [&] {
        Tile tile{.corner = point_,
                  .steps = steps_,
                  .first = first_k_,
                  .last = last_k_,
                  .blocks = blocks_ ? &*blocks_ : nullptr};
        tile.output = {ir_.advance(output_, value_at(nest_.write.offset, point_)),
                       nest_.write.offset.factors};
        tile.partials = t_.scratch_partials ? partials_view() : tile.output;
        if (panel) {
          tile.fetches.push_back(panel->share(ir_, inner.tile - inner.block.first));
        }
        if (block) {
          tile.fetches.push_back(block->share(ir_, max(block->shares - 1 - tiles_left(), 0)));
        }
        if (t_.prefetch_output) {
          tile.fetches.push_back(
              rectangle(tile.partials.pointer, t_.m.tile, tile.partials.strides[m_.role.axis], t_.n.tile));
          tile.fetches.back().level = Level::l1_for_writing;
        }
        const Int packs = t_.n.pack == Pack::fused ? equal(m_.tile, packing_tile()) : Int(0);
        ir_.choose(packs, [&] { run_tile(tile, true); }, [&] { run_tile(tile, false); });
      });
    });
  }

  Ir& ir_;
  const schedule::CpuPlan& plan_;
  const schedule::Compute& compute_;
  const schedule::Nest& nest_;
  const schedule::Tiling& t_;
  std::int64_t element_bytes_;
  Cursor m_;
  Cursor n_;
  Point point_;
  Value output_;
  Values sources_;
  std::optional<BlockList> blocks_;
  Int batch_;
  Int steps_;
  Int first_k_;
  Int last_k_;
};

} // namespace

void emit_compute(Ir& ir, const schedule::CpuPlan& plan, const schedule::Compute& compute, const Int& part) {
  BlockLoops(ir, plan, compute).compute(part);
}

void emit_pack_once(Ir& ir, const schedule::CpuPlan& plan, const schedule::Compute& compute) {
  BlockLoops(ir, plan, compute).pack_once();
}

} // namespace ridgeline::codegen
