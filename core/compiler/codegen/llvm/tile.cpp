#include "core/compiler/codegen/llvm/tile.h"

#include "core/compiler/codegen/llvm/matrix_unit.h"
#include "core/compiler/codegen/llvm/tile_store.h"

namespace ridgeline::codegen {
namespace {

// Two ports with a latency of four need this many independent sums to stay busy.
constexpr std::int64_t min_chains = 8;

// A tile that packs as it goes reads rows that are far apart, which no hardware prefetcher follows.
constexpr std::int64_t fill_prefetch_steps = 16;

// A loop's state is the accumulators, followed by a pointer for each of `moving_`.
class TileEmitter {
public:
  TileEmitter(Ir& ir, const schedule::Compute& compute, const Tile& tile, std::int64_t element_bytes)
      : ir_(ir), compute_(compute), nest_(compute.nest), t_(compute.tiling), tile_(tile),
        line_(64 / element_bytes), loops_(reduction_loops(nest_, t_.k_axis, t_.dot)),
        shape_{.row_axis = compute.roles.m.axis,
               .column_axis = compute.roles.n.axis,
               .lane_axis = t_.dot ? t_.k_axis : compute.roles.n.axis,
               .rows = tile.rows,
               .vectors = t_.dot ? tile.columns : ceil_div(tile.columns, t_.lanes),
               .lanes = t_.lanes,
               .elements = t_.dot ? t_.lanes : tile.columns},
        moving_(tile.reads.begin(), tile.reads.begin() + static_cast<std::ptrdiff_t>(nest_.value_reads)),
        // A tile that packs waits on memory, and unrolling it would only slow the build.
        unroll_(tile.fills.empty() ? t_.unroll : 1),
        chains_(std::clamp<std::int64_t>(min_chains / shape_.size(), 1, unroll_)) {
    for (const auto& [read, panel] : tile.fills) {
      moving_.push_back(panel);
    }
  }

  void emit() {
    Values sums(shape_.size() * chains_, empty_sum(ir_, nest_, shape_.lanes));
    Values pointers;
    for (const View& view : moving_) {
      pointers.push_back(view.pointer);
    }
    sums = nest_.sparsity                            ? run_blocks(sums, pointers)
           : suits_matrix_unit(ir_, compute_, tile_) ? run_squares(sums, pointers)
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
      stored.elements = tile_.columns;
    }
    emit_tile_store(ir_, compute_, tile_, stored, sums);
  }

private:
  [[nodiscard]] Values moved(Values pointers, int axis, const Int& by) const {
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      pointers[i] = ir_.advance(pointers[i], by * moving_[i].strides[axis]);
    }
    return pointers;
  }

  // Fetches what a read will need `distance` elements of the innermost axis later. A row that runs along that
  // axis gives many steps to a line, so the copies of an unrolled body share such rows out.
  void prefetch_read(int read, Value pointer, std::int64_t distance, std::int64_t copy, Level level) {
    const View& view = moving_[read];
    const bool on_rows = compute_.on_rows(read);
    const std::int64_t width = on_rows ? tile_.rows : tile_.columns;
    const std::int64_t across = view.strides[on_rows ? shape_.row_axis : shape_.column_axis];
    const std::int64_t along = view.strides[loops_.back()];
    const bool shared_out = across != 1 && !t_.dot;
    for (std::int64_t i = shared_out ? copy : 0; i < width && along != 0; i += shared_out    ? unroll_
                                                                               : across == 1 ? line_
                                                                                             : 1) {
      ir_.prefetch(ir_.advance(pointer, i * across + distance * along), level);
    }
  }

  // Whether padding makes a row's term zero at this value of the innermost axis, wherever the tile is.
  [[nodiscard]] bool is_padding(std::int64_t row, const Int& position) const {
    const int inner = loops_.back();
    if (!position.known || inner == t_.k_axis || t_.m.along > 1) {
      return false;
    }
    return any_guard([&](const schedule::Guard& guard) {
      const std::vector<std::int64_t>& factors = guard.index.factors;
      const std::int64_t index =
          guard.index.offset + factors[shape_.row_axis] * row + factors[inner] * *position.known;
      return depends_only_on(guard, [&](int axis) { return axis == inner || axis == shape_.row_axis; }) &&
             (index < 0 || index >= guard.size);
    });
  }

  template <typename Test>
  [[nodiscard]] bool any_guard(Test test) const {
    return std::ranges::any_of(
        nest_.reads, [&](const schedule::Operand& read) { return std::ranges::any_of(read.guards, test); });
  }

  template <typename Test>
  [[nodiscard]] static bool depends_only_on(const schedule::Guard& guard, Test allowed) {
    for (int axis = 0; axis < std::ssize(guard.index.factors); ++axis) {
      if (guard.index.factors[axis] != 0 && !allowed(axis)) {
        return false;
      }
    }
    return true;
  }

  // The values of a tap that are not padding for the whole tile. A tile that packs must visit them all.
  [[nodiscard]] Share live_taps(int tap) const {
    Int first = 0;
    Int last = nest_.axes[tap].extent;
    const auto fixed = [&](int axis) {
      return axis == tap ||
             (!nest_.axes[axis].reduced && axis != shape_.row_axis && axis != shape_.column_axis);
    };
    for (const schedule::Operand& read : nest_.reads) {
      for (const schedule::Guard& guard : read.guards) {
        const std::int64_t factor = guard.index.factors[tap];
        if (factor > 0 && tile_.fills.empty() && depends_only_on(guard, fixed)) {
          const Int start = value_at(guard.index, tile_.corner);
          first = max(first, max(factor - 1 - start, 0) / factor);
          last = min(last, max(guard.size + factor - 1 - start, 0) / factor);
        }
      }
    }
    return {first, last - first};
  }

  // One step of the reduction, as the `copy`th of an unrolled body. Only `active` lanes along k count.
  void step(Values& sums, const Values& pointers, std::int64_t copy, const Int& position,
            std::int64_t active) {
    std::vector<View> views = moving_;
    for (std::size_t i = 0; i < views.size(); ++i) {
      views[i].pointer = pointers[i];
    }
    GridShape shape = shape_;
    shape.elements = t_.dot ? active : shape.elements;
    Grid grid(ir_, shape, views);
    for (std::size_t i = 0; i < tile_.fills.size(); ++i) {
      const int read = tile_.fills[i].first;
      prefetch_read(read, pointers[read], fill_prefetch_steps, 0, Level::l2);
      for (std::int64_t vector = 0; vector < shape.vectors; ++vector) {
        ir_.store(ir_.advance(pointers[nest_.value_reads + i], vector * shape.lanes),
                  grid.load(read, 0, vector), {shape.lanes, shape.lanes});
      }
    }
    for (const int read : (t_.n_tiles_outer ? compute_.roles.m : compute_.roles.n).reads) {
      if (t_.prefetch > 0) {
        prefetch_read(read, pointers[read], t_.prefetch * (t_.dot ? t_.lanes : 1), copy, Level::l1);
      }
    }
    // The shorter dimension turns fastest, since its operands stay in registers for the whole step.
    const bool rows_outer = shape.rows >= shape.vectors;
    for (std::int64_t i = 0; i < shape.size(); ++i) {
      const std::int64_t row = rows_outer ? i / shape.vectors : i % shape.rows;
      const std::int64_t vector = rows_outer ? i % shape.vectors : i / shape.rows;
      if (!is_padding(row, position)) {
        Value& sum = sums[copy % chains_ * shape.size() + row * shape.vectors + vector];
        sum = ir_.blend(grid.accumulate(nest_, sum, row, vector), sum, active);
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
    const std::int64_t longest = is_k             ? t_.k_block
                                 : nest_.sparsity ? nest_.sparsity->pattern->block_columns
                                                  : nest_.axes[axis].extent;
    const std::int64_t shortest = is_k ? (t_.k_extent - 1) % t_.k_block + 1 : longest;
    const Int length = is_k ? tile_.steps : Int(longest);
    const std::int64_t span = unroll_ * unit;

    const Int bodies = length / span;
    sums = walk(bodies, shortest < span, axis, span, sums, pointers,
                [&](const Int& i, Values& state, const Values& here) {
                  if (is_k) {
                    fetcher_.emit(i);
                  }
                  for (std::int64_t copy = 0; copy < unroll_; ++copy) {
                    step(state, moved(here, axis, copy * unit), copy, i * unroll_ + copy, t_.lanes);
                  }
                });
    if (longest % span >= unit || shortest % span >= unit) {
      const Int done = bodies * span;
      const Values rest = moved(pointers, axis, done);
      sums = walk(
          (length - done) / unit, true, axis, unit, sums, rest,
          [&](const Int& i, Values& state, const Values& here) { step(state, here, 0, done + i, t_.lanes); });
    }
    if (shortest % unit == 0) {
      return sums;
    }
    const auto masked_tail = [&] {
      Values state = sums;
      step(state, moved(pointers, axis, shortest / unit * unit), 0, 0, shortest % unit);
      return state;
    };
    return ir_.branch(tile_.last, masked_tail, [&] { return sums; });
  }

  // Over the blocks of the tile's row of the pattern.
  Values run_blocks(const Values& sums, const Values& pointers) {
    const Share row = tile_.blocks->of_row(tile_.corner[nest_.sparsity->blocks_axis]);
    const auto turn = [&](const Int& i, const Values& state) {
      Values here = moved(pointers, t_.k_axis, tile_.blocks->first_column(row.first + i));
      if (const int read = nest_.sparsity->read; compute_.packings[read]) {
        here[read] = ir_.advance(pointers[read], i * compute_.packings[read]->panel_elements);
      }
      return run_innermost(state, here);
    };
    return ir_.loop(row.count, sums, turn, true);
  }

  // The matrix unit takes whole squares along k, and vectors the rest.
  Values run_squares(Values sums, const Values& pointers) {
    const Int squares = tile_.steps / t_.lanes;
    std::ranges::copy(emit_matrix_sums(ir_, compute_, tile_, squares), sums.begin());
    if (t_.k_block % t_.lanes == 0 && t_.k_extent % t_.lanes == 0) {
      return sums;
    }
    return walk(tile_.steps % t_.lanes, true, t_.k_axis, 1, sums,
                moved(pointers, t_.k_axis, squares * t_.lanes),
                [&](const Int& i, Values& state, const Values& here) {
                  if (loops_.size() == 1) {
                    step(state, here, 0, i, t_.lanes);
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
    const Share range = is_k ? Share(0, tile_.steps) : ranges_[level];
    return walk(range.count, !is_k, axis, 1, sums, moved(pointers, axis, range.first),
                [&](const Int& i, Values& state, const Values& here) {
                  if (is_k) {
                    fetcher_.emit(i);
                  }
                  state = run_loop(level + 1, state, here);
                });
  }

  [[nodiscard]] std::vector<Share> tap_ranges() const {
    std::vector<Share> ranges;
    for (std::size_t level = 0; level + 1 < loops_.size(); ++level) {
      ranges.push_back(loops_[level] == t_.k_axis ? Share(0, 0) : live_taps(loops_[level]));
    }
    return ranges;
  }

  Ir& ir_;
  const schedule::Compute& compute_;
  const schedule::Nest& nest_;
  const schedule::Tiling& t_;
  const Tile& tile_;
  std::int64_t line_; // Elements in a cache line.
  std::vector<int> loops_;
  GridShape shape_;
  std::vector<View> moving_; // The reads of `value`, then the panels being filled.
  std::int64_t unroll_;
  std::int64_t chains_;
  Fetcher fetcher_{ir_, tile_.fetches, k_turns(compute_, unroll_)};
  std::vector<Share> ranges_ = tap_ranges(); // Emitted once, before the loops.
};

} // namespace

void emit_tile(Ir& ir, const schedule::Compute& compute, const Tile& tile, std::int64_t element_bytes) {
  TileEmitter(ir, compute, tile, element_bytes).emit();
}

} // namespace ridgeline::codegen
