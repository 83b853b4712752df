#include "core/compiler/schedule/graph.h"

#include "core/compiler/rewrite/guards.h"
#include "core/compiler/rewrite/rewrite.h"
#include "core/compiler/schedule/causal_mask.h"
#include "core/compiler/schedule/nest_axes.h"
#include "core/compiler/schedule/operands.h"

#include <algorithm>
#include <utility>

namespace ridgeline::schedule {
namespace {

constexpr double min_host_points = 256;

class GraphMaker {
public:
  GraphMaker(const Algorithm& algorithm, const Target& target)
      : algorithm_(algorithm), target_(target),
        operands_(algorithm.program, [this](Copy copy) { steps_.emplace_back(std::move(copy)); }) {}

  Graph make(const Fusion& fusion) {
    Graph graph{.type = algorithm_.program.lane_type()};
    graph.steps = steps_of(algorithm_.program.stages, fusion);
    is_fallback_ = true;
    graph.fallback = steps_of(algorithm_.fallback, {});
    graph.buffers = operands_.buffers();
    return graph;
  }

private:
  [[nodiscard]] const std::vector<tensor::Tensor>& tensors() const { return operands_.tensors(); }
  [[nodiscard]] bool skips_zeros() const { return algorithm_.skips_zeros || is_fallback_; }

  Graph::Steps steps_of(const std::vector<tensor::Stage>& plain, const Fusion& fusion) {
    const std::vector<FusedStage> stages = fuse_stages({tensors(), plain});
    const std::vector<FusionGroup> groups =
        fusion.rows > 0 ? find_groups(algorithm_.program, stages) : std::vector<FusionGroup>();
    for (std::size_t position = 0; position < stages.size(); ++position) {
      const auto group = std::ranges::find_if(
          groups, [&](const FusionGroup& each) { return std::ranges::count(each.stages, position) > 0; });
      if (group == groups.end()) {
        add_alone(stages[position]);
      } else if (position == group->stages.back()) {
        add_group(stages, *group, fusion);
      }
    }
    return std::exchange(steps_, {});
  }

  void add_alone(const FusedStage& stage) {
    Nest nest = nest_of(stage);
    if (const std::optional<int> read = sparse_factor(stage.stage, tensors()); read && skips_zeros()) {
      const auto& pattern = tensors()[stage.stage.reads[*read].tensor].pattern;
      split_axis(nest, 1, {.name = "blocks", .extent = pattern->rows / pattern->block_rows});
      nest.sparsity = {*read, 3, pattern};
    } else {
      normalise_axes(nest);
    }
    steps_.emplace_back(Stages<Nest>{{std::move(nest)}});
  }

  void add_group(const std::vector<FusedStage>& stages, const FusionGroup& group, const Fusion& fusion) {
    const std::vector<std::int64_t> block = group.block(fusion.rows);
    for (const auto& [tensor, dimensions] : group.locals) {
      operands_.make_local(tensor, dimensions, block, fusion.rows_inner);
    }
    Stages<Nest> fused;
    for (const std::size_t position : group.stages) {
      fused.stages.push_back(nest_of(stages[position]));
    }
    const std::optional<CausalMask> mask = find_causal_mask(tensors(), stages, group);
    for (std::size_t shared = 0; shared < block.size(); ++shared) {
      const Axis& axis = stages[group.stages.back()].stage.axes[group.axes.back()[shared]];
      const ir::Extent whole = operands_.extent(axis);
      const ir::Index count = divide_up(whole.value, block[shared]);
      const ir::Index turn =
          ir::variable(axis.name + (block[shared] > 1 ? "_block" : ""), {0, count.high() - 1});
      fused.loop.digits.push_back({turn, count});
      for (std::size_t member = 0; member < fused.stages.size(); ++member) {
        narrow_axis(fused.stages[member], operands_.buffers(), group.axes[member][shared],
                    turn * block[shared], whole.piece(turn, block[shared]));
      }
      if (mask && mask->rows == shared && count.high() > 1) {
        skip_hidden_columns(fused, *mask, block[shared], has_infinite_factor(stages, group, *mask));
      }
    }
    std::ranges::for_each(fused.stages, normalise_axes);
    offer_fetches(fused);
    steps_.emplace_back(std::move(fused));
  }

  // Elementwise stages wait on little, so they can fetch what the others would wait for: the group's next
  // rows of each large input, and its rows of each output that is still to be written.
  void offer_fetches(Stages<Nest>& fused) const {
    std::vector<Nest>& nests = fused.stages;
    const ir::Atom* fastest = nullptr;
    for (const GroupLoop::Digit& digit : fused.loop.digits) {
      fastest = digit.variable.known() ? fastest : digit.variable.atom();
    }
    const auto add = [&](Nest& host, const Nest& nest, const Operand& operand, bool is_next) {
      const Buffer& buffer = operands_.buffers()[operand.view.buffer];
      const tensor::Range range = range_of(Affine{operand.offset.factors}, nest.axes);
      double elements = 1;
      for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
        elements *= operand.stride(axis) != 0 ? static_cast<double>(nest.axes[axis].extent) : 1;
      }
      const bool is_dense = range.low == 0 && elements == static_cast<double>(range.high + 1);
      if (is_dense && buffer.memory == ir::Memory::argument && !buffer.constant &&
          operand.view.offset.contains([&](const ir::Atom& atom) { return &atom == fastest; }) &&
          buffer.bytes() > static_cast<double>(target_.l1_bytes) && elements > 1 &&
          elements <= 2 * host.points() &&
          std::ranges::count(host.upcoming, operand.view.buffer, &ir::Stretch::buffer) == 0) {
        host.upcoming.push_back(
            {operand.view.buffer, operand.view.offset + (is_next ? range.high + 1 : 0), range.high + 1});
      }
    };
    const auto host = std::ranges::find_if(
        nests, [&](const Nest& nest) { return nest.terms() == 1 && nest.points() >= min_host_points; });
    for (auto nest = nests.begin(); host != nests.end() && nest != nests.end(); ++nest) {
      std::ranges::for_each(nest->reads, [&](const Operand& read) { add(*host, *nest, read, nest <= host); });
      if (nest > host && !nest->may_stream) {
        add(*host, *nest, nest->write, false);
      }
    }
  }

  // Adds the guards that find out.
  ir::Index has_infinite_factor(const std::vector<FusedStage>& stages, const FusionGroup& group,
                                const CausalMask& mask) {
    ir::Index count;
    for (const auto& [member, read] : mask.factors) {
      std::vector<tensor::Stage> test;
      std::vector<tensor::Tensor> more = tensors();
      Guards{test, more}.require_moderate(stages[group.stages[member]].stage.axes, read);
      more.back().flag = tensor::Flag::skips_nothing;
      const int flag = operands_.add(more.back(), false);
      add_alone({.stage = test.front(), .value_reads = 1});
      count = count + ir::element("has_huge_" + tensors()[read.tensor].name, flag, 0, {0, 1});
    }
    return less(0, count);
  }

  // The rows are the last digit of the loop so far.
  void skip_hidden_columns(Stages<Nest>& fused, const CausalMask& mask, std::int64_t rows,
                           const ir::Index& skips_nothing) {
    const GroupLoop::Digit& digit = fused.loop.digits.back();
    for (std::size_t member = 0; member < fused.stages.size(); ++member) {
      if (mask.columns[member] < 0) {
        continue;
      }
      ir::Extent& columns = fused.stages[member].extents[mask.columns[member]];
      std::vector<std::int64_t> cases = mask.seen(digit.count.high(), rows, columns.high());
      cases.insert(cases.end(), columns.cases.begin(), columns.cases.end());
      fused.loop.fill = mask.seen_share(digit.count.high(), rows, columns.high());
      columns = {
          select(skips_nothing, columns.value, min((digit.variable + 1) * rows + mask.shift, columns.value)),
          std::move(cases), columns.is_range};
    }
  }

  Nest nest_of(const FusedStage& fused) {
    const tensor::Stage& stage = fused.stage;
    Nest nest{.name = tensors()[stage.write.tensor].name,
              .axes = stage.axes,
              .write = operands_.operand(stage.write, stage.axes, false),
              .reduction = stage.reduction,
              .value_reads = fused.value_reads,
              .value = stage.value,
              .epilogue = fused.epilogue,
              .type = arithmetic_type(stage.value.type),
              .windowed = algorithm_.unrolls_windows && !is_fallback_ &&
                          is_short_window(stage, fused.value_reads, tensors())};
    for (const Axis& axis : stage.axes) {
      nest.extents.push_back(operands_.extent(axis));
    }
    nest.may_stream =
        2 * operands_.buffers()[stage.write.tensor].bytes() > static_cast<double>(target_.l3_bytes);
    // A term can be left out where a factor is padding, but only in a sum of products.
    const bool skippable = stage.reduction == tensor::Reduction::sum && !stage.factors().empty();
    for (tensor::Access read : stage.reads) {
      const bool of_value = nest.reads.size() < nest.value_reads;
      const bool in_place = nest.windowed && of_value && can_be_masked(read);
      read.tensor =
          tensors()[read.tensor].pattern && !skips_zeros() ? operands_.dense_copy(read.tensor) : read.tensor;
      nest.reads.push_back(operands_.operand(read, stage.axes, in_place));
      if (!in_place && (nest.windowed || !skippable || !of_value || tensors()[read.tensor].padding != 0)) {
        nest.reads.back().guards.clear();
      }
    }
    return nest;
  }

  // A constant is better padded once. AVX2 has no masked loads of narrow elements, and SSE2 and NEON none at
  // all.
  [[nodiscard]] bool can_be_masked(const tensor::Access& read) const {
    const int min_bytes = target_.isa == "avx512" ? 1 : target_.isa == "avx2" ? 4 : 16;
    const Buffer& buffer = operands_.buffers()[read.tensor];
    return !buffer.constant && size_of(buffer.type) >= min_bytes && read.is_affine();
  }

  const Algorithm& algorithm_;
  const Target& target_;
  Graph::Steps steps_;
  Operands operands_;
  bool is_fallback_ = false;
};

} // namespace

ir::Index GroupLoop::turns() const {
  ir::Index count = 1;
  for (const Digit& digit : digits) {
    count = count * digit.count;
  }
  return count;
}

Graph make_graph(const Algorithm& algorithm, const Fusion& fusion, const Target& target) {
  return GraphMaker(algorithm, target).make(fusion);
}

} // namespace ridgeline::schedule
