// Changes to the axes of a nest that leave what it computes the same.
#pragma once

#include "core/compiler/ir/nest.h"

namespace ridgeline::schedule {

// Drops the axes of one value, merges those that are contiguous in every operand, and adds placeholders.
void normalise_axes(ir::Nest& nest);

// Leaves an axis `extent` values from `first` on. A buffer in scratch memory holds only those.
void narrow_axis(ir::Nest& nest, const std::vector<ir::Buffer>& buffers, int axis, const ir::Index& first,
                 const ir::Extent& extent);

// Cuts an axis into `outer.extent` equal stretches, which a new last axis counts.
void split_axis(ir::Nest& nest, int axis, tensor::Axis outer);

// Works out Operand::offset from the views.
void set_largest_offsets(ir::Nest& nest);

// Rewrites a nest as one that reduces `pieces` equal stretches of `axis` into the new buffer `partials`,
// which has `pieces` times the output's elements, and one that combines those.
[[nodiscard]] std::pair<ir::Nest, ir::Nest> split_reduction(const ir::Nest& nest, int axis,
                                                            std::int64_t pieces, int partials,
                                                            std::int64_t output_elements);

} // namespace ridgeline::schedule
