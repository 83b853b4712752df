// A GPU has no tile that walks a pattern, so there the sum runs over a table of each block row's columns:
//
//   Y[m, R*b+r] += X[m, Column[b,t]] * W[R*b+r, Column[b,t]]
//
// Short rows are filled up with a column past the end, where both factors read as zero.
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

tensor::Tensor column_table(const tensor::Pattern& pattern) {
  std::int64_t longest = 1;
  for (std::size_t row = 1; row < pattern.starts.size(); ++row) {
    longest = std::max<std::int64_t>(longest, pattern.starts[row] - pattern.starts[row - 1]);
  }
  tensor::Tensor table{.name = "columns",
                       .shape = {pattern.rows / pattern.block_rows, longest * pattern.block_columns},
                       .type = Type::i32,
                       .role = tensor::Role::temporary,
                       .constant = true};
  for (std::int64_t row = 0; row < table.shape[0]; ++row) {
    for (std::int64_t term = 0; term < table.shape[1]; ++term) {
      const std::int64_t block = pattern.starts[row] + term / pattern.block_columns;
      table.table.push_back(static_cast<double>(block < pattern.starts[row + 1]
                                                    ? pattern.places[block] * pattern.block_columns +
                                                          term % pattern.block_columns
                                                    : pattern.columns));
    }
  }
  return table;
}

std::vector<tensor::Stage> list_stage(tensor::Stage stage, std::vector<tensor::Tensor>& tensors) {
  const std::optional<int> sparse = sparse_factor(stage, tensors);
  if (!sparse) {
    return {};
  }
  const tensor::Pattern& pattern = *tensors[stage.reads[*sparse].tensor].pattern;
  const int table = static_cast<int>(tensors.size());
  tensors.push_back(column_table(pattern));
  stage.axes[1].extent = pattern.block_rows;
  stage.axes[2].extent = tensors[table].shape[1];
  const std::size_t blocks = add_axis(stage, {"blocks", tensors[table].shape[0]});
  const auto split = [&](tensor::Affine& affine) {
    affine.factors[blocks] = affine.factors[1] * pattern.block_rows;
  };
  for_each_affine(stage.write, split);
  for (tensor::Access& read : stage.reads) {
    for_each_affine(read, split);
    read.indices.back() = {.affine = {std::vector<std::int64_t>(blocks + 1)},
                           .lookups = {{table,
                                        {tensor::plain_index(blocks, blocks + 1).affine,
                                         tensor::plain_index(2, blocks + 1).affine},
                                        pattern.columns}}};
  }
  return {stage};
}

} // namespace

std::optional<tensor::Program> listed(const tensor::Program& program) {
  return rewrite_stages(program, list_stage);
}

} // namespace ridgeline::schedule
