#include "core/compiler/schedule/gpu/graph.h"

#include "core/base/error.h"
#include "core/base/integer.h"
#include "core/compiler/rewrite/guards.h"
#include "core/compiler/rewrite/rewrite.h"
#include "core/compiler/schedule/causal_mask.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

namespace ridgeline::schedule::gpu {
namespace {

constexpr std::int64_t max_group_threads = 128;
// More than this leaves room for too few blocks on a multiprocessor.
constexpr std::int64_t max_shared_local_bytes = 48 << 10;
// Where each block needs a slice of a scratch buffer.
constexpr std::int64_t group_blocks_per_unit = 4;
constexpr std::int64_t local_alignment = 128;

Access make_operand(const tensor::Access& access, const tensor::Tensor& tensor, int buffer,
                    const std::vector<tensor::Axis>& axes) {
  Access operand{.buffer = buffer, .offset = {.affine = offset_of(access, tensor, axes.size())}};
  const std::vector<std::int64_t> strides = tensor.strides();
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    for (tensor::Quotient quotient : access.indices[dim].quotients) {
      quotient.factor *= strides[dim];
      operand.offset.quotients.push_back(std::move(quotient));
    }
    for (tensor::Lookup lookup : access.indices[dim].lookups) {
      lookup.factor = strides[dim];
      operand.offset.lookups.push_back(std::move(lookup));
    }
    const tensor::Range range = range_of(access.indices[dim], axes);
    if (range.low < 0 || range.high >= tensor.shape[dim]) {
      operand.guards.push_back({access.indices[dim], tensor.shape[dim]});
      operand.padding = tensor.padding;
    }
  }
  return operand;
}

// One for each run of dimensions that has the same ranged dimensions inside it. None if every stride is
// fixed.
std::vector<ir::gpu::SizedOffset> sized_offsets(const tensor::Access& access, tensor::Tensor tensor,
                                                const std::vector<tensor::Axis>& axes) {
  std::vector<ir::gpu::SizedOffset> offsets;
  std::vector<int> sizes;
  const tensor::Index zero{{std::vector<std::int64_t>(axes.size())}};
  tensor::Access run{.indices = std::vector(access.indices.size(), zero)};
  for (std::size_t dim = tensor.sizes.size(); dim-- > 0;) {
    run.indices[dim] = access.indices[dim];
    if (tensor.sizes[dim] >= 0 || dim == 0) {
      offsets.push_back({make_operand(run, tensor, 0, axes).offset, sizes});
      sizes.push_back(tensor.sizes[dim]);
      tensor.shape[dim] = 1;
      std::ranges::fill(run.indices, zero);
    }
  }
  return offsets.size() > 1 ? offsets : std::vector<ir::gpu::SizedOffset>();
}

class GraphMaker {
public:
  GraphMaker(const tensor::Program& program, const StageList& stages)
      : tensors_(program.tensors), stages_(stages), buffer_of_(tensors_.size(), -1) {
    std::ranges::for_each(program.arguments(), [&](int tensor) { add_buffer(tensor); });
    graph_.sizes = program.sizes;
    if (!program.sizes.empty()) {
      graph_.buffers.push_back({.name = "sizes",
                                .memory = ir::Memory::argument,
                                .type = Type::i64,
                                .elements = std::ssize(program.sizes),
                                .argument = static_cast<int>(graph_.buffers.size())});
    }
    for (const FusedStage& fused : stages.fused) {
      std::ranges::for_each(fused.stage.all_reads(),
                            [&](const tensor::Access& read) { add_buffer(read.tensor); });
      add_buffer(fused.stage.write.tensor);
    }
  }

  void add_stage(const FusedStage& fused, const Prologues& prologues, const Membership& membership = {}) {
    const tensor::Stage& stage = fused.stage;
    Nest nest{.name = tensors_[stage.write.tensor].name,
              .axes = stage.axes,
              .reduction = stage.reduction,
              .value_reads = fused.value_reads,
              .value = stage.value,
              .epilogue = fused.epilogue,
              .type = arithmetic_type(stage.value.type)};
    for (std::size_t shared = 0; shared < membership.axes.size(); ++shared) {
      nest.axes[membership.axes[shared]].extent = membership.group->sides[shared];
    }
    const auto operand = [&](const tensor::Access& access) {
      const bool is_local = membership.group && membership.group->slices.contains(buffer_of_[access.tensor]);
      return operand_of(access, is_local ? nest.axes : stage.axes);
    };
    nest.write = operand(stage.write);
    for (int read = 0; read < static_cast<int>(prologues.own_reads); ++read) {
      Access& own = nest.reads.emplace_back(operand(stage.reads[read]));
      if (const auto prologue = prologues.of_read.find(read); prologue != prologues.of_read.end()) {
        set_prologue(own, prologue->second, [&](int part) {
          Access access = operand(stage.reads[part]);
          access.guards.resize(prologues.inside.contains(part) ? 0 : access.guards.size());
          return access;
        });
      }
    }
    group_axes(nest);
    graph_.nests.push_back(std::move(nest));
    graph_.memberships.push_back(membership);
  }

  void add_group(const FusionGroup& found, std::int64_t block_rows, const Gpu& gpu) {
    BlockGroup group{
        .extents = found.extents, .sides = found.block(block_rows), .threads = group_threads(gpu)};
    const std::optional<CausalMask> mask = skipping_mask(found, group);
    if (mask) {
      group.hidden = {mask->rows, mask->shift, add_guards(found, *mask)};
    }
    std::vector<int> locals;
    for (const auto& [tensor, dimensions] : found.locals) {
      for (std::size_t shared = 0; shared < dimensions.size(); ++shared) {
        tensors_[tensor].shape[dimensions[shared]] = group.sides[shared];
      }
      locals.push_back(tensor);
    }
    std::ranges::stable_sort(locals, {}, [&](int tensor) { return tensors_[tensor].bytes(); });
    group.blocks = std::min(group.turns(), gpu.max_grid[0]);
    for (const int tensor : locals) {
      Buffer& buffer = graph_.buffers[buffer_of_[tensor]];
      const std::int64_t bytes = round_up(tensors_[tensor].bytes(), local_alignment);
      const bool is_shared =
          group.shared_bytes + bytes <= std::min(gpu.shared_bytes / 2, max_shared_local_bytes);
      group.shared_bytes += is_shared ? bytes : 0;
      group.blocks =
          is_shared ? group.blocks : std::min(group.blocks, group_blocks_per_unit * gpu.compute_units);
      group.slices[buffer_of_[tensor]] = is_shared ? 0 : bytes / size_of(buffer.type);
      buffer.memory = is_shared ? ir::Memory::shared : ir::Memory::temporary;
      buffer.elements = is_shared ? tensors_[tensor].elements() : bytes / size_of(buffer.type) * group.blocks;
    }
    const auto shared = std::make_shared<const BlockGroup>(std::move(group));
    for (std::size_t member = 0; member < found.stages.size(); ++member) {
      const std::size_t position = found.stages[member];
      Membership membership{shared, found.axes[member], mask ? mask->columns[member] : -1};
      if (membership.masked_axis >= 0) {
        const std::int64_t side = shared->sides[mask->rows];
        membership.seen_share =
            mask->seen_share(ceil_div(found.extents[mask->rows], side), side,
                             stages_.fused[position].stage.axes[membership.masked_axis].extent);
      }
      add_stage(stages_.fused[position], stages_.prologues[position], membership);
    }
  }

  [[nodiscard]] Graph take() { return std::move(graph_); }

private:
  // A reduction can stop early only if the columns are its one axis, since its axes become one flat index.
  [[nodiscard]] std::optional<CausalMask> skipping_mask(const FusionGroup& found,
                                                        const BlockGroup& group) const {
    std::vector<FusedStage> stages;
    std::ranges::transform(stages_.fused, stages_.prologues, std::back_inserter(stages), expanded);
    std::optional<CausalMask> mask = find_causal_mask(tensors_, stages, found);
    if (!mask || group.sides[mask->rows] == group.extents[mask->rows]) {
      return std::nullopt;
    }
    mask->granule = gpu_column_granule;
    for (std::size_t member = 0; member < found.stages.size(); ++member) {
      if (mask->columns[member] < 0) {
        continue;
      }
      const std::vector<tensor::Axis>& axes = stages[found.stages[member]].stage.axes;
      const tensor::Axis& masked = axes[mask->columns[member]];
      const bool skips_none = mask->seen_share(1, group.sides[mask->rows], masked.extent) == 1;
      if (skips_none || (masked.reduced && std::ranges::count(axes, true, &tensor::Axis::reduced) > 1)) {
        return std::nullopt;
      }
    }
    return mask;
  }

  // That whatever multiplies the hidden columns is finite. Gives their flags.
  std::vector<int> add_guards(const FusionGroup& found, const CausalMask& mask) {
    std::vector<int> flags;
    for (const auto& [member, read] : mask.factors) {
      std::vector<tensor::Stage> test;
      Guards{test, tensors_}.require_moderate(stages_.fused[found.stages[member]].stage.axes, read);
      tensors_.back().flag = tensor::Flag::skips_nothing;
      buffer_of_.push_back(-1);
      add_buffer(test.front().write.tensor);
      flags.push_back(buffer_of_.back());
      add_stage({.stage = test.front(), .value_reads = 1}, {.own_reads = 1});
    }
    return flags;
  }

  void add_buffer(int position) {
    if (buffer_of_[position] >= 0) {
      return;
    }
    const tensor::Tensor& tensor = tensors_[position];
    constexpr std::array prefixes{"in_", "tmp_", "out_"};
    buffer_of_[position] = static_cast<int>(graph_.buffers.size());
    std::string name = prefixes.at(static_cast<std::size_t>(tensor.role)) + tensor.name;
    while (std::ranges::count(graph_.buffers, name, &Buffer::name) > 0) {
      name += "_" + std::to_string(position);
    }
    const bool is_argument = tensor.role != tensor::Role::temporary;
    graph_.buffers.push_back({.name = name,
                              .memory = is_argument            ? ir::Memory::argument
                                        : tensor.is_iota       ? ir::Memory::iota
                                        : tensor.table.empty() ? ir::Memory::temporary
                                                               : ir::Memory::table,
                              .type = tensor.type,
                              .elements = tensor.is_iota ? 1 : tensor.elements(),
                              .argument = is_argument ? buffer_of_[position] : -1,
                              .table = tensor.table,
                              .is_guard = tensor.is_guard,
                              .flag = tensor.flag});
  }

  [[nodiscard]] Access operand_of(tensor::Access access, const std::vector<tensor::Axis>& axes) const {
    flatten_lookups(access, tensors_, axes.size());
    for (tensor::Index& index : access.indices) {
      for (tensor::Lookup& lookup : index.lookups) {
        if (const tensor::Tensor& indices = tensors_[lookup.tensor];
            !indices.sizes.empty() && indices.role != tensor::Role::temporary) {
          throw InputError(fmt::format(
              "{} holds indices, so on a GPU its shape cannot be a range; give each of its sizes one value",
              indices.name));
        }
        lookup.tensor = buffer_of_[lookup.tensor];
      }
    }
    const tensor::Tensor& tensor = tensors_[access.tensor];
    Access operand = make_operand(access, tensor, buffer_of_[access.tensor], axes);
    // A temporary keeps the layout of the largest sizes.
    if (tensor.role != tensor::Role::temporary) {
      operand.sized_offsets = sized_offsets(access, tensor, axes);
    }
    return operand;
  }

  void set_prologue(Access& read, tensor::Expr formula, const std::function<Access(int)>& operand) {
    std::vector<int> positions;
    for_each_read(formula, [&](tensor::Expr& node) {
      const auto known = std::ranges::find(positions, node.read);
      const auto part = static_cast<int>(known - positions.begin());
      if (known == positions.end()) {
        read.parts.push_back(operand(positions.emplace_back(node.read)));
      }
      node.read = part;
    });
    // Neighbouring threads follow the part that moves the most bytes: the densest read of the largest buffer.
    const auto weight = [&](const Access& part) {
      std::int64_t strides = 0;
      for (int axis = 0; axis < std::ssize(part.offset.affine.factors); ++axis) {
        strides += min_stride(part, axis);
      }
      return std::pair(graph_.buffers[part.buffer].bytes(), -strides);
    };
    read.main_part = std::ranges::max_element(read.parts, {}, weight) - read.parts.begin();
    // A value that has been rounded to 16 bits can go to tensor cores.
    Buffer& buffer = graph_.buffers[read.buffer];
    buffer.type = is_half(formula.type) && formula.op == tensor::Op::cast ? formula.type : buffer.type;
    buffer.elements = 0;
    read.prologue = std::move(formula);
  }

  std::vector<tensor::Tensor> tensors_; // A group's locals have the shape of one block's.
  const StageList& stages_;
  std::vector<int> buffer_of_;
  Graph graph_;
};

} // namespace

double Graph::temporary_bytes() const {
  return std::accumulate(buffers.begin(), buffers.end(), 0.0, [](double sum, const Buffer& buffer) {
    return sum + (buffer.memory == ir::Memory::temporary ? buffer.bytes() : 0);
  });
}

// A core runs a block's threads one after another, so more than one would only add barriers.
std::int64_t group_threads(const Gpu& gpu) {
  const auto most =
      static_cast<std::uint64_t>(std::min({gpu.max_threads, gpu.max_block[0], max_group_threads}));
  const auto threads = static_cast<std::int64_t>(gpu.is_cpu ? 1 : std::bit_floor(most));
  return gpu.shared_bytes / 2 >= threads * size_of(Type::f64) ? threads : 0;
}

Graph make_graph(const tensor::Program& program, const StageList& stages,
                 const std::vector<FusionGroup>& groups, std::int64_t block_rows, const Gpu& gpu) {
  GraphMaker maker(program, stages);
  for (std::size_t position = 0; position < stages.fused.size(); ++position) {
    const auto group = std::ranges::find_if(
        groups, [&](const FusionGroup& each) { return std::ranges::count(each.stages, position) > 0; });
    // Other stages may stand between those of a group, but never read their results.
    if (group == groups.end()) {
      maker.add_stage(stages.fused[position], stages.prologues[position]);
    } else if (position == group->stages.back()) {
      maker.add_group(*group, block_rows, gpu);
    }
  }
  return maker.take();
}

} // namespace ridgeline::schedule::gpu
