#include "core/compiler/codegen/llvm/window_tile.h"

#include "core/compiler/codegen/llvm/tile_store.h"

namespace ridgeline::codegen {
namespace {

// For each axis, the distance from the tile's corner.
using Step = std::vector<std::int64_t>;

// That a guard holds, where its index is this for a tile at the origin.
struct Check {
  int read = 0;
  std::size_t guard = 0;
  std::int64_t index = 0;

  auto operator<=>(const Check&) const = default;
};

bool is_read(const tensor::Expr& expr, int read) {
  return expr.op == tensor::Op::read && expr.read == read;
}

// Whether it is zero wherever that read gives `value`.
bool is_zero_where(const tensor::Expr& expr, int read, double value) {
  if (expr.op == tensor::Op::multiply) {
    return std::ranges::any_of(expr.operands,
                               [&](const auto& factor) { return is_zero_where(factor, read, value); });
  }
  if (expr.op == tensor::Op::subtract) {
    const tensor::Expr& zero = expr.operands[1];
    return is_read(expr.operands[0], read) && zero.op == tensor::Op::number && zero.number == value;
  }
  return is_read(expr, read) && value == 0;
}

class WindowEmitter {
public:
  WindowEmitter(Ir& ir, const Tile& tile) : ir_(ir), nest_(tile.nest), tile_(tile), shape_(tile.shape) {}

  // The tap that slides along the rows turns fastest, so that a shared load lives for only a few rows.
  void emit() {
    const int sliding = nest_.sliding_tap(shape_.row_axis);
    const std::int64_t slides = sliding < 0 ? 1 : nest_.axes[sliding].extent;
    Values sums(shape_.size(), empty_sum(ir_, nest_, shape_.lanes));
    for (std::int64_t term = 0; term < nest_.terms() / slides; ++term) {
      std::map<std::vector<Check>, std::vector<Step>> groups;
      for (std::int64_t row = 0; row < shape_.rows; ++row) {
        for (std::int64_t slide = 0; slide < slides; ++slide) {
          Step step = taps_of(term, sliding, slide);
          step[shape_.row_axis] = row;
          groups[checks_of(step)].push_back(step);
        }
      }
      for (const auto& group : groups) {
        sums = ir_.branch(
            all_pass(group.first), [&] { return accumulate(sums, group.second); }, [&] { return sums; });
      }
    }
    emit_tile_store(ir_, tile_, shape_, sums);
  }

private:
  Values accumulate(Values sums, const std::vector<Step>& steps) {
    loaded_.clear();
    for (std::int64_t vector = 0; vector < shape_.vectors; ++vector) {
      for (const Step& step : steps) {
        const std::int64_t row = step[shape_.row_axis];
        Grid grid(ir_, shape_, tile_.reads,
                  [&](int read, std::int64_t, std::int64_t) { return load(read, step, vector); });
        Value& sum = sums[row * shape_.vectors + vector];
        sum = grid.accumulate(nest_, nest_.value, sum, row, vector);
      }
    }
    return sums;
  }

  // A guard that is the same for all lanes, of a read whose padding adds nothing. A branch around such terms
  // costs far less than a choice of address for each load, which halved the speed of a depthwise convolution
  // in NHWC.
  [[nodiscard]] bool is_branched_on(int read, const ir::Guard& guard) const {
    const double padding = nest_.reads[read].padding;
    const bool adds_nothing = nest_.reduction == tensor::Reduction::sum
                                  ? is_zero_where(nest_.value, read, padding)
                                  : nest_.reduction == tensor::Reduction::max && is_read(nest_.value, read) &&
                                        padding == -std::numeric_limits<double>::infinity();
    return adds_nothing && guard.index.factors[shape_.lane_axis] == 0;
  }

  [[nodiscard]] std::vector<Check> checks_of(const Step& step) const {
    std::vector<Check> checks;
    for (int read = 0; read < static_cast<int>(nest_.value_reads); ++read) {
      for (std::size_t i = 0; i < nest_.reads[read].guards.size(); ++i) {
        const ir::Guard& guard = nest_.reads[read].guards[i];
        if (is_branched_on(read, guard) && !always_holds(guard, step, 1)) {
          checks.push_back({read, i, guard.index.at(step)});
        }
      }
    }
    return checks;
  }

  [[nodiscard]] Int all_pass(const std::vector<Check>& checks) const {
    Int pass = 1;
    for (const Check& check : checks) {
      const ir::Guard& guard = nest_.reads[check.read].guards[check.guard];
      const Int moved = tile_.guard_starts.at(&guard);
      const tensor::Range range = reach(guard, check.index, 1);
      pass = range.low < 0 ? pass & (-1 - check.index < moved) : pass;
      pass = range.high >= guard.size ? pass & (moved < guard.size - check.index) : pass;
    }
    return pass;
  }

  [[nodiscard]] Step taps_of(std::int64_t term, int sliding, std::int64_t slide) const {
    Step step(nest_.axes.size());
    for (int axis = static_cast<int>(step.size()); axis-- > 0;) {
      if (axis == sliding) {
        step[axis] = slide;
      } else if (nest_.axes[axis].reduced) {
        step[axis] = term % nest_.axes[axis].extent;
        term /= nest_.axes[axis].extent;
      }
    }
    return step;
  }

  // The values that a guard's index takes over all tiles and `active` lanes, if it is `first` at the origin.
  [[nodiscard]] tensor::Range reach(const ir::Guard& guard, std::int64_t first, std::int64_t active) const {
    std::vector<tensor::Axis> room = nest_.axes;
    for (tensor::Axis& axis : room) {
      axis.extent = axis.reduced ? 1 : axis.extent;
    }
    room[shape_.row_axis].extent -= shape_.rows - 1;
    room[shape_.column_axis].extent -= tile_.plan.columns.low() - active;
    const tensor::Range range = range_of(tensor::Affine{guard.index.factors, first}, room);
    return {range.low + guard.base.low(), range.high + guard.base.high()};
  }

  [[nodiscard]] bool always_holds(const ir::Guard& guard, const Step& step, std::int64_t active) const {
    const tensor::Range range = reach(guard, guard.index.at(step), active);
    return range.low >= 0 && range.high < guard.size;
  }

  Value load(int read, Step step, std::int64_t vector) {
    const View& view = tile_.reads[read];
    const ir::Operand& operand = nest_.reads[read];
    step[shape_.column_axis] = shape_.column(vector);
    const std::vector<ir::Index>& strides = tile_.plan.reads[read].strides;
    const Lanes lanes = shape_.lanes_of(view, vector);
    // Strides that are known only as the kernel runs cannot be added up.
    std::vector<std::int64_t> key{read, 0,
                                  lanes.stride.known == 0 && operand.guards.empty() ? 0
                                  : lanes.limit                                     ? -1
                                                                                    : lanes.active};
    for (std::size_t axis = 0; axis < step.size(); ++axis) {
      (strides[axis].known() ? key[1] : key.emplace_back()) += step[axis] * strides[axis].known().value_or(1);
    }
    for (const ir::Guard& guard : operand.guards) {
      key.push_back(guard.index.at(step));
    }
    Value& value = loaded_[key];
    if (value != nullptr) {
      return value;
    }
    std::vector<Bound> bounds;
    for (const ir::Guard& guard : operand.guards) {
      if (!is_branched_on(read, guard) && !always_holds(guard, step, lanes.active)) {
        const Int first = tile_.guard_starts.at(&guard) + guard.index.at(step);
        bounds.push_back({first, guard.index.factors[shape_.lane_axis], guard.size});
      }
    }
    Int offset = 0;
    for (std::size_t axis = 0; axis < step.size(); ++axis) {
      offset = offset + view.strides[axis] * step[axis];
    }
    Value at = ir_.advance(view.pointer, offset);
    return value = bounds.empty() ? ir_.load_here(at, lanes)
                                  : ir_.load_within(at, lanes, bounds, operand.padding);
  }

  Ir& ir_;
  const ir::Nest& nest_;
  const Tile& tile_;
  const GridShape& shape_;
  std::map<std::vector<std::int64_t>, Value> loaded_;
};

} // namespace

void emit_window_tile(Ir& ir, const Tile& tile) {
  WindowEmitter(ir, tile).emit();
}

} // namespace ridgeline::codegen
