#include "core/compiler/codegen/llvm/tile.h"

#include "core/base/integer.h"
#include "core/compiler/codegen/llvm/matrix_unit.h"
#include "core/compiler/codegen/llvm/tile_store.h"

namespace ridgeline::codegen {
namespace {

// Two ports with a latency of four need this many independent sums to stay busy.
constexpr std::int64_t min_chains = 8;

// A tile that packs as it goes reads rows that are far apart, which no hardware prefetcher follows.
constexpr std::int64_t fill_prefetch_steps = 16;

struct Follower {
  std::size_t leader = 0;
  std::int64_t distance = 0; // In elements.
};

struct Taps {
  Int first;
  Int count;
};

// A loop's state is the accumulators, followed by a pointer for each of `moving_`.
class TileEmitter {
public:
  TileEmitter(Ir& ir, const Tile& tile)
      : ir_(ir), nest_(tile.nest), t_(tile.plan), tile_(tile), loops_(t_.loops()), shape_(tile.shape),
        addends_(nest_.addends()),
        chains_(std::clamp<std::int64_t>(min_chains / shape_.size(), 1, t_.unroll * std::ssize(addends_))) {
    for (std::size_t read = 0; read < nest_.value_reads; ++read) {
      follow(t_.reads[read], tile.reads[read]);
    }
    for (std::size_t fill = 0; fill < tile.fills.size(); ++fill) {
      follow(t_.fills[fill].second, tile.fills[fill]);
    }
  }

  void emit() {
    Values sums(shape_.size() * chains_, empty_sum(ir_, nest_, shape_.lanes));
    Values pointers;
    for (const View& view : moving_) {
      pointers.push_back(view.pointer);
    }
    sums = nest_.sparsity                  ? run_blocks(sums, pointers)
           : suits_matrix_unit(ir_, tile_) ? run_squares(sums, pointers)
                                           : run_loop(0, sums, pointers);
    for (std::int64_t i = shape_.size(); i < std::ssize(sums); ++i) {
      sums[i % shape_.size()] = ir_.apply(combining_op(nest_.reduction), sums[i % shape_.size()], sums[i]);
    }
    sums.resize(shape_.size());
    GridShape stored = shape_;
    if (t_.dot) {
      for (Value& sum : sums) {
        sum = ir_.reduce(combining_op(nest_.reduction), sum);
      }
      stored.lane_axis = stored.column_axis;
      stored.lanes = 1;
      stored.elements = shape_.vectors;
    }
    emit_tile_store(ir_, tile_, stored, sums);
  }

private:
  // Views that stay a fixed distance apart share one pointer.
  void follow(const ir::View& planned, const View& view) {
    const auto is_beside = [&](const ir::View* other) {
      return other->buffer == planned.buffer && other->strides == planned.strides &&
             (planned.offset - other->offset).known();
    };
    const auto leader =
        static_cast<std::size_t>(std::ranges::find_if(leaders_, is_beside) - leaders_.begin());
    if (leader == leaders_.size() || nest_.sparsity) {
      followers_.push_back({leaders_.size(), 0});
      leaders_.push_back(&planned);
      moving_.push_back(view);
    } else {
      followers_.push_back({leader, (planned.offset - leaders_[leader]->offset).constant});
    }
  }

  [[nodiscard]] Values moved(Values pointers, int axis, const Int& by) const {
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      pointers[i] = ir_.advance(pointers[i], by * moving_[i].strides[axis]);
    }
    return pointers;
  }

  // Fetches what a read will need `distance` elements of the innermost axis later. A row that runs along that
  // axis gives many steps to a line, so the copies of an unrolled body share such rows out.
  void prefetch_read(int read, const View& view, std::int64_t distance, std::int64_t copy, ir::Cache level) {
    if (followers_[read].distance % tile_.line != 0) {
      return;
    }
    const bool on_rows = t_.on_rows(read);
    const std::int64_t width = (on_rows ? t_.rows : t_.columns).high();
    const int axis = on_rows ? shape_.row_axis : shape_.column_axis;
    const bool shared_out = !view.is_dense_along(axis) && !t_.dot;
    const std::int64_t step = shared_out ? t_.unroll : view.is_dense_along(axis) ? tile_.line : 1;
    for (std::int64_t i = shared_out ? copy : 0; i < width && view.moves_along(loops_.back()); i += step) {
      ir_.prefetch(ir_.advance(view.pointer, view.strides[axis] * i + view.strides[loops_.back()] * distance),
                   level);
    }
  }

  // Whether padding makes a row's term zero at this value of the innermost axis, wherever the tile is.
  [[nodiscard]] bool is_padding(std::int64_t row, const Int& position) const {
    const int inner = loops_.back();
    if (!position.known || inner == t_.k_axis) {
      return false;
    }
    return any_guard([&](const ir::Guard& guard) {
      const std::vector<std::int64_t>& factors = guard.index.factors;
      const std::optional<std::int64_t> start = tile_.start_of(guard).known();
      const std::int64_t index = start.value_or(0) + guard.index.offset + factors[shape_.row_axis] * row +
                                 factors[inner] * *position.known;
      return start &&
             depends_only_on(guard, [&](int axis) { return axis == inner || axis == shape_.row_axis; }) &&
             (index < 0 || index >= guard.size);
    });
  }

  template <typename Test>
  [[nodiscard]] bool any_guard(Test test) const {
    return std::ranges::any_of(
        nest_.reads, [&](const ir::Operand& read) { return std::ranges::any_of(read.guards, test); });
  }

  template <typename Test>
  [[nodiscard]] static bool depends_only_on(const ir::Guard& guard, Test allowed) {
    for (int axis = 0; axis < std::ssize(guard.index.factors); ++axis) {
      if (guard.index.factors[axis] != 0 && !allowed(axis)) {
        return false;
      }
    }
    return true;
  }

  // The values of a tap that are not padding for the whole tile. A tile that packs must visit them all.
  [[nodiscard]] Taps live_taps(int tap) const {
    Int first = 0;
    Int last = tile_.extents[tap];
    const auto fixed = [&](int axis) {
      return axis == tap ||
             (!nest_.axes[axis].reduced && axis != shape_.row_axis && axis != shape_.column_axis);
    };
    for (const ir::Operand& read : nest_.reads) {
      for (const ir::Guard& guard : read.guards) {
        const std::int64_t factor = guard.index.factors[tap];
        if (factor > 0 && tile_.fills.empty() && depends_only_on(guard, fixed)) {
          const Int start = tile_.guard_starts.at(&guard) + guard.index.offset;
          first = max(first, max(factor - 1 - start, 0) / factor);
          last = min(last, max(guard.size + factor - 1 - start, 0) / factor);
        }
      }
    }
    return {first, last - first};
  }

  // One step of the reduction, as the `copy`th of an unrolled body. Only the `live` lanes along k count.
  void step(Values& sums, const Values& pointers, std::int64_t copy, const Int& position, const Lanes& live) {
    std::vector<View> views;
    for (const Follower& follower : followers_) {
      views.emplace_back(moving_[follower.leader]).pointer =
          ir_.advance(pointers[follower.leader], follower.distance);
    }
    GridShape shape = shape_;
    if (t_.dot) {
      shape.elements = live.active;
      shape.limit = live.limit;
    }
    Grid grid(ir_, shape, views);
    for (std::size_t i = 0; i < tile_.fills.size(); ++i) {
      const int read = t_.fills[i].first;
      // In a short reduction, most of it would be past the input's end.
      if (nest_.terms() >= 4 * fill_prefetch_steps) {
        prefetch_read(read, views[read], fill_prefetch_steps, 0, ir::Cache::l2);
      }
      for (std::int64_t vector = 0; vector < shape.vectors; ++vector) {
        ir_.store(ir_.advance(views[nest_.value_reads + i].pointer, vector * shape.lanes),
                  grid.load(read, 0, vector), {shape.lanes, shape.lanes});
      }
    }
    for (const int read : t_.prefetched) {
      prefetch_read(read, views[read], t_.prefetch_steps * (t_.dot ? t_.lanes : 1), copy, ir::Cache::l1);
    }
    // The shorter dimension turns fastest, since its operands stay in registers for the whole step.
    std::vector<Grid::Cell> cells;
    for (std::int64_t i = 0; i < shape.size(); ++i) {
      cells.push_back(shape.rows >= shape.vectors ? Grid::Cell(i / shape.vectors, i % shape.vectors)
                                                  : Grid::Cell(i % shape.rows, i / shape.rows));
    }
    for (std::int64_t number = 0; number < std::ssize(addends_); ++number) {
      const std::int64_t chain = (copy * std::ssize(addends_) + number) % chains_;
      grid.evaluate_chains(*addends_[number]);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i % tile_.interleaved == 0) {
          grid.evaluate_functions(*addends_[number],
                                  std::span(cells).subspan(i, std::min(tile_.interleaved, cells.size() - i)));
        }
        if (const auto [row, vector] = cells[i]; !is_padding(row, position)) {
          Value& sum = sums[chain * shape.size() + row * shape.vectors + vector];
          sum = ir_.blend(grid.accumulate(nest_, *addends_[number], sum, row, vector), sum, live);
        }
      }
    }
  }

  // Runs `body` `count` times, moving the pointers by `advance` along `axis` in between.
  using Body = std::function<void(const Int& i, Values& sums, const Values& pointers)>;
  Values walk(const Int& count, bool may_be_empty, int axis, std::int64_t advance, Values sums,
              const Values& pointers, const Body& body) {
    const std::ptrdiff_t size = std::ssize(sums);
    sums.insert(sums.end(), pointers.begin(), pointers.end());
    const auto turn = [&](const Int& i, Values state) {
      const Values here(state.begin() + size, state.end());
      state.resize(size);
      body(i, state, here);
      const Values next = moved(here, axis, advance);
      state.insert(state.end(), next.begin(), next.end());
      return state;
    };
    sums = ir_.loop(count, sums, turn, may_be_empty);
    sums.resize(size);
    return sums;
  }

  Values run_innermost(Values sums, const Values& pointers) {
    const int axis = loops_.back();
    const bool is_k = axis == t_.k_axis && !nest_.sparsity;
    const std::int64_t unit = t_.dot ? t_.lanes : 1;
    const ir::Extent extent = is_k             ? t_.steps
                              : nest_.sparsity ? nest_.sparsity->pattern->block_columns
                                               : nest_.extents[axis];
    const Int length = nest_.sparsity ? Int(extent.high()) : tile_.extents[axis];
    const std::int64_t span = t_.unroll * unit;

    const Int bodies = extent.high() < span ? Int(0) : length / span;
    sums = walk(bodies, extent.low() < span, axis, span, sums, pointers,
                [&](const Int& i, Values& state, const Values& here) {
                  if (is_k) {
                    fetcher_.emit(i);
                  }
                  for (std::int64_t copy = 0; copy < t_.unroll; ++copy) {
                    step(state, moved(here, axis, copy * unit), copy, i * t_.unroll + copy, all_lanes_);
                  }
                });
    if (extent.remainders(span).back() >= unit) {
      const Int done = bodies * span;
      const Values rest = moved(pointers, axis, done);
      sums = walk((length - done) / unit, true, axis, unit, sums, rest,
                  [&](const Int& i, Values& state, const Values& here) {
                    step(state, here, 0, done + i, all_lanes_);
                  });
    }
    std::vector<std::int64_t> tails = extent.remainders(unit);
    std::erase(tails, 0);
    if (tails.empty()) {
      return sums;
    }
    const Int tail = length % unit;
    const auto masked_tail = [&] {
      Values state = sums;
      step(state, moved(pointers, axis, length - tail), 0, 0,
           {.count = unit,
            .active = tails.back(),
            .limit = tails.size() > 1 ? std::optional(tail) : std::nullopt});
      return state;
    };
    return ir_.branch(0 < tail, masked_tail, [&] { return sums; });
  }

  // Over the blocks of the tile's row of the pattern.
  Values run_blocks(const Values& sums, const Values& pointers) {
    const auto turn = [&](const Int& i, const Values& state) {
      Values here = moved(pointers, t_.k_axis, ir_.load_whole(ir_.advance(tile_.block_columns, i)));
      if (const int read = nest_.sparsity->read; t_.sparse->panel_elements > 0) {
        here[read] = ir_.advance(pointers[read], i * t_.sparse->panel_elements);
      }
      return run_innermost(state, here);
    };
    return ir_.loop(tile_.blocks, sums, turn, true);
  }

  // The matrix unit takes whole squares along k, and vectors the rest.
  Values run_squares(Values sums, const Values& pointers) {
    const Int squares = tile_.extents[t_.k_axis] / t_.lanes;
    std::ranges::copy(emit_matrix_sums(ir_, tile_, squares), sums.begin());
    if (t_.steps.is_multiple_of(t_.lanes)) {
      return sums;
    }
    return walk(tile_.extents[t_.k_axis] % t_.lanes, true, t_.k_axis, 1, sums,
                moved(pointers, t_.k_axis, squares * t_.lanes),
                [&](const Int& i, Values& state, const Values& here) {
                  if (loops_.size() == 1) {
                    step(state, here, 0, i, all_lanes_);
                  } else {
                    state = run_loop(1, state, here);
                  }
                });
  }

  Values run_loop(std::size_t level, const Values& sums, const Values& pointers) {
    if (level + 1 == loops_.size()) {
      return run_innermost(sums, pointers);
    }
    const int axis = loops_[level];
    const bool is_k = axis == t_.k_axis;
    const Taps range = is_k ? Taps{0, tile_.extents[t_.k_axis]} : ranges_[level];
    return walk(range.count, !is_k, axis, 1, sums, moved(pointers, axis, range.first),
                [&](const Int& i, Values& state, const Values& here) {
                  if (is_k) {
                    fetcher_.emit(i);
                  }
                  state = run_loop(level + 1, state, here);
                });
  }

  [[nodiscard]] std::vector<Taps> tap_ranges() const {
    std::vector<Taps> ranges;
    for (std::size_t level = 0; level + 1 < loops_.size(); ++level) {
      ranges.push_back(loops_[level] == t_.k_axis ? Taps() : live_taps(loops_[level]));
    }
    return ranges;
  }

  Ir& ir_;
  const ir::Nest& nest_;
  const ir::Tile& t_;
  const Tile& tile_;
  std::vector<int> loops_;
  const GridShape& shape_;
  std::vector<const tensor::Expr*> addends_;
  std::vector<Follower> followers_; // The reads of `value`, then the panels being filled.
  std::vector<const ir::View*> leaders_;
  std::vector<View> moving_; // For each leader.
  std::int64_t chains_;
  Lanes all_lanes_{t_.lanes, t_.lanes};
  Fetcher fetcher_{ir_, tile_.fetches, t_.k_turns()};
  std::vector<Taps> ranges_ = tap_ranges(); // Emitted once, before the loops.
};

} // namespace

Tile::Tile(Scope& scope, const ir::Tile& tile)
    : plan(tile), nest(*tile.nest), shape{.row_axis = tile.row_axis,
                                          .column_axis = tile.column_axis,
                                          .lane_axis = tile.dot ? tile.k_axis : tile.column_axis,
                                          .rows = tile.rows.high(),
                                          .vectors = ceil_div(tile.columns.high(), tile.dot ? 1 : tile.lanes),
                                          .lanes = tile.lanes,
                                          .elements = tile.dot ? tile.lanes : tile.columns.high()},
      line(64 / size_of(scope.module().lane_type)), interleaved(scope.module().target.vector_registers() / 8),
      first(scope.truth(tile.is_first)), last(scope.truth(tile.is_last)), output(scope.view(tile.output)),
      partials(tile.partials ? scope.view(*tile.partials) : output) {
  if (!tile.columns.is_fixed()) {
    shape.limit = scope.number(tile.columns.value - (shape.vectors - 1) * tile.lanes);
  }
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    extents.push_back(nest.axes[axis].reduced
                          ? scope.number((axis == tile.k_axis ? tile.steps : nest.extents[axis]).value)
                          : 1);
  }
  for (std::size_t read = 0; read < nest.reads.size(); ++read) {
    reads.push_back(scope.view(tile.reads[read]));
    for (const ir::Guard& guard : nest.reads[read].guards) {
      guard_starts.emplace(&guard, scope.number(start_of(guard)));
    }
  }
  for (const auto& [read, panel] : tile.fills) {
    fills.push_back(scope.view(panel));
  }
  for (const ir::Fetch& fetch : tile.fetches) {
    fetches.emplace_back(scope, fetch);
  }
  if (tile.sparse) {
    blocks = scope.number(tile.sparse->blocks.count);
    block_columns = scope.pointer(tile.sparse->columns, tile.sparse->blocks.first);
  }
}

ir::Index Tile::start_of(const ir::Guard& guard) const {
  return guard.base + dot(plan.corner, {guard.index.factors.begin(), guard.index.factors.end()});
}

void emit_tile(Ir& ir, const Tile& tile) {
  TileEmitter(ir, tile).emit();
}

} // namespace ridgeline::codegen
