#include "core/compiler/schedule/operands.h"

#include "core/base/integer.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>
#include <utility>

namespace ridgeline::schedule {
namespace {

constexpr std::int64_t cache_line_bytes = 64;

int size_along(const tensor::Tensor& tensor, std::size_t dimension) {
  return tensor.sizes.empty() ? -1 : tensor.sizes[dimension];
}

} // namespace

Operands::Operands(const tensor::Program& program, std::function<void(ir::Copy)> add_copy)
    : add_copy_(std::move(add_copy)) {
  const std::vector<bool> constant = constant_tensors(program);
  for (std::size_t i = 0; i < program.tensors.size(); ++i) {
    add(program.tensors[i], constant[i]);
  }
  int position = 0;
  const auto make_argument = [&](int buffer, int argument) {
    buffers_[buffer].memory = ir::Memory::argument;
    buffers_[buffer].argument = argument;
  };
  for (const int tensor : program.arguments()) {
    make_argument(tensor, position++);
  }
  for (int i = 0; i < std::ssize(tensors_); ++i) {
    if (tensors_[i].view_of >= 0) {
      make_argument(i, buffers_[tensors_[i].view_of].argument);
    }
  }
  if (program.sizes.empty()) {
    return;
  }
  const int sizes = add({.name = "sizes", .shape = {std::ssize(program.sizes)}, .type = Type::i64}, false);
  make_argument(sizes, position);
  for (const tensor::Size& size : program.sizes) {
    sizes_.push_back({ir::element(size.name + "_size", sizes, std::ssize(sizes_), {size.low, size.high}),
                      {size.low, size.high},
                      true});
  }
}

int Operands::add(tensor::Tensor tensor, bool is_constant) {
  buffers_.push_back({.name = tensor.name,
                      .memory = tensor.is_iota         ? ir::Memory::iota
                                : tensor.table.empty() ? ir::Memory::temporary
                                                       : ir::Memory::table,
                      .type = tensor.type,
                      .elements = tensor.elements(),
                      .constant = is_constant,
                      .table = tensor.table,
                      .is_guard = tensor.is_guard,
                      .flag = tensor.flag});
  tensors_.push_back(std::move(tensor));
  return static_cast<int>(tensors_.size()) - 1;
}

ir::Extent Operands::extent(const tensor::Axis& axis) const {
  return axis.is_ranged() ? sizes_[axis.size] : axis.extent;
}

// A temporary is laid out for the largest sizes, which keeps its strides constant.
std::vector<ir::Index> Operands::shape(int tensor) const {
  std::vector<ir::Index> sides;
  for (const std::int64_t side : tensors_[tensor].shape) {
    const bool is_argument = buffers_[tensor].memory == ir::Memory::argument;
    sides.push_back(
        extent({.extent = side, .size = is_argument ? size_along(tensors_[tensor], sides.size()) : -1})
            .value);
  }
  return sides;
}

void Operands::make_local(int tensor, const std::vector<int>& dimensions,
                          const std::vector<std::int64_t>& block, bool are_inner) {
  const std::vector<std::int64_t>& sides = tensors_[tensor].shape;
  std::vector<ir::Index>& strides = local_strides_[tensor] = std::vector<ir::Index>(sides.size());
  std::int64_t elements = 1;
  const auto lay_out = [&](bool shared) {
    for (std::size_t i = dimensions.size(); shared && i-- > 0;) {
      strides[dimensions[i]] = std::exchange(elements, elements * block[i]);
    }
    for (std::size_t i = sides.size(); !shared && i-- > 0;) {
      if (std::ranges::count(dimensions, i) == 0) {
        strides[i] = std::exchange(elements, elements * sides[i]);
      }
    }
  };
  lay_out(are_inner);
  // Runs start on a cache line, and long ones are an odd number of lines apart, so that they spread over the
  // sets.
  const std::int64_t line = cache_line_bytes / size_of(tensors_[tensor].type);
  const std::int64_t lines = ceil_div(elements, line);
  elements = elements <= line ? elements : (lines >= 8 ? lines | 1 : lines) * line;
  lay_out(!are_inner);
  buffers_[tensor].memory = ir::Memory::scratch;
  buffers_[tensor].elements = elements;
}

ir::View Operands::view(const tensor::Access& access, std::size_t axes) const {
  const std::vector<ir::Index> sides = shape(access.tensor);
  const auto local = local_strides_.find(access.tensor);
  ir::View result{.buffer = access.tensor, .strides = std::vector<ir::Index>(axes)};
  ir::Index dense = 1;
  for (std::size_t dim = sides.size(); dim-- > 0; dense = dense * sides[dim]) {
    const ir::Index& stride = local == local_strides_.end() ? dense : local->second[dim];
    const tensor::Affine& index = access.indices[dim].affine;
    result.offset = result.offset + stride * index.offset;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      result.strides[axis] = result.strides[axis] + stride * index.factors[axis];
    }
  }
  return result;
}

int Operands::dense_copy(int sparse) {
  if (!dense_copies_.contains(sparse)) {
    const tensor::Tensor matrix = tensors_[sparse];
    dense_copies_[sparse] =
        add_copy({.axes = {{"row", matrix.shape[0]}, {"column", matrix.shape[1]}},
                  .source = {sparse, {tensor::plain_index(0, 2), tensor::plain_index(1, 2)}},
                  .pattern = matrix.pattern},
                 matrix.type);
    tensors_.back().padding = matrix.padding;
  }
  return dense_copies_[sparse];
}

ir::Operand Operands::operand(const tensor::Access& access, const std::vector<tensor::Axis>& axes,
                              bool in_place) {
  const tensor::Tensor& tensor = tensors_[access.tensor];
  std::vector<ir::Guard> guards;
  const bool affine = access.is_affine();
  double box_elements = 1;
  for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
    const tensor::Range range = range_of(access.indices[dim], axes);
    box_elements *= static_cast<double>(range.high - range.low + 1);
    if (affine && (range.low < 0 || range.high >= tensor.shape[dim])) {
      guards.push_back({access.indices[dim].affine, tensor.shape[dim]});
    }
  }
  if (affine && (guards.empty() || in_place)) {
    return {.view = view(access, axes.size()), .guards = std::move(guards), .padding = tensor.padding};
  }
  double points = 1;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    points *= access.uses(axis) ? static_cast<double>(axes[axis].extent) : 1;
  }
  return {.view = affine && box_elements <= points ? copy_box(access, axes) : copy_points(access, axes),
          .guards = std::move(guards)};
}

// Copies the box that holds every element read, padding included.
ir::View Operands::copy_box(const tensor::Access& access, const std::vector<tensor::Axis>& axes) {
  ir::Copy copy{.source = {.tensor = access.tensor}};
  tensor::Access into = access;
  for (std::size_t dim = 0; dim < access.indices.size(); ++dim) {
    const tensor::Range range = range_of(access.indices[dim], axes);
    copy.axes.push_back(
        {.extent = range.high - range.low + 1, .size = size_along(tensors_[access.tensor], dim)});
    copy.source.indices.push_back(tensor::plain_index(dim, access.indices.size()));
    copy.source.indices.back().affine.offset = range.low;
    into.indices[dim].affine.offset -= range.low;
  }
  into.tensor = add_copy(std::move(copy), arithmetic_type(tensors_[access.tensor].type));
  return view(into, axes.size());
}

// Copies one element for each point of the axes that the access uses.
ir::View Operands::copy_points(const tensor::Access& access, const std::vector<tensor::Axis>& axes) {
  ir::Copy copy{.axes = axes, .source = access};
  tensor::Access into;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    into.indices.push_back(tensor::plain_index(axis, axes.size()));
    if (!access.uses(axis)) {
      copy.axes[axis].extent = 1;
      into.indices.back().affine.factors[axis] = 0;
    }
  }
  // The rows that a lookup picks are copied whole.
  if (const tensor::Index& last = access.indices.back();
      last.is_affine() && axes_of(last).size() == 1 && !tensor::Stage{.reads = {access}}.lookups().empty()) {
    const std::size_t along = axes_of(last).front();
    std::swap(copy.axes[along], copy.axes.back());
    std::swap(into.indices[along], into.indices.back());
    for_each_affine(copy.source,
                    [&](tensor::Affine& each) { std::swap(each.factors[along], each.factors.back()); });
  }
  if (copy.axes.empty()) {
    copy.axes.push_back({.extent = 1});
    into.indices.emplace_back();
    for_each_affine(copy.source, [](tensor::Affine& each) { each.factors.push_back(0); });
  }
  into.tensor = add_copy(std::move(copy), arithmetic_type(tensors_[access.tensor].type));
  return view(into, axes.size());
}

int Operands::add_copy(ir::Copy copy, Type type) {
  tensor::Tensor filled{
      .name = tensors_[copy.source.tensor].name + "_copy", .type = type, .role = tensor::Role::temporary};
  for (const tensor::Axis& axis : copy.axes) {
    filled.shape.push_back(axis.extent);
    copy.extents.push_back(extent(axis));
  }
  bool is_constant = std::ranges::all_of(copy.extents, &ir::Extent::is_fixed);
  for (const tensor::Access& read : tensor::Stage{.reads = {copy.source}}.all_reads()) {
    copy.shapes.push_back(shape(read.tensor));
    is_constant = is_constant && buffers_[read.tensor].constant;
  }
  copy.padding = tensors_[copy.source.tensor].padding;
  const int buffer = copy.buffer = add(std::move(filled), is_constant);
  add_copy_(std::move(copy));
  return buffer;
}

} // namespace ridgeline::schedule
