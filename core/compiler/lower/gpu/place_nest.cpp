#include "core/compiler/lower/gpu/place_nest.h"

namespace ridgeline::lower::gpu {

using namespace schedule::gpu;
using ir::Index;

Nest placed_in_group(const GpuKernel& kernel, const std::vector<Index>& origins, const Index& block,
                     const std::vector<Index>& sizes) {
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
      // A turn's rows may pass the edge.
      const Index extent = nest.axes[axis].size >= 0 ? sizes[nest.axes[axis].size] : group->extents[shared];
      if (!(extent.known() && extent.is_multiple_of(group->sides[shared])) && !access.prologue &&
          access.offset.uses(axis)) {
        access.guards.push_back({tensor::plain_index(axis, nest.axes.size()), extent});
      }
    }
  };
  place(nest.write);
  for (Access& read : nest.reads) {
    for_each_access(read, place);
  }
  for (const int axis : kernel.membership.axes) {
    nest.axes[axis].size = -1;
  }
  return nest;
}

Nest within_sizes(Nest nest, const std::vector<Index>& sizes) {
  for (const Group group : all_groups) {
    for (const int axis : nest.groups[group]) {
      if (!nest.axes[axis].is_ranged()) {
        continue;
      }
      const Guard guard{tensor::plain_index(axis, nest.axes.size()), sizes[nest.axes[axis].size]};
      if (group != reduced) {
        nest.write.guards.push_back(guard);
      }
      for (Access& read : nest.reads) {
        for_each_access(read, [&](Access& each) {
          // Each staged factor must be zero in a term that does not exist.
          const bool is_factor = &each == &read && group == reduced && read.uses[reduced];
          if (is_factor || (!each.prologue && !each.panels && each.offset.uses(axis))) {
            each.guards.push_back(guard);
          }
        });
      }
    }
  }
  return nest;
}

} // namespace ridgeline::lower::gpu
