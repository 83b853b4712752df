#include "core/compiler/schedule/cpu/plan.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr std::int64_t alignment_bytes = 64;
// Smaller copies take less time than waking the threads for them.
constexpr std::int64_t parallel_copy_elements = 16384;
// Sizes saturate here, far past any memory, so that the runner can refuse them.
constexpr double max_bytes = 1e17;

} // namespace

int Step::written() const {
  const Compute* compute = std::get_if<Compute>(&work);
  return compute != nullptr                   ? compute->nest.write.buffer
         : std::holds_alternative<Copy>(work) ? std::get<Copy>(work).buffer
                                              : -1;
}

Planner::Planner(const Graph& graph, const Target& target)
    : plan_{.type = graph.type, .target = target, .buffers = graph.buffers}, kept_(graph.buffers.size(), -1) {
  plan_.offsets.resize(plan_.buffers.size());
}

std::int64_t Planner::reserve(std::int64_t& end, double elements) const {
  const std::int64_t start = end;
  const double bytes = std::min(static_cast<double>(start) + elements * size_of(plan_.type), max_bytes);
  end = round_up(static_cast<std::int64_t>(bytes), alignment_bytes);
  return start;
}

void Planner::place(int buffer) {
  if (plan_.buffers[buffer].argument < 0 && std::ranges::count(placed_, buffer) == 0) {
    placed_.push_back(buffer);
  }
}

CpuPlan Planner::take() {
  std::vector<bool> is_read(plan_.buffers.size()); // In a call.
  std::vector<Step> all = plan_.steps;
  all.insert(all.end(), plan_.fallback.begin(), plan_.fallback.end());
  for (const Step& step : all) {
    if (const Copy* copy = std::get_if<Copy>(&step.work)) {
      for (const tensor::Access& read : tensor::Stage{.reads = {copy->source}}.all_reads()) {
        is_read[read.tensor] = true;
      }
    } else if (const Compute* compute = std::get_if<Compute>(&step.work)) {
      for (int read = 0; read < std::ssize(compute->nest.reads); ++read) {
        if (!compute->packings[read] || compute->side_of(read).pack != Pack::once) {
          is_read[compute->nest.reads[read].buffer] = true;
        }
      }
    }
  }
  const auto lay_out = [&](bool kept) {
    for (const int buffer : placed_) {
      if (const Buffer& placed = plan_.buffers[buffer];
          ((placed.constant && is_read[buffer]) || placed.flag != tensor::Flag::none) == kept) {
        plan_.offsets[buffer] = reserve(plan_.shared_bytes, static_cast<double>(placed.elements) *
                                                                size_of(placed.type) / size_of(plan_.type));
      }
    }
  };
  lay_out(true);
  plan_.kept_bytes = plan_.shared_bytes += alignment_bytes;
  lay_out(false);
  return std::move(plan_);
}

int Planner::add_buffer(Buffer buffer) {
  plan_.buffers.push_back(buffer);
  plan_.offsets.push_back(0);
  return static_cast<int>(plan_.buffers.size()) - 1;
}

void Planner::add(Copy copy) {
  place(copy.buffer);
  if (!plan_.buffers[copy.buffer].constant) {
    copy.source.tensor = kept_copy(copy.source.tensor);
    for (tensor::Index& index : copy.source.indices) {
      for (tensor::Lookup& lookup : index.lookups) {
        lookup.tensor = kept_copy(lookup.tensor);
      }
    }
  }
  const Buffer& buffer = plan_.buffers[copy.buffer];
  const std::int64_t lines = buffer.elements / copy.axes.back().extent;
  const std::int64_t parts =
      buffer.elements < parallel_copy_elements ? 1 : std::min<std::int64_t>(lines, plan_.target.threads);
  (buffer.constant ? plan_.setup : steps()).push_back({std::move(copy), parts});
}

// The caller's constants may be gone after `create`.
int Planner::kept_copy(int buffer) {
  const Buffer source = plan_.buffers[buffer];
  if (!source.constant || source.argument < 0) {
    return buffer;
  }
  if (kept_[buffer] < 0) {
    kept_[buffer] = add_buffer({.elements = source.elements, .constant = true, .type = source.type});
    add(Copy{.buffer = kept_[buffer],
             .axes = {{.extent = source.elements}},
             .source = {buffer, {tensor::plain_index(0, 1)}},
             .source_shape = {source.elements}});
  }
  return kept_[buffer];
}

Packing Planner::packing(const Compute& compute, int read, std::int64_t& scratch_end) {
  const Nest& nest = compute.nest;
  const Tiling& tiling = compute.tiling;
  const Operand& operand = nest.reads[read];
  const Side& side = compute.side_of(read);
  const bool on_rows = compute.on_rows(read);
  const int axis = on_rows ? compute.roles.m.axis : compute.roles.n.axis;
  const bool once = side.pack == Pack::once;
  const std::int64_t line = alignment_bytes / size_of(plan_.type);
  std::vector<int> loops = reduction_loops(nest, tiling.k_axis, false);
  std::erase_if(loops, [&](int loop) { return operand.stride(loop) == 0; });

  Packing result{.strides = std::vector<std::int64_t>(nest.axes.size()),
                 .by_blocks = nest.sparsity && nest.sparsity->read == read};
  // Rows are broadcast one element at a time, so they need no transposing, only a pitch that spreads over the
  // sets.
  result.in_rows =
      on_rows && !once && loops == std::vector{tiling.k_axis} && operand.stride(tiling.k_axis) == 1;
  if (result.in_rows) {
    result.strides[tiling.k_axis] = 1;
    result.strides[axis] = (ceil_div(tiling.k_block, line) | 1) * line;
    result.panel_elements = side.tile * result.strides[axis];
  } else {
    result.strides[axis] = 1;
    result.panel_elements = on_rows ? side.tile : round_up(side.tile, tiling.lanes);
    for (std::size_t i = loops.size(); i-- > 0;) {
      result.strides[loops[i]] = result.panel_elements;
      result.panel_elements *= result.by_blocks                     ? nest.sparsity->pattern->block_columns
                               : loops[i] == tiling.k_axis && !once ? tiling.k_block
                                                                    : nest.axes[loops[i]].extent;
    }
  }
  const std::int64_t panels = result.by_blocks ? std::ssize(nest.sparsity->pattern->places) * side.along
                              : once           ? compute.roles.batch * side.tiles
                                               : side.block;
  result.offset = reserve(once ? plan_.shared_bytes : scratch_end,
                          static_cast<double>(panels) * static_cast<double>(result.panel_elements));
  return result;
}

void Planner::add(Nest nest, Roles roles, Tiling tiling) {
  tiling.roles = nullptr;
  Compute compute{.nest = std::move(nest), .roles = std::move(roles), .tiling = tiling};
  place(compute.nest.write.buffer);
  compute.packings.resize(compute.nest.reads.size());
  std::int64_t scratch_end = 0;
  for (const Roles::Side* role : {&compute.roles.n, &compute.roles.m}) {
    for (const int read : role->reads) {
      const Pack pack = compute.side_of(read).pack;
      if (pack == Pack::once ? plan_.buffers[compute.nest.reads[read].buffer].constant : pack != Pack::none) {
        compute.packings[read] = packing(compute, read, scratch_end);
      }
    }
  }
  if (tiling.scratch_partials) {
    const std::int64_t tiles = tiling.n_blocks_outer ? tiling.n.block * tiling.m.part_tiles()
                                                     : tiling.m.block * tiling.n.part_tiles();
    compute.partials_offset =
        reserve(scratch_end, static_cast<double>(tiles * tiling.m.tile * tiling.vectors *
                                                 (tiling.dot ? 1 : tiling.lanes)));
  }
  plan_.scratch_bytes = std::max(plan_.scratch_bytes, scratch_end);

  if (tiling.m.pack == Pack::once || tiling.n.pack == Pack::once) {
    plan_.setup.push_back({PackOnce{compute}, 1});
  }
  if (plan_.buffers[compute.nest.write.buffer].constant) {
    plan_.setup.push_back({std::move(compute), tiling.parts()});
    return;
  }
  for (int read = 0; read < std::ssize(compute.nest.reads); ++read) {
    if (!compute.packings[read] || compute.side_of(read).pack != Pack::once) {
      compute.nest.reads[read].buffer = kept_copy(compute.nest.reads[read].buffer);
    }
  }
  steps().push_back({std::move(compute), tiling.parts()});
}

} // namespace ridgeline::schedule
