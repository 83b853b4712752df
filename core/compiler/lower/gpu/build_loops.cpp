#include "core/compiler/lower/gpu/build_loops.h"

#include "core/compiler/ir/builder.h"
#include "core/compiler/lower/gpu/reduce_threads.h"

#include <algorithm>
#include <numeric>

namespace ridgeline::lower::gpu {
namespace {

using namespace schedule::gpu;
using ir::Index;

class StageBuilder {
public:
  StageBuilder(ir::Builder& out, const GpuPlan& plan, std::size_t kernel, Nest nest)
      : out_(out), plan_(plan), number_(kernel), nest_(std::move(nest)), t_(plan.kernels[kernel].tiling),
        traits_(nest_, plan.buffers), geometry_(traits_, t_) {}

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  // Adds the statements for the tile with this number.
  void add(const Index& tile, const Index& thread) {
    out_.add(ir::Stage{.name = nest_.name,
                       .number = static_cast<int>(number_),
                       .is_fused = plan_.kernels[number_].membership.group != nullptr,
                       .body = out_.collect([&] {
                         const auto sums = place_thread(place_block(tile, thread));
                         const Index thread_k = out_.let("thread_k", share_of_reduction(*sums, t_));
                         out_.add(ir::gpu::StartSums{sums});
                         add_terms(sums, thread_k);
                         out_.add(ir::gpu::StoreSums{sums});
                       })});
  }

private:
  std::shared_ptr<const ir::gpu::BlockTile> place_block(const Index& tile, const Index& thread) {
    ir::gpu::BlockTile block{.nest = nest_,
                             .rows = t_.block(rows),
                             .columns = t_.block(columns),
                             .thread = thread,
                             .threads = t_.threads(),
                             .vector = t_.vector};
    const std::int64_t band = t_.swizzle * geometry_.column_blocks;
    const std::int64_t plane = geometry_.row_blocks * geometry_.column_blocks;
    block.origin[rows] =
        out_.let("block_m", tile % plane / band * t_.swizzle + tile % t_.swizzle) * block.rows;
    block.origin[columns] = out_.let("block_n", tile / t_.swizzle % geometry_.column_blocks) * block.columns;
    block.origin[batch] = out_.let("batch", tile / plane % traits_.extents[batch]);
    const Index piece = out_.let("piece", tile / (plane * traits_.extents[batch]));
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
    out_.loop("step", geometry_.steps, step_knob, [&](const Index& step) {
      const Index k = ir::variable("k", {0, turns - 1});
      const Index term = step * geometry_.step + (k * t_.threads_k + thread_k) * lanes;
      const Index exists = less(sums->block->origin[reduced] + term, traits_.extents[reduced]);
      ir::Block body{ir::gpu::AddTerm{.tile = sums, .term = term}};
      if (!exists.known()) {
        body = {ir::If{exists, body}};
      }
      const auto kind = t_.unroll >= turns ? ir::Loop::Kind::unrolled : ir::Loop::Kind::serial;
      out_.add(ir::Loop{kind, k, turns, term_knob, std::move(body), {.unroll = t_.unroll}});
    });
  }

  ir::Builder& out_;
  const GpuPlan& plan_;
  std::size_t number_;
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

// The nest for the rows from `origins` on, in one block's slices.
Nest placed_in_group(const GpuKernel& kernel, const std::vector<Index>& origins, const Index& block) {
  const BlockGroup* group = kernel.membership.group.get();
  Nest nest = kernel.nest;
  const auto place = [&](Access& access) {
    if (const auto slice = group->slices.find(access.buffer); slice != group->slices.end()) {
      access.base = block * slice->second;
      return;
    }
    access.origins.resize(nest.axes.size());
    for (std::size_t shared = 0; shared < origins.size(); ++shared) {
      const int axis = kernel.membership.axes[shared];
      access.origins[axis] = origins[shared];
      // The last turn's rows may pass the edge.
      if (group->extents[shared] % group->sides[shared] != 0 && !access.prologue &&
          access.offset.uses(axis)) {
        access.guards.push_back({tensor::plain_index(axis, nest.axes.size()), group->extents[shared]});
      }
    }
  };
  place(nest.write);
  for (Access& read : nest.reads) {
    for_each_access(read, place);
  }
  return nest;
}

// One turn of the group whose kernels are those from `first` up to `last`.
void add_turn(ir::Builder& out, const GpuPlan& plan, std::size_t first, std::size_t last, const Index& turn,
              const Index& block, const Index& thread) {
  const Membership& membership = plan.kernels[first].membership;
  const BlockGroup& group = *membership.group;
  std::vector<Index> counts;
  std::ranges::transform(group.extents, group.sides, std::back_inserter(counts), ceil_div);
  std::vector<Index> origins = ir::digits_of(turn, counts);
  for (std::size_t shared = 0; shared < origins.size(); ++shared) {
    origins[shared] =
        out.let("at_" + plan.kernels[first].nest.axes[membership.axes[shared]].name, origins[shared]) *
        group.sides[shared];
  }
  for (std::size_t kernel = first; kernel < last; ++kernel) {
    StageBuilder stage(out, plan, kernel, placed_in_group(plan.kernels[kernel], origins, block));
    const Tiling& tiling = plan.kernels[kernel].tiling;
    out.loop("tile", stage.geometry().tiles, "", [&](const Index& tile) {
      stage.add(tile, thread);
      // The next tile writes the same shared memory.
      if (stage.geometry().tiles > 1 && group.threads > 1 &&
          (tiling.method != direct || tiling.threads_k > 1)) {
        out.add(ir::gpu::Barrier{});
      }
    });
    if (group.threads > 1 && (kernel + 1 < last || group.blocks < group.turns())) {
      out.add(ir::gpu::Barrier{.orders_global = true});
    }
  }
}

} // namespace

ir::Module build_loops(const GpuPlan& plan) {
  ir::Module module{.target = plan.target, .buffers = plan.buffers};
  for (std::size_t first = 0, last = 1; first < plan.kernels.size(); first = last++) {
    const GpuKernel& kernel = plan.kernels[first];
    ir::Builder out;
    if (const auto& group = kernel.membership.group) {
      while (last < plan.kernels.size() && plan.kernels[last].membership.group == group) {
        ++last;
      }
      add_grid(out, "turn", group->turns(), group->blocks, group->threads,
               [&](const Index& turn, const Index& block, const Index& thread) {
                 add_turn(out, plan, first, last, turn, block, thread);
               });
    } else {
      StageBuilder stage(out, plan, first, kernel.nest);
      add_grid(out, "tile", stage.geometry().tiles, stage.geometry().blocks, kernel.tiling.threads(),
               [&](const Index& tile, const Index&, const Index& thread) { stage.add(tile, thread); });
    }
    module.functions.push_back(
        {.name = plan.kernels[last - 1].name, .body = out.take(), .resident_blocks = kernel.tiling.resident});
  }
  return module;
}

} // namespace ridgeline::lower::gpu
