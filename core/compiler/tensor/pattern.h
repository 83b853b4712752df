// Which blocks of a sparse matrix may hold something, in the order of SciPy's BSR format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ridgeline::tensor {

struct Pattern {
  std::int64_t rows = 1; // Of the matrix, in elements; multiples of the block's.
  std::int64_t columns = 1;
  std::int64_t block_rows = 1;
  std::int64_t block_columns = 1;
  // The blocks of block row r are those from starts[r] up to starts[r + 1]. `places` has the block column of
  // each, ascending within a row.
  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> places;

  [[nodiscard]] bool has(std::int64_t row, std::int64_t column) const {
    return std::binary_search(places.begin() + starts[row / block_rows],
                              places.begin() + starts[row / block_rows + 1], column / block_columns);
  }
  [[nodiscard]] double density() const {
    return static_cast<double>(places.size()) * static_cast<double>(block_rows * block_columns) /
           static_cast<double>(rows * columns);
  }
};

} // namespace ridgeline::tensor
