#include "core/compiler/schedule/gpu/nest.h"

#include "core/compiler/rewrite/fuse.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

bool uses(const Access& operand, int axis) {
  return operand.offset.uses(axis) ||
         std::ranges::any_of(operand.guards, [&](const Guard& guard) { return guard.index.uses(axis); });
}

std::int64_t axis_stride(const Access& operand, int axis) {
  std::int64_t stride = std::abs(operand.offset.affine.factors[axis]);
  for (const tensor::Quotient& quotient : operand.offset.quotients) {
    stride += quotient.of.factors[axis] != 0 ? std::abs(quotient.factor) : 0;
  }
  for (const tensor::Lookup& lookup : operand.offset.lookups) {
    stride += lookup.indices.front().factors[axis] != 0 ? lookup.factor : 0;
  }
  return stride;
}

double footprint(const Nest& nest, const Access& operand) {
  double points = 1;
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    points *= uses(operand, axis) ? static_cast<double>(nest.axes[axis].extent) : 1;
  }
  return points;
}

// Outermost first, as the operand lies in memory.
void order_by(const Access& operand, std::vector<int>& axes) {
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) {
    return axis_stride(operand, axis) == 0 ? INT64_MAX : axis_stride(operand, axis);
  });
}

// Rows are the axes of the reads that the innermost column leaves alone.
void group_by_readers(Nest& nest, const std::vector<int>& outputs) {
  for (const int axis : outputs) {
    bool with_columns = false;
    bool without_columns = false;
    for (std::size_t read = 0; read < nest.value_reads; ++read) {
      if (uses(nest.reads[read], axis)) {
        (uses(nest.reads[read], outputs.back()) ? with_columns : without_columns) = true;
      }
    }
    nest.groups[!without_columns ? columns : with_columns ? batch : rows].push_back(axis);
  }
}

// With nothing to share, all axes are columns, but for one along which a read is transposed.
void group_by_strides(Nest& nest, std::vector<int> outputs) {
  nest.groups[batch].clear();
  for (const Access& read : nest.reads) {
    const auto dense = std::ranges::find(outputs, 1, [&](int axis) { return axis_stride(read, axis); });
    if (dense != outputs.end() && axis_stride(read, outputs.back()) > 1) {
      nest.groups[rows] = {*dense};
      outputs.erase(dense);
      break;
    }
  }
  nest.groups[columns] = std::move(outputs);
}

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

} // namespace

std::int64_t Nest::extent(Group group) const {
  std::int64_t count = 1;
  for (const int axis : groups[group]) {
    count *= axes[axis].extent;
  }
  return count;
}

std::int64_t Nest::stride(const Access& operand, Group group) const {
  if (operand.panels) {
    return group == operand.panels->across ? 1 : operand.panels->width;
  }
  return groups[group].empty() ? 0 : axis_stride(operand, groups[group].back());
}

bool Nest::lies_along_k(const Access& operand, Group side) const {
  const std::int64_t across = stride(operand, side);
  return operand.uses[reduced] && (!operand.uses[side] || (across > 2 && stride(operand, reduced) < across));
}

std::optional<Group> Nest::side_of(std::size_t read) const {
  const std::array<bool, 4>& used = reads[read].uses;
  if (!used[reduced] || used[rows] == used[columns] || reads[read].padding != 0) {
    return std::nullopt;
  }
  return used[rows] ? rows : columns;
}

bool Nest::is_sum_of_products() const {
  return reduction == tensor::Reduction::sum && !tensor::Stage{.value = value}.factors().empty();
}

void group_axes(Nest& nest) {
  nest.groups = {};
  std::vector<int> outputs;
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    if (nest.axes[axis].extent > 1) {
      (nest.axes[axis].reduced ? nest.groups[reduced] : outputs).push_back(axis);
    }
  }
  order_by(nest.write, outputs);
  if (nest.groups[reduced].empty()) {
    nest.reduction = tensor::Reduction::none;
  } else {
    const auto largest =
        std::ranges::max_element(nest.reads.begin(), nest.reads.begin() + static_cast<int>(nest.value_reads),
                                 {}, [&](const Access& read) { return footprint(nest, read); });
    if (nest.value_reads > 0) {
      order_by(*largest, nest.groups[reduced]);
    }
    group_by_readers(nest, outputs);
  }
  if (nest.groups[rows].empty()) {
    group_by_strides(nest, outputs);
  }
  for (const Group group : all_groups) {
    nest.write.uses[group] = group != reduced;
    for (Access& read : nest.reads) {
      read.uses[group] = std::ranges::any_of(nest.groups[group], [&](int axis) { return uses(read, axis); });
    }
  }
}

Graph make_graph(const tensor::Program& program) {
  Graph graph;
  std::vector<int> buffer_of(program.tensors.size(), -1);
  const auto add_buffer = [&](int position) {
    const tensor::Tensor& tensor = program.tensors[position];
    constexpr std::array prefixes{"in_", "tmp_", "out_"};
    buffer_of[position] = static_cast<int>(graph.buffers.size());
    std::string name = prefixes.at(static_cast<std::size_t>(tensor.role)) + tensor.name;
    while (std::ranges::count(graph.buffers, name, &Buffer::name) > 0) {
      name += "_" + std::to_string(position);
    }
    graph.buffers.push_back({name, tensor.type, tensor.is_iota ? 1 : tensor.elements(), tensor.is_iota,
                             tensor.flag, tensor.table});
  };
  std::ranges::for_each(program.arguments(), add_buffer);
  graph.arguments = graph.buffers.size();
  for (const FusedStage& fused : fuse_stages(program, Mixing::forbidden)) {
    const tensor::Stage& stage = fused.stage;
    std::vector<tensor::Access> used = stage.all_reads();
    used.push_back(stage.write);
    for (const tensor::Access& access : used) {
      if (buffer_of[access.tensor] < 0) {
        add_buffer(access.tensor);
      }
    }
    const auto operand = [&](tensor::Access access) {
      flatten_lookups(access, program.tensors, stage.axes.size());
      for (tensor::Index& index : access.indices) {
        for (tensor::Lookup& lookup : index.lookups) {
          lookup.tensor = buffer_of[lookup.tensor];
        }
      }
      return make_operand(access, program.tensors[access.tensor], buffer_of[access.tensor], stage.axes);
    };
    Nest& nest = graph.nests.emplace_back(Nest{.name = program.tensors[stage.write.tensor].name,
                                               .axes = stage.axes,
                                               .write = operand(stage.write),
                                               .reduction = stage.reduction,
                                               .value_reads = fused.value_reads,
                                               .value = stage.value,
                                               .epilogue = fused.epilogue,
                                               .type = arithmetic_type(stage.value.type),
                                               .is_guard = program.tensors[stage.write.tensor].is_guard});
    for (const tensor::Lookup& lookup : stage.lookups()) {
      nest.index_buffers[buffer_of[lookup.tensor]] = graph.buffers[buffer_of[lookup.tensor]];
      nest.index_buffers[buffer_of[lookup.tensor]].table.clear();
    }
    std::ranges::transform(stage.reads, std::back_inserter(nest.reads), operand);
    group_axes(nest);
  }
  return graph;
}

} // namespace ridgeline::schedule::gpu
