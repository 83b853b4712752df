#include "core/compiler/codegen/llvm/pack.h"
#include "core/compiler/schedule/cpu/tiling.h"

namespace ridgeline::codegen {
namespace {

struct Packer {
  Ir& ir;
  const ir::Pack& pack;
  const std::vector<Int>& from; // The source's strides, and the panel's.
  const std::vector<Int>& to;
  std::vector<Int> extents; // Of the loops, by axis.
  std::optional<Int> limit; // Of the last vector, as Lanes::limit.
  int axis = pack.axis;
  std::int64_t width = pack.width.high();
  std::int64_t lanes = pack.lanes;
  int k = pack.k_axis;
  int transposed = -1; // The loop, if any, whose steps are read in vectors. It is the innermost.

  [[nodiscard]] std::int64_t active(std::int64_t first) const { return std::min(lanes, width - first); }

  void put(Value panel, std::int64_t first, Value vector) const {
    ir.store(ir.advance(panel, first), vector, {lanes, pack.fills_vectors ? lanes : active(first)});
  }

  void copy_rows(Value source, Value panel) const {
    const Int& steps = extents[k];
    ir.repeat(width, [&](const Int& row) {
      const auto copy = [&](const Int& first, const Lanes& live) {
        Value vector = ir.load(ir.advance(source, row * from[axis] + first), live);
        ir.store(ir.advance(panel, row * to[axis] + first), vector, live);
      };
      ir.repeat(steps / lanes, [&](const Int& i) { copy(i * lanes, {lanes, lanes}); }, true);
      if (!pack.steps.is_multiple_of(lanes)) {
        const Int rest = steps % lanes;
        ir.choose(0 < rest, [&] { copy(steps - rest, {lanes, lanes, 1, rest}); });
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
        put(ir.advance(panel, step * to[loop]), first, columns[step]);
      }
    }
  }

  // Gives how many of the loop's steps it has copied.
  [[nodiscard]] Int transpose_steps(int loop, const Int& count, Value source, Value panel) const {
    const auto square = [&](const Int& first, std::int64_t length) {
      Value in = ir.advance(source, first);
      transpose_square(loop, length, in, ir.advance(panel, first * to[loop]));
    };
    const Int squares = count / lanes;
    ir.repeat(squares, [&](const Int& i) { square(i * lanes, lanes); }, true);
    if (count.known && *count.known % lanes >= schedule::min_transposed_rows) {
      square(squares * lanes, *count.known % lanes);
      return count;
    }
    return squares * lanes;
  }

  void copy_steps(const std::vector<int>& loops, std::size_t level, Value source, Value panel) const {
    if (level == loops.size()) {
      for (std::int64_t first = 0; first < width; first += lanes) {
        Value at = ir.advance(source, first * from[axis]);
        if (from[axis].known == 1 && from[k].known != 0) {
          ir.prefetch(ir.advance(at, pack.prefetch_steps * from[k]), ir::Cache::l2);
        }
        put(panel, first,
            ir.load(at, {lanes, active(first), from[axis], first + lanes >= width ? limit : std::nullopt}));
      }
      return;
    }
    const int loop = loops[level];
    const Int& count = extents[loop];
    const Int done = loop == transposed ? transpose_steps(loop, count, source, panel) : Int(0);
    const auto step = [&](const Int& i) {
      const Int at = done + i;
      Value in = ir.advance(source, at * from[loop]);
      copy_steps(loops, level + 1, in, ir.advance(panel, at * to[loop]));
    };
    ir.repeat(count - done, step, true);
  }
};

} // namespace

void emit_pack(Ir& ir, Scope& scope, const ir::Pack& pack) {
  const View source = scope.view(pack.source);
  const View panel = scope.view(pack.panel);
  std::vector<int> loops = pack.loops();
  Packer packer{ir, pack, source.strides, panel.strides, std::vector<Int>(source.strides.size())};
  for (const int loop : loops) {
    packer.extents[loop] = scope.number((loop == pack.k_axis ? pack.steps : pack.nest->extents[loop]).value);
  }
  if (!panel.is_dense_along(pack.axis)) {
    packer.copy_rows(source.pointer, panel.pointer);
    return;
  }
  if (!pack.width.is_fixed()) {
    packer.limit = scope.number(pack.width.value - (pack.width.high() - 1) / pack.lanes * pack.lanes);
  }
  // Packing once is not timed, so it does without the transposes, which take long to compile.
  const auto dense = std::ranges::find_if(loops, [&](int loop) {
    return source.is_dense_along(loop) && pack.nest->axes[loop].extent >= schedule::min_transposed_rows;
  });
  if (dense != loops.end() && !source.is_dense_along(pack.axis) && pack.is_timed && !packer.limit) {
    packer.transposed = *dense;
    std::rotate(dense, dense + 1, loops.end());
  }
  packer.copy_steps(loops, 0, source.pointer, panel.pointer);
}

} // namespace ridgeline::codegen
