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
    const bool is_argument = tensor.role != tensor::Role::temporary;
    graph.buffers.push_back({.name = name,
                             .memory = is_argument            ? ir::Memory::argument
                                       : tensor.is_iota       ? ir::Memory::iota
                                       : tensor.table.empty() ? ir::Memory::temporary
                                                              : ir::Memory::table,
                             .type = tensor.type,
                             .elements = tensor.is_iota ? 1 : tensor.elements(),
                             .argument = is_argument ? buffer_of[position] : -1,
                             .table = tensor.table,
                             .is_guard = tensor.is_guard,
                             .flag = tensor.flag});
  };
  std::ranges::for_each(program.arguments(), add_buffer);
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
                                               .type = arithmetic_type(stage.value.type)});
    std::ranges::transform(stage.reads, std::back_inserter(nest.reads), operand);
    group_axes(nest);
  }
  return graph;
}

} // namespace ridgeline::schedule::gpu
