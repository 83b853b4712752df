#include "core/compiler/codegen/llvm/pack.h"

namespace ridgeline::codegen {
namespace {

struct Packer {
  Ir& ir;
  const schedule::Compute& compute;
  const schedule::Packing& packing;
  const std::vector<std::int64_t>& from; // The source's strides.
  int axis;
  bool padded;
  std::int64_t width;
  std::int64_t lanes = compute.tiling.lanes;
  int k = compute.tiling.k_axis;
  int transposed = -1; // The loop, if any, whose steps are read in vectors. It is the innermost.

  [[nodiscard]] std::int64_t active(std::int64_t first) const { return std::min(lanes, width - first); }

  void put(Value panel, std::int64_t first, Value vector) const {
    ir.store(ir.advance(panel, first), vector, {lanes, padded ? lanes : active(first)});
  }

  void copy_rows(Value source, Value panel, const Int& steps) const {
    ir.repeat(width, [&](const Int& row) {
      Value in = ir.advance(source, row * from[axis]);
      Value out = ir.advance(panel, row * packing.strides[axis]);
      ir.repeat(
          steps / lanes,
          [&](const Int& i) {
            ir.store(ir.advance(out, i * lanes), ir.load(ir.advance(in, i * lanes), {lanes, lanes}),
                     {lanes, lanes});
          },
          true);
      if (compute.tiling.k_extent % lanes != 0 || compute.tiling.k_block % lanes != 0) {
        const Int rest = steps % lanes;
        const Int done = steps - rest;
        ir.store_range(ir.advance(out, done),
                       ir.load_within(ir.advance(in, done), {lanes, lanes}, {{rest - 1, -1, lanes}}, 0),
                       rest);
      }
    });
  }

  // Up to `lanes` steps of a loop along which the source is contiguous.
  void transpose_square(int loop, std::int64_t count, Value source, Value panel) const {
    for (std::int64_t first = 0; first < width; first += lanes) {
      Values rows(lanes, ir.splat_as_loaded(source, 0, lanes));
      for (std::int64_t i = 0; i < active(first); ++i) {
        rows[i] = ir.load(ir.advance(source, (first + i) * from[axis]), {lanes, count});
      }
      const Values columns = ir.transpose(rows);
      for (std::int64_t step = 0; step < count; ++step) {
        put(ir.advance(panel, step * packing.strides[loop]), first, columns[step]);
      }
    }
  }

  // Gives how many of the loop's steps it has copied.
  [[nodiscard]] Int transpose_steps(int loop, const Int& count, Value source, Value panel) const {
    const auto square = [&](const Int& first, std::int64_t length) {
      Value in = ir.advance(source, first);
      transpose_square(loop, length, in, ir.advance(panel, first * packing.strides[loop]));
    };
    const Int squares = count / lanes;
    ir.repeat(squares, [&](const Int& i) { square(i * lanes, lanes); }, true);
    if (count.known && *count.known % lanes >= schedule::min_transposed_rows) {
      square(squares * lanes, *count.known % lanes);
      return count;
    }
    return squares * lanes;
  }

  void copy_steps(const std::vector<int>& loops, std::size_t level, Value source, Value panel,
                  const Int& steps) const {
    if (level == loops.size()) {
      for (std::int64_t first = 0; first < width; first += lanes) {
        Value at = ir.advance(source, first * from[axis]);
        if (from[axis] == 1 && from[k] != 0) {
          ir.prefetch(ir.advance(at, pack_chunk * from[k]), Level::l2);
        }
        put(panel, first, ir.load(at, {lanes, active(first), from[axis]}));
      }
      return;
    }
    const int loop = loops[level];
    const Int count = loop == k ? steps : Int(compute.nest.axes[loop].extent);
    const Int done = loop == transposed ? transpose_steps(loop, count, source, panel) : Int(0);
    const auto step = [&](const Int& i) {
      const Int at = done + i;
      Value in = ir.advance(source, at * from[loop]);
      copy_steps(loops, level + 1, in, ir.advance(panel, at * packing.strides[loop]), steps);
    };
    ir.repeat(count - done, step, true);
  }
};

} // namespace

void emit_pack(Ir& ir, const schedule::Compute& compute, int read, const View& source, Value panel,
               std::int64_t width, const Int& steps) {
  const bool on_rows = compute.on_rows(read);
  Packer packer{ir,
                compute,
                *compute.packings[read],
                source.strides,
                on_rows ? compute.roles.m.axis : compute.roles.n.axis,
                !on_rows,
                width};
  if (packer.packing.in_rows) {
    packer.copy_rows(source.pointer, panel, steps);
    return;
  }
  std::vector<int> loops = reduction_loops(compute.nest, packer.k, false);
  std::erase_if(loops, [&](int loop) { return source.strides[loop] == 0; });
  // Packing once is not timed, so it does without the transposes, which take long to compile.
  const auto dense = std::ranges::find_if(loops, [&](int loop) {
    return source.strides[loop] == 1 && compute.nest.axes[loop].extent >= schedule::min_transposed_rows;
  });
  if (dense != loops.end() && source.strides[packer.axis] != 1 &&
      compute.side_of(read).pack != schedule::Pack::once) {
    packer.transposed = *dense;
    std::rotate(dense, dense + 1, loops.end());
  }
  packer.copy_steps(loops, 0, source.pointer, panel, steps);
}

} // namespace ridgeline::codegen
