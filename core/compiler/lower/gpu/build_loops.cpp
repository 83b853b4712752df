#include "core/compiler/lower/gpu/build_loops.h"

#include "core/compiler/ir/builder.h"
#include "core/compiler/lower/gpu/numbering.h"
#include "core/compiler/lower/gpu/place_nest.h"
#include "core/compiler/lower/gpu/reduce_threads.h"
#include "core/compiler/schedule/causal_mask.h"

#include <algorithm>
#include <numeric>

namespace ridgeline::lower::gpu {
namespace {

using namespace schedule::gpu;
using ir::Index;

// The statements, to run only if `a` is less than `b`.
ir::Block if_less(const Index& a, const Index& b, ir::Block body) {
  const Index condition = less(a, b);
  return condition.known() == 1 ? body : ir::Block{ir::If{condition, std::move(body)}};
}

// PoCL can give wrong results where a call's sizes decide whether a barrier is reached, although the whole
// block goes one way. So such OpenCL code runs in any case, and its guards leave it without effect.
bool may_branch(const GpuPlan& plan, bool around_barriers) {
  return !around_barriers || plan.target.gpu->api == GpuApi::cuda;
}

void add_all(ir::Builder& out, ir::Block block) {
  for (ir::Statement& statement : block) {
    out.add(std::move(statement));
  }
}

class StageBuilder {
public:
  StageBuilder(ir::Builder& out, const GpuPlan& plan, std::size_t kernel, Nest nest,
               const std::vector<Index>& sizes)
      : out_(out), plan_(plan), number_(kernel), sizes_(sizes), nest_(within_sizes(std::move(nest), sizes)),
        t_(plan.kernels[kernel].tiling), traits_(nest_, plan.buffers), geometry_(traits_, t_) {}

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  // A tile's piece of the reduction, its batch, its band of rows, its column, and its row in the band.
  [[nodiscard]] Numbering numbering() const {
    Numbering tiles;
    tiles.add(t_.split);
    tiles.add(traits_.extents[batch], sized(batch, 1));
    tiles.add(geometry_.row_blocks / t_.swizzle, sized(rows, t_.block(rows) * t_.swizzle));
    tiles.add(geometry_.column_blocks, sized(columns, t_.block(columns)));
    tiles.add(t_.swizzle);
    return tiles;
  }

  // Adds the statements for the tile with this number. One that lies wholly past a call's sizes is skipped.
  void add(const Index& tile, const Index& thread) {
    ir::Stage stage{.name = nest_.name,
                    .number = static_cast<int>(number_),
                    .is_fused = plan_.kernels[number_].membership.group != nullptr};
    stage.body = out_.collect([&] {
      const auto sums = place_thread(place_block(tile, thread));
      const Index thread_k = out_.let("thread_k", share_of_reduction(*sums, t_));
      out_.add(ir::gpu::StartSums{sums});
      add_terms(sums, thread_k);
      out_.add(ir::gpu::StoreSums{sums});
    });
    ir::Block body{std::move(stage)};
    const bool has_barriers = t_.threads() > 1 && (t_.method != direct || t_.threads_k > 1);
    for (const Group group : {columns, rows, batch}) {
      if (!reach(group).known() && may_branch(plan_, has_barriers)) {
        body = if_less(place_of(tile)[group] * (group == batch ? 1 : t_.block(group)), reach(group),
                       std::move(body));
      }
    }
    // The next tile of a group's stage writes the same shared memory.
    if (has_barriers && plan_.kernels[number_].membership.group && geometry_.tiles > 1) {
      body.emplace_back(ir::gpu::Barrier{});
    }
    add_all(out_, std::move(body));
  }

private:
  // Only a ranged outermost axis shortens a group's flat index.
  [[nodiscard]] std::optional<SizedGrid> sized(Group group, std::int64_t unit) const {
    const std::vector<int>& axes = nest_.groups[group];
    if (axes.empty() || !nest_.axes[axes.front()].is_ranged()) {
      return std::nullopt;
    }
    const tensor::Axis& outer = nest_.axes[axes.front()];
    return SizedGrid{outer.size, traits_.extents[group] / outer.extent, unit};
  }

  // How far that index goes in a call.
  [[nodiscard]] Index reach(Group group) const {
    const std::optional<SizedGrid> length = sized(group, 1);
    return length ? sizes_[length->size] * length->scale : traits_.extents[group];
  }

  // The tile's batch, its row and column among the blocks, and its piece of the reduction.
  [[nodiscard]] ir::gpu::Point place_of(const Index& tile) const {
    const std::vector<Index> digits = numbering().digits(tile);
    return {digits[1], digits[2] * t_.swizzle + digits[4], digits[3], digits[0]};
  }

  std::shared_ptr<const ir::gpu::BlockTile> place_block(const Index& tile, const Index& thread) {
    ir::gpu::BlockTile block{.nest = nest_,
                             .rows = t_.block(rows),
                             .columns = t_.block(columns),
                             .thread = thread,
                             .threads = t_.threads(),
                             .vector = t_.vector,
                             .sizes = sizes_};
    const ir::gpu::Point place = place_of(tile);
    block.origin[rows] = out_.let("block_m", place[rows]) * block.rows;
    block.origin[columns] = out_.let("block_n", place[columns]) * block.columns;
    block.origin[batch] = out_.let("batch", place[batch]);
    const Index piece = out_.let("piece", place[reduced]);
    block.origin[reduced] = piece * (geometry_.steps * geometry_.step);
    block.nest.write.base =
        block.nest.write.base + piece * (plan_.buffers[nest_.write.buffer].elements / t_.split);
    return std::make_shared<const ir::gpu::BlockTile>(std::move(block));
  }

  std::shared_ptr<const ir::gpu::RegisterTile>
  place_thread(const std::shared_ptr<const ir::gpu::BlockTile>& block) {
    // Neighbouring threads go the way that the lanes do.
    const Index in_plane = geometry_.lanes == reduced ? block->thread / t_.threads_k
                                                      : block->thread % (t_.threads_m * t_.threads_n);
    Index m = in_plane / t_.threads_n;
    Index n = in_plane % t_.threads_n;
    if (t_.warp_n > 0) {
      const std::int64_t warps_n = t_.threads_n / t_.warp_n;
      m = in_plane / (warp_threads * warps_n) * (warp_threads / t_.warp_n) +
          in_plane % warp_threads / t_.warp_n;
      n = in_plane / warp_threads % warps_n * t_.warp_n + in_plane % t_.warp_n;
    }
    // On a GPU, neighbouring threads take neighbouring vectors. A CPU's thread keeps to its own cache lines.
    const bool is_cpu = plan_.target.gpu->is_cpu;
    ir::gpu::RegisterTile tile{
        .block = block, .rows = t_.tile_m, .columns = t_.tile_n, .lanes = geometry_.lanes};
    tile.row_run = t_.method == staged && !is_cpu ? std::gcd(t_.tile_m, t_.vector) : t_.tile_m;
    tile.row_pitch = tile.row_run * t_.threads_m;
    tile.first_row = out_.let("thread_m", m) * tile.row_run;
    tile.column_pitch = tile.column_lanes() * (is_cpu ? 1 : t_.threads_n);
    tile.first_column = out_.let("thread_n", n) * (is_cpu ? tile.columns : tile.column_lanes());
    return std::make_shared<const ir::gpu::RegisterTile>(std::move(tile));
  }

  void add_terms(const std::shared_ptr<const ir::gpu::RegisterTile>& sums, const Index& thread_k) {
    const std::int64_t lanes = geometry_.lanes == reduced ? t_.vector : 1;
    const std::int64_t turns = geometry_.step / (t_.threads_k * lanes);
    const Index& first = sums->block->origin[reduced];
    const Index steps =
        reach(reduced).known() || geometry_.steps == 1 || !may_branch(plan_, t_.method != direct)
            ? geometry_.steps
            : out_.let("steps",
                       min(divide_up(max(reach(reduced) - first, 1), geometry_.step), geometry_.steps),
                       tensor::Range{1, geometry_.steps});
    out_.loop("step", steps, step_knob, [&](const Index& step) {
      const Index k = ir::variable("k", {0, turns - 1});
      const Index term = step * geometry_.step + (k * t_.threads_k + thread_k) * lanes;
      ir::Block body{ir::gpu::AddTerm{.tile = sums, .term = term}};
      const std::vector<int>& axes = nest_.groups[reduced];
      std::int64_t below = 1;
      for (std::size_t position = axes.size(); position-- > 1; below *= nest_.axes[axes[position]].extent) {
        if (const tensor::Axis& axis = nest_.axes[axes[position]]; axis.is_ranged()) {
          body = if_less((first + term) / below % axis.extent, sizes_[axis.size], std::move(body));
        }
      }
      body = if_less(first + term, reach(reduced), std::move(body));
      const auto kind = t_.unroll >= turns ? ir::Loop::Kind::unrolled : ir::Loop::Kind::serial;
      out_.add(ir::Loop{kind, k, turns, term_knob, std::move(body), {.unroll = t_.unroll}});
    });
  }

  ir::Builder& out_;
  const GpuPlan& plan_;
  std::size_t number_;
  const std::vector<Index>& sizes_;
  Nest nest_;
  const Tiling& t_;
  Traits traits_;
  Geometry geometry_;
};

// `blocks` blocks of `threads` take `turns` things to do between them. `body` gets the turn, the block and
// the thread.
void add_grid(ir::Builder& out, const std::string& name, std::int64_t turns, std::int64_t blocks,
              std::int64_t threads,
              const std::function<void(const Index&, const Index&, const Index&)>& body) {
  const auto in_thread = [&](const Index& block, const Index& thread) {
    if (blocks == turns) {
      body(block, block, thread);
      return;
    }
    const Index turn = ir::variable(name, {0, turns - 1});
    out.add(ir::Loop{ir::Loop::Kind::serial,
                     turn,
                     turns,
                     "",
                     out.collect([&] { body(turn, block, thread); }),
                     {.first = block, .stride = blocks}});
  };
  const auto in_block = [&](const Index& block) {
    out.loop(
        "thread", threads, "", [&](const Index& thread) { in_thread(block, thread); },
        ir::Loop::Kind::thread);
  };
  out.loop(blocks == turns ? name : "block", blocks, "", in_block, ir::Loop::Kind::block);
}

// A turn's block of each shared axis.
Numbering turns_of(const GpuKernel& kernel) {
  const BlockGroup& group = *kernel.membership.group;
  Numbering turns;
  for (std::size_t shared = 0; shared < group.extents.size(); ++shared) {
    const int size = kernel.nest.axes[kernel.membership.axes[shared]].size;
    turns.add(ceil_div(group.extents[shared], group.sides[shared]),
              size >= 0 ? std::optional(SizedGrid{size, 1, group.sides[shared]}) : std::nullopt);
  }
  return turns;
}

// How many of so many columns the rows from `origin` on see. It is rounded up to whole vectors.
Index seen_columns(ir::Builder& out, const GpuPlan& plan, const BlockGroup& group, const Index& origin,
                   const Index& count) {
  constexpr std::int64_t max_lanes = schedule::gpu_column_granule;
  const HiddenColumns& hidden = group.hidden;
  Index raised;
  for (const int flag : hidden.flags) {
    raised = raised + ir::element(plan.buffers[flag].name + "[0]", flag, 0, {0, 1});
  }
  const Index all = divide_up(count, max_lanes);
  const Index seen = divide_up(origin + group.sides[hidden.rows] + hidden.shift, max_lanes);
  return min(out.let("seen_vectors", min(seen + raised * all.high(), all)) * max_lanes, count);
}

// One turn of the group whose kernels are those from `first` up to `last`.
void add_turn(ir::Builder& out, const GpuPlan& plan, std::size_t first, std::size_t last, const Index& turn,
              const Index& block, const Index& thread, const std::vector<Index>& sizes) {
  const Membership& membership = plan.kernels[first].membership;
  const BlockGroup& group = *membership.group;
  std::vector<Index> origins = turns_of(plan.kernels[first]).digits(turn);
  for (std::size_t shared = 0; shared < origins.size(); ++shared) {
    origins[shared] =
        out.let("at_" + plan.kernels[first].nest.axes[membership.axes[shared]].name, origins[shared]) *
        group.sides[shared];
  }
  ir::Block body = out.collect([&] {
    // The columns that this turn sees count as one more of the call's sizes.
    std::vector<Index> lengths = sizes;
    for (std::size_t kernel = first; kernel < last; ++kernel) {
      Nest nest = placed_in_group(plan.kernels[kernel], origins, block, sizes);
      if (const int masked = plan.kernels[kernel].membership.masked_axis; masked >= 0) {
        tensor::Axis& axis = nest.axes[masked];
        if (lengths.size() == sizes.size()) {
          lengths.push_back(seen_columns(out, plan, group, origins[group.hidden.rows],
                                         axis.size >= 0 ? sizes[axis.size] : axis.extent));
        }
        axis.size = static_cast<int>(sizes.size());
      }
      StageBuilder stage(out, plan, kernel, std::move(nest), lengths);
      out.loop("tile", stage.geometry().tiles, "", [&](const Index& tile) { stage.add(tile, thread); });
      if (group.threads > 1 && (kernel + 1 < last || group.blocks < group.turns())) {
        out.add(ir::gpu::Barrier{.orders_global = true});
      }
    }
  });
  for (std::size_t shared = 0; shared < origins.size(); ++shared) {
    if (const int size = plan.kernels[first].nest.axes[membership.axes[shared]].size;
        size >= 0 && may_branch(plan, group.threads > 1)) {
      body = if_less(origins[shared], sizes[size], std::move(body));
    }
  }
  add_all(out, std::move(body));
}

std::vector<Index> load_sizes(ir::Builder& out, const GpuPlan& plan) {
  const auto buffer =
      static_cast<int>(std::ranges::count(plan.buffers, ir::Memory::argument, &Buffer::memory)) - 1;
  std::vector<Index> values;
  for (const tensor::Size& size : plan.sizes) {
    const std::string text = "sizes[" + std::to_string(values.size()) + "]";
    values.push_back(
        out.let("size_" + size.name, ir::element(text, buffer, std::ssize(values), {size.low, size.high})));
  }
  return values;
}

} // namespace

ir::Module build_loops(const GpuPlan& plan) {
  ir::Module module{.target = plan.target, .buffers = plan.buffers};
  for (std::size_t first = 0, last = 1; first < plan.kernels.size(); first = last++) {
    const GpuKernel& kernel = plan.kernels[first];
    ir::Builder out;
    const std::vector<Index> sizes = load_sizes(out, plan);
    Numbering numbering;
    if (const auto& group = kernel.membership.group) {
      numbering = turns_of(kernel);
      while (last < plan.kernels.size() && plan.kernels[last].membership.group == group) {
        ++last;
      }
      add_grid(out, "turn", group->turns(), group->blocks, group->threads,
               [&](const Index& turn, const Index& block, const Index& thread) {
                 add_turn(out, plan, first, last, turn, block, thread, sizes);
               });
    } else {
      StageBuilder stage(out, plan, first, kernel.nest, sizes);
      numbering = stage.numbering();
      add_grid(out, "tile", stage.geometry().tiles, stage.geometry().blocks, kernel.tiling.threads(),
               [&](const Index& tile, const Index&, const Index& thread) { stage.add(tile, thread); });
    }
    module.functions.push_back({.name = plan.kernels[last - 1].name,
                                .body = out.take(),
                                .resident_blocks = kernel.tiling.resident,
                                .sized_grid = numbering.sized_grid()});
  }
  return module;
}

} // namespace ridgeline::lower::gpu
