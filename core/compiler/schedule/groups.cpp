#include "core/compiler/schedule/groups.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

namespace ridgeline::schedule {
namespace {

// A group gives up a shared axis for one more stage only while a row of each temporary stays this short.
constexpr std::int64_t max_row_elements = 1 << 16;
// Stages on their own are not tried if their temporaries pass both L3 and this many times the arguments.
constexpr double max_temporary_ratio = 4;
// With fewer terms for each output, a product does not need many rows to share its loads.
constexpr double min_product_terms = 16;
constexpr std::size_t max_block_sizes = 6;
constexpr std::int64_t min_lane_rows = 16;

std::int64_t product_of(const std::vector<std::int64_t>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), std::int64_t{1}, std::multiplies());
}

// The one dimension of an access that uses an axis, if its index is just that axis.
std::optional<int> plain_dimension(const tensor::Access& access, int axis, std::size_t axes) {
  const auto uses = [&](const tensor::Index& index) { return index.uses(axis); };
  const auto found = std::ranges::find_if(access.indices, uses);
  return std::ranges::count_if(access.indices, uses) == 1 && *found == tensor::plain_index(axis, axes)
             ? std::optional(static_cast<int>(found - access.indices.begin()))
             : std::nullopt;
}

// Grows a group from its last stage backwards.
class GroupFinder {
public:
  GroupFinder(const tensor::Program& program, const std::vector<FusedStage>& stages, std::size_t last)
      : tensors_(program.tensors), stages_(stages), group_{.stages = {last}, .axes = {{}}} {
    const std::vector<tensor::Axis>& axes = stage(last).axes;
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
      if (!axes[axis].reduced && axes[axis].extent > 1) {
        group_.axes.front().push_back(axis);
        group_.extents.push_back(axes[axis].extent);
      }
    }
  }

  bool take(std::size_t position) {
    const tensor::Stage& producer = stage(position);
    if (producer.segment != stage(group_.stages.back()).segment) {
      return false;
    }
    // A sibling feeds none of the group, but reads what the group reads, and so shares its pass over that.
    const auto sibling_read = std::ranges::find_if(producer.reads, [&](const tensor::Access& read) {
      return is_read(read.tensor) && !tensors_[read.tensor].is_iota &&
             2 * static_cast<double>(tensors_[read.tensor].elements()) > producer.points();
    });
    const bool is_sibling = !is_read(producer.write.tensor) && sibling_read != producer.reads.end();
    const tensor::Access& link = is_sibling ? *sibling_read : producer.write;
    FusionGroup grown = group_;
    std::vector<int> own;
    std::vector<int> dimensions;
    for (std::size_t shared = group_.extents.size(); shared-- > 0;) {
      const std::optional<int> dimension = dimension_read(link.tensor, shared);
      const std::optional<int> axis = dimension ? axis_at(producer, link, *dimension, shared) : std::nullopt;
      if (axis) {
        own.insert(own.begin(), *axis);
        dimensions.insert(dimensions.begin(), *dimension);
      } else {
        drop(grown, shared);
      }
    }
    const bool keeps_rows_short = std::ranges::all_of(grown.locals, [&](const auto& local) {
      return tensors_[local.first].elements() / product_of(grown.extents) <= max_row_elements;
    });
    if (own.empty() || (own.size() < group_.extents.size() && !keeps_rows_short)) {
      return false;
    }
    grown.stages.insert(grown.stages.begin(), position);
    grown.axes.insert(grown.axes.begin(), std::move(own));
    if (!is_sibling && is_local(producer.write.tensor)) {
      grown.locals[producer.write.tensor] = std::move(dimensions);
    }
    group_ = std::move(grown);
    return true;
  }

  [[nodiscard]] const FusionGroup& group() const { return group_; }

private:
  [[nodiscard]] const tensor::Stage& stage(std::size_t position) const { return stages_[position].stage; }

  static void drop(FusionGroup& group, std::size_t shared) {
    const auto erase = [&](auto& list) { list.erase(list.begin() + static_cast<std::ptrdiff_t>(shared)); };
    erase(group.extents);
    std::ranges::for_each(group.axes, erase);
    for (auto& [tensor, dimensions] : group.locals) {
      erase(dimensions);
    }
  }

  // The dimension at which every read of the tensor in the group has a shared axis. A read that needs a copy
  // rules the tensor out, since copies are made before the group.
  [[nodiscard]] std::optional<int> dimension_read(int tensor, std::size_t shared) const {
    std::set<std::optional<int>> found;
    for (std::size_t member = 0; member < group_.stages.size(); ++member) {
      const tensor::Stage& reader = stage(group_.stages[member]);
      if (std::ranges::count(reader.lookups(), tensor, &tensor::Lookup::tensor) > 0) {
        return std::nullopt;
      }
      for (const tensor::Access& read : reader.reads) {
        if (read.tensor == tensor) {
          found.insert(read.is_affine() && !is_padded(read, tensors_[tensor], reader.axes)
                           ? plain_dimension(read, group_.axes[member][shared], reader.axes.size())
                           : std::nullopt);
        }
      }
    }
    return found.size() == 1 ? *found.begin() : std::nullopt;
  }

  [[nodiscard]] std::optional<int> axis_at(const tensor::Stage& producer, const tensor::Access& link,
                                           int dimension, std::size_t shared) const {
    const tensor::Axis& wanted = stage(group_.stages.back()).axes[group_.axes.back()[shared]];
    for (int axis = 0; axis < std::ssize(producer.axes); ++axis) {
      if (plain_dimension(link, axis, producer.axes.size()) == dimension && !producer.axes[axis].reduced &&
          producer.axes[axis].extent == wanted.extent && producer.axes[axis].size == wanted.size) {
        return axis;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_read(int tensor) const {
    return std::ranges::any_of(group_.stages, [&](std::size_t member) {
      return std::ranges::count(stage(member).all_reads(), tensor, &tensor::Access::tensor) > 0;
    });
  }

  [[nodiscard]] bool is_local(int tensor) const {
    for (std::size_t position = 0; position < stages_.size(); ++position) {
      if (std::ranges::count(group_.stages, position) == 0 &&
          std::ranges::count(stage(position).all_reads(), tensor, &tensor::Access::tensor) > 0) {
        return false;
      }
    }
    return tensors_[tensor].role == tensor::Role::temporary;
  }

  const std::vector<tensor::Tensor>& tensors_;
  const std::vector<FusedStage>& stages_;
  FusionGroup group_;
};

// What the choice of a block's size depends on.
struct GroupTraits {
  GroupTraits(const tensor::Program& program, const std::vector<FusedStage>& stages,
              const FusionGroup& group) {
    const auto rows = static_cast<double>(product_of(group.extents));
    std::set<int> moving;
    for (std::size_t member = 0; member < group.stages.size(); ++member) {
      const tensor::Stage& stage = stages[group.stages[member]].stage;
      const tensor::Tensor& output = program.tensors[stage.write.tensor];
      moving.insert(stage.write.tensor);
      for (std::size_t read = 0; read < stages[group.stages[member]].value_reads; ++read) {
        const tensor::Access& access = stage.reads[read];
        if (access.uses(group.axes[member].back())) {
          moving.insert(access.tensor);
        } else {
          has_product =
              has_product || (!program.tensors[access.tensor].shape.empty() &&
                              stage.points() >= min_product_terms * static_cast<double>(output.elements()));
        }
      }
    }
    for (const int tensor : moving) {
      const auto bytes = static_cast<double>(program.tensors[tensor].bytes());
      row_bytes += bytes / rows;
      local_bytes += group.locals.contains(tensor) ? bytes : 0;
    }
  }

  double row_bytes = 0;     // What the stages touch for each row.
  double local_bytes = 0;   // Of its temporaries, if the stages ran on their own.
  bool has_product = false; // In which the rows share an operand.
};

} // namespace

std::vector<std::int64_t> FusionGroup::block(std::int64_t rows) const {
  std::vector<std::int64_t> sides(extents.size());
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    sides[axis] = std::clamp<std::int64_t>(rows, 1, extents[axis]);
    rows /= extents[axis];
  }
  return sides;
}

std::vector<FusionGroup> find_groups(const tensor::Program& program, const std::vector<FusedStage>& stages) {
  const std::vector<bool> constant = constant_tensors(program);
  const auto can_join = [&](std::size_t position) {
    const tensor::Stage& stage = stages[position].stage;
    return stage.segment >= 0 && !constant[stage.write.tensor] &&
           !program.tensors[stage.write.tensor].is_guard &&
           std::ranges::none_of(stage.reads, [&](const tensor::Access& read) {
             return program.tensors[read.tensor].pattern != nullptr;
           });
  };
  std::vector<FusionGroup> groups;
  for (std::size_t last = stages.size(); last-- > 0;) {
    if (!can_join(last)) {
      continue;
    }
    GroupFinder finder(program, stages, last);
    // A constant stage runs when the kernel is created, so it is in no group's way.
    for (std::size_t next = last; next-- > 0;) {
      if (!constant[stages[next].stage.write.tensor] && !(can_join(next) && finder.take(next))) {
        break;
      }
    }
    if (finder.group().stages.size() > 1) {
      last = groups.emplace_back(finder.group()).stages.front();
    }
  }
  return groups;
}

std::vector<Fusion> fusion_choices(const Algorithm& algorithm, const Target& target) {
  const tensor::Program& program = algorithm.program;
  const std::vector<FusedStage> stages = fuse_stages(program);
  const std::vector<FusionGroup> groups =
      algorithm.may_fuse ? find_groups(program, stages) : std::vector<FusionGroup>();
  if (groups.empty()) {
    return {{}};
  }
  // The group that saves the most memory decides.
  const FusionGroup& group = *std::ranges::max_element(
      groups, {}, [&](const FusionGroup& each) { return GroupTraits(program, stages, each).local_bytes; });
  const GroupTraits traits(program, stages, group);
  std::vector<std::int64_t> sizes;
  for (const std::int64_t rows :
       traits.has_product ? std::vector<std::int64_t>{1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 256, 512, 1024}
                          : std::vector<std::int64_t>{1, 2, 4, 8, 16, 64, 256, 1024, 4096}) {
    const std::vector<std::int64_t> block = group.block(rows);
    const double bytes = static_cast<double>(product_of(block)) * traits.row_bytes;
    const bool fits = sizes.empty() || (traits.has_product && rows <= 64) ||
                      bytes <= static_cast<double>(target.l2_bytes) * (traits.has_product ? 2 : 0.25);
    if (fits && block != group.extents && (sizes.empty() || block != group.block(sizes.back()))) {
      sizes.push_back(rows);
    }
  }
  sizes.erase(sizes.begin(),
              sizes.end() - static_cast<std::ptrdiff_t>(std::min(sizes.size(), max_block_sizes)));

  double argument_bytes = 0;
  for (const int argument : program.arguments()) {
    argument_bytes += static_cast<double>(program.tensors[argument].bytes());
  }
  std::vector<Fusion> choices;
  if (traits.local_bytes <=
      std::max(max_temporary_ratio * argument_bytes, static_cast<double>(target.l3_bytes))) {
    choices.emplace_back();
  }
  for (const std::int64_t rows : sizes) {
    if (!algorithm.rows_are_lanes) {
      choices.push_back({rows, false});
    }
    if (traits.has_product && rows >= (algorithm.rows_are_lanes ? min_lane_rows : 2)) {
      choices.push_back({rows, true});
    }
  }
  return choices.empty() ? std::vector<Fusion>{{}} : choices;
}

} // namespace ridgeline::schedule
