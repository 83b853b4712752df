#include "core/codegen/cpu/blocks.h"

#include "core/codegen/cpu/pack.h"
#include "core/codegen/cpu/tile.h"

namespace ridgeline::codegen {
namespace {

using schedule::Pack;

constexpr std::int64_t most_ahead_prefetches = 16;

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
  BlockLoops(Ir& ir, const schedule::Plan& plan, const schedule::Compute& compute)
      : ir_(ir), compute_(compute), nest_(compute.nest), t_(compute.tiling),
        element_bytes_(size_of(plan.type)), m_{t_.m, compute.roles.m}, n_{t_.n, compute.roles.n},
        point_(nest_.axes.size()), output_(buffer_start(ir, plan, nest_.write.buffer)) {
    for (const schedule::Operand& read : nest_.reads) {
      sources_.push_back(buffer_start(ir, plan, read.buffer));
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
    Value start = once ? ir_.shared(packing.offset) : ir_.scratch(packing.offset);
    const Int panel =
        (once ? batch_ * cursor.side.tiles + tile : tile - cursor.block.first) * packing.panel_elements;
    return {ir_.advance(start, panel + k * packing.strides[t_.k_axis]), packing.strides, true};
  }

  void pack_block(Cursor& cursor, Pack when) {
    for (const int read : cursor.role.reads) {
      if (cursor.side.pack != when || !compute_.packings[read]) {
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

  // The operand of the outer side's next tile, which the inner side's tiles take turns to fetch.
  [[nodiscard]] std::optional<Ahead> next_panel(const Cursor& outer, const Cursor& inner) const {
    const bool once = outer.side.pack == Pack::once;
    const auto read = std::ranges::find_if(outer.role.reads, [&](int each) {
      return once ? compute_.packings[each].has_value() : nest_.reads[each].stride(t_.k_axis) == 1;
    });
    if (!t_.ahead || read == outer.role.reads.end()) {
      return std::nullopt;
    }
    // After the last tile of this pass comes the first of the next k block, or of the next block of this
    // side.
    const Share& pass = (&outer == &n_) == t_.n_blocks_outer ? outer.block : outer.part;
    const Int following = outer.tile + 1;
    const Int within = following < pass.first + pass.count;
    const Int after = &pass == &outer.block ? following : pass.first;
    const Int tile = select(within, following, select(last_k_, after, pass.first));
    const Int k = select(within, point_[t_.k_axis], select(last_k_, 0, point_[t_.k_axis] + t_.k_block));

    if (once) {
      const View panel = packed_view(*read, tile, k);
      const std::int64_t step = ceil_div(panel.strides[t_.k_axis], inner.side.block);
      return Ahead{.pointer = panel.pointer, .step = step, .turn = step * t_.k_block};
    }
    Point point = point_;
    locate(point, outer, tile);
    point[t_.k_axis] = k;
    const std::int64_t rows = std::min(ceil_div(outer.side.tile, inner.side.block), most_ahead_prefetches);
    const std::int64_t pitch = nest_.reads[*read].stride(outer.role.axis);
    return Ahead{.pointer = source_view(*read, point).pointer,
                 .step = 1,
                 .rows = rows,
                 .pitch = pitch,
                 .turn = rows * pitch,
                 .turns = ceil_div(outer.side.tile, rows)};
  }

  [[nodiscard]] View partials_view() const {
    const Cursor& outer = t_.n_blocks_outer ? n_ : m_;
    const Cursor& inner = t_.n_blocks_outer ? m_ : n_;
    const std::int64_t pitch = t_.vectors * (t_.dot ? 1 : t_.lanes);
    const Int row = (inner.tile - inner.part.first) * outer.side.block;
    const Int slot = row + (outer.tile - outer.block.first);
    Value start = ir_.scratch(compute_.partials_offset);
    View view{ir_.advance(start, slot * (t_.m.tile * pitch)), std::vector<std::int64_t>(nest_.axes.size()),
              true};
    view.strides[m_.role.axis] = pitch;
    view.strides[n_.role.axis] = 1;
    return view;
  }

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
    // With one part and one block, only the very first row of tiles packs, and that is a full one.
    Cursor rows = m_;
    rows.is_full = packs && m_.block.first.known == 0 ? Int(1) : m_.is_full;
    for_widths(rows, [&](std::int64_t height) {
      for_widths(n_, [&](std::int64_t width) {
        tile.rows = height;
        tile.columns = width;
        emit_tile(ir_, compute_, tile, element_bytes_);
      });
    });
  }

  void run_block() {
    Cursor& outer = t_.n_tiles_outer ? n_ : m_;
    Cursor& inner = t_.n_tiles_outer ? m_ : n_;
    for_tiles(outer, [&] {
      const std::optional<Ahead> next = next_panel(outer, inner);
      for_tiles(inner, [&] {
        Tile tile{.corner = point_, .steps = steps_, .first = first_k_, .last = last_k_, .ahead = next};
        tile.output = {ir_.advance(output_, value_at(nest_.write.offset, point_)),
                       nest_.write.offset.factors};
        tile.partials = t_.scratch_partials ? partials_view() : tile.output;
        if (tile.ahead) {
          const Int turn = inner.tile - inner.block.first;
          tile.ahead->pointer =
              ir_.advance(next->pointer, (next->turns > 0 ? min(turn, next->turns - 1) : turn) * next->turn);
        }
        const Int packs = t_.n.pack == Pack::fused ? equal(m_.tile, m_.block.first) : Int(0);
        ir_.choose(packs, [&] { run_tile(tile, true); }, [&] { run_tile(tile, false); });
      });
    });
  }

  Ir& ir_;
  const schedule::Compute& compute_;
  const schedule::Nest& nest_;
  const schedule::Tiling& t_;
  std::int64_t element_bytes_;
  Cursor m_;
  Cursor n_;
  Point point_;
  Value output_;
  Values sources_;
  Int batch_;
  Int steps_;
  Int first_k_;
  Int last_k_;
};

} // namespace

void emit_compute(Ir& ir, const schedule::Plan& plan, const schedule::Compute& compute, const Int& part) {
  BlockLoops(ir, plan, compute).compute(part);
}

void emit_pack_once(Ir& ir, const schedule::Plan& plan, const schedule::Compute& compute) {
  BlockLoops(ir, plan, compute).pack_once();
}

} // namespace ridgeline::codegen
