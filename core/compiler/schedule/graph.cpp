#include "core/compiler/schedule/graph.h"

#include "core/compiler/rewrite/fuse.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace ridgeline::schedule {
namespace {

using tensor::Access;

// Past these, a nest is better served by loops and a padded copy.

template <typename Visit>
void for_each_affine(Nest& nest, Visit visit) {
  visit(nest.write.offset);
  for (Operand& read : nest.reads) {
    visit(read.offset);
    for (Guard& guard : read.guards) {
      visit(guard.index);
    }
  }
}

void add_axis(Nest& nest, Axis axis) {
  nest.axes.push_back(std::move(axis));
  for_each_affine(nest, [](Affine& affine) { affine.factors.push_back(0); });
}

void remove_axis(Nest& nest, std::size_t axis) {
  const auto position = static_cast<std::ptrdiff_t>(axis);
  nest.axes.erase(nest.axes.begin() + position);
  for_each_affine(nest, [&](Affine& affine) { affine.factors.erase(affine.factors.begin() + position); });
}

bool merge_two_axes(Nest& nest) {
  for (std::size_t outer = 0; outer < nest.axes.size(); ++outer) {
    for (std::size_t inner = 0; inner < nest.axes.size(); ++inner) {
      bool contiguous = outer != inner && nest.axes[outer].reduced == nest.axes[inner].reduced;
      for_each_affine(nest, [&](const Affine& affine) {
        contiguous = contiguous && affine.factors[outer] == affine.factors[inner] * nest.axes[inner].extent;
      });
      if (contiguous) {
        nest.axes[inner].name = nest.axes[outer].name + "." + nest.axes[inner].name;
        nest.axes[inner].extent *= nest.axes[outer].extent;
        remove_axis(nest, outer);
        return true;
      }
    }
  }
  return false;
}

void normalise_axes(Nest& nest) {
  for (std::size_t axis = nest.axes.size(); axis-- > 0;) {
    if (nest.axes[axis].extent == 1) {
      remove_axis(nest, axis);
    }
  }
  while (merge_two_axes(nest)) {
  }
  while (std::ranges::count(nest.axes, false, &Axis::reduced) < 2) {
    add_axis(nest, {.name = "-"});
  }
  if (std::ranges::none_of(nest.axes, &Axis::reduced)) {
    add_axis(nest, {.name = "-", .reduced = true});
    nest.reduction = tensor::Reduction::none;
  }
}

class GraphMaker {
public:
  GraphMaker(const Algorithm& algorithm, const Target& target)
      : algorithm_(algorithm), tensors_(algorithm.program.tensors),
        constant_(constant_tensors(algorithm.program)), target_(target) {
    graph_.type = algorithm.program.lane_type();
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      graph_.buffers.push_back({.elements = tensors_[i].elements(),
                                .constant = constant_[i],
                                .type = tensors_[i].type,
                                .table = tensors_[i].table,
                                .is_iota = tensors_[i].is_iota,
                                .is_guard = tensors_[i].is_guard,
                                .flag = tensors_[i].flag});
    }
    int position = 0;
    for (const int tensor : algorithm.program.arguments()) {
      graph_.buffers[tensor].argument = position++;
    }
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      if (tensors_[i].view_of >= 0) {
        graph_.buffers[i].argument = graph_.buffers[tensors_[i].view_of].argument;
      }
    }
  }

  Graph make() {
    add_all(algorithm_.program.stages);
    Graph::Steps steps = std::exchange(graph_.steps, {});
    is_fallback_ = true;
    add_all(algorithm_.fallback);
    graph_.fallback = std::exchange(graph_.steps, std::move(steps));
    return std::move(graph_);
  }

private:
  void add_all(const std::vector<tensor::Stage>& stages) {
    for (const FusedStage& stage : fuse_stages({tensors_, stages})) {
      add(stage);
    }
  }

  [[nodiscard]] bool skips_zeros() const { return algorithm_.skips_zeros || is_fallback_; }

  void add(const FusedStage& fused) {
    const tensor::Stage& stage = fused.stage;
    Nest nest{.name = tensors_[stage.write.tensor].name,
              .axes = stage.axes,
              .write = operand(stage.write, stage.axes, false),
              .reduction = stage.reduction,
              .value_reads = fused.value_reads,
              .value = stage.value,
              .epilogue = fused.epilogue,
              .type = arithmetic_type(stage.value.type),
              .windowed = algorithm_.unrolls_windows && !is_fallback_ &&
                          is_short_window(stage, fused.value_reads, tensors_)};
    nest.may_stream = 2 * tensors_[stage.write.tensor].bytes() > target_.l3_bytes;
    // A term can be left out where a factor is padding, but only in a sum of products.
    const bool skippable = stage.reduction == tensor::Reduction::sum && !stage.factors().empty();
    for (const Access& read : stage.reads) {
      const bool of_value = nest.reads.size() < nest.value_reads;
      const bool in_place = nest.windowed && of_value && can_be_masked(read);
      nest.reads.push_back(operand(read, stage.axes, in_place));
      if (!in_place && (nest.windowed || !skippable || !of_value || tensors_[read.tensor].padding != 0)) {
        nest.reads.back().guards.clear();
      }
    }
    if (!skips_zeros() || !make_sparse(nest, stage)) {
      normalise_axes(nest);
    }
    graph_.steps.emplace_back(std::move(nest));
  }

  // If the nest is a matrix product that sums along the rows of a sparse factor.
  bool make_sparse(Nest& nest, const tensor::Stage& stage) const {
    const std::optional<int> read = sparse_factor(stage, tensors_);
    if (!read) {
      return false;
    }
    const auto& pattern = tensors_[stage.reads[*read].tensor].pattern;
    nest.axes[1].extent = pattern->block_rows;
    add_axis(nest, {.name = "blocks", .extent = pattern->rows / pattern->block_rows});
    for_each_affine(nest,
                    [&](Affine& affine) { affine.factors.back() = affine.factors[1] * pattern->block_rows; });
    nest.sparsity = {*read, 3, pattern};
    return true;
  }

  // A constant is better padded once. AVX2 has no masked loads of narrow elements, and SSE2 and NEON none at
  // all.
  [[nodiscard]] bool can_be_masked(const Access& read) const {
    const int min_bytes = target_.isa == "avx512" ? 1 : target_.isa == "avx2" ? 4 : 16;
    return !constant_[read.tensor] && size_of(tensors_[read.tensor].type) >= min_bytes && read.is_affine();
  }

  // A copy of a sparse matrix with zeros outside its pattern, made when it is first read. Gives its position.
  int masked(int sparse) {
    if (!masked_.contains(sparse)) {
      tensor::Tensor dense = tensors_[sparse];
      const int position = masked_[sparse] = static_cast<int>(graph_.buffers.size());
      graph_.buffers.push_back(
          {.elements = dense.elements(), .constant = constant_[sparse], .type = dense.type});
      graph_.steps.emplace_back(
          Copy{.buffer = position,
               .axes = {{.extent = dense.shape[0]}, {.extent = dense.shape[1]}},
               .source = {sparse, {tensor::plain_index(0, 2), tensor::plain_index(1, 2)}},
               .source_shape = dense.shape,
               .pattern = std::exchange(dense.pattern, nullptr)});
      tensors_.resize(position + 1);
      tensors_.back() = std::move(dense);
      constant_.resize(position + 1, constant_[sparse]);
    }
    return masked_[sparse];
  }

  Operand operand(Access access, const std::vector<Axis>& axes, bool in_place) {
    access.tensor = tensors_[access.tensor].pattern && !skips_zeros() ? masked(access.tensor) : access.tensor;
    const tensor::Tensor& tensor = tensors_[access.tensor];
    std::vector<Guard> guards;
    const bool affine = access.is_affine();
    double box_elements = 1;
    for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
      const tensor::Range range = range_of(access.indices[dim], axes);

      box_elements *= static_cast<double>(range.high - range.low + 1);
      if (range.low < 0 || range.high >= tensor.shape[dim]) {
        guards.push_back({access.indices[dim].affine, tensor.shape[dim]});
      }
    }
    if (affine && (guards.empty() || in_place)) {
      return {access.tensor, offset_of(access, tensor, axes.size()), std::move(guards), tensor.padding};
    }
    double points = 1;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      points *= access.uses(axis) ? static_cast<double>(axes[axis].extent) : 1;
    }
    Operand result = affine && box_elements <= points ? copy_box(access, axes) : copy_points(access, axes);
    result.guards = affine ? std::move(guards) : std::vector<Guard>();
    return result;
  }

  // Copies the box that holds every element read, padding included.
  Operand copy_box(const Access& access, const std::vector<Axis>& axes) {
    Copy copy{.source = {.tensor = access.tensor}};
    Access into = access;
    for (std::size_t dim = 0; dim < access.indices.size(); ++dim) {
      const tensor::Range range = range_of(access.indices[dim], axes);
      copy.axes.push_back({.extent = range.high - range.low + 1});
      copy.source.indices.push_back(tensor::plain_index(dim, access.indices.size()));
      copy.source.indices.back().affine.offset = range.low;
      into.indices[dim].affine.offset -= range.low;
    }
    return add_copy(std::move(copy), into, axes.size());
  }

  // Copies one element for each point of the axes that the access uses.
  Operand copy_points(const Access& access, const std::vector<Axis>& axes) {
    Copy copy{.axes = axes, .source = access};
    Access into;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      into.indices.push_back(tensor::plain_index(axis, axes.size()));
      if (!access.uses(axis)) {
        copy.axes[axis].extent = 1;
        into.indices.back().affine.factors[axis] = 0;
      }
    }
    // The rows that a lookup picks are copied whole.
    if (const tensor::Index& last = access.indices.back();
        last.is_affine() && axes_of(last).size() == 1 &&
        !tensor::Stage{.reads = {access}}.lookups().empty()) {
      const std::size_t along = axes_of(last).front();
      std::swap(copy.axes[along], copy.axes.back());
      std::swap(into.indices[along], into.indices.back());
      for_each_affine(copy.source,
                      [&](Affine& each) { std::swap(each.factors[along], each.factors.back()); });
    }
    return add_copy(std::move(copy), into, axes.size());
  }

  Operand add_copy(Copy copy, const Access& into, std::size_t axes) {
    tensor::Tensor shape;
    for (const Axis& axis : copy.axes) {
      shape.shape.push_back(axis.extent);
    }
    if (copy.axes.empty()) {
      copy.axes.push_back({.extent = 1});
      for_each_affine(copy.source, [](Affine& each) { each.factors.push_back(0); });
    }
    const int buffer = copy.buffer = static_cast<int>(graph_.buffers.size());
    copy.source_shape = tensors_[copy.source.tensor].shape;
    copy.padding = tensors_[copy.source.tensor].padding;
    graph_.buffers.push_back(
        {.elements = shape.elements(),
         .constant = std::ranges::all_of(tensor::Stage{.reads = {copy.source}}.all_reads(),
                                         [&](const Access& read) -> bool { return constant_[read.tensor]; }),
         .type = arithmetic_type(tensors_[copy.source.tensor].type)});
    flatten_lookups(copy.source, tensors_, copy.axes.size());
    graph_.steps.emplace_back(std::move(copy));
    return {.buffer = buffer, .offset = offset_of(into, shape, axes)};
  }

  const Algorithm& algorithm_;
  std::vector<tensor::Tensor> tensors_; // By buffer, as is the next.
  std::vector<bool> constant_;
  const Target& target_;
  Graph graph_;
  std::map<int, int> masked_;
  bool is_fallback_ = false;
};

} // namespace

double Nest::points() const {
  return tensor::Stage{.axes = axes}.points();
}

std::int64_t Nest::terms() const {
  std::int64_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.reduced ? axis.extent : 1;
  }
  return count;
}

int Nest::sliding_tap(int axis) const {
  for (int tap = 0; tap < std::ssize(axes); ++tap) {
    for (std::size_t read = 0; axes[tap].reduced && read < value_reads; ++read) {
      const std::int64_t along = std::abs(reads[read].stride(axis));
      const std::int64_t across = std::abs(reads[read].stride(tap));
      // Dilation leaves a few steps between the taps.
      if (along > 0 && across > 0 && across <= 4 * along &&
          along / std::gcd(along, across) < axes[tap].extent) {
        return tap;
      }
    }
  }
  return -1;
}

Graph make_graph(const Algorithm& algorithm, const Target& target) {
  return GraphMaker(algorithm, target).make();
}

std::pair<Nest, Nest> split_reduction(const Nest& nest, int axis, std::int64_t pieces, int partials,
                                      std::int64_t output_elements) {
  Nest first = nest;
  first.reads.resize(nest.value_reads);
  first.epilogue.clear();
  first.axes[axis].extent /= pieces;
  add_axis(first, {.name = "piece", .extent = pieces});
  for_each_affine(
      first, [&](Affine& affine) { affine.factors.back() = affine.factors[axis] * first.axes[axis].extent; });
  first.write.buffer = partials;
  first.write.offset.factors.back() = output_elements;

  // The combining nest keeps the other reads where `epilogue` expects them; each read of `value` becomes the
  // partials.
  Nest second = nest;
  for (Axis& each : second.axes) {
    each.extent = each.reduced ? 1 : each.extent;
  }
  second.axes[axis].extent = pieces;
  Operand partial{.buffer = partials, .offset = nest.write.offset};
  partial.offset.factors[axis] = output_elements;
  std::fill_n(second.reads.begin(), nest.value_reads, partial);
  second.value = tensor::read_of(0, nest.type);
  normalise_axes(second);
  return {std::move(first), std::move(second)};
}

} // namespace ridgeline::schedule
