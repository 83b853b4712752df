// Reads where a sparse matrix's file has entries. Their values are not needed, so a stored zero is an entry
// too.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace ridgeline {

inline constexpr std::int64_t max_sparse_entries = 1 << 26;

struct SparseFile {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t block_rows = 1; // Of each entry.
  std::int64_t block_columns = 1;
  // The row and column of each entry's first element, from 0 and in any order. Some may repeat.
  std::vector<std::pair<std::int32_t, std::int32_t>> corners;
};

// Finds the kind from the content. The matrix has an entry at least. Throws InputError, naming the file.
[[nodiscard]] SparseFile read_sparse_file(const std::filesystem::path& path);

// In matrix_market.cpp and scipy_npz.cpp.
[[nodiscard]] SparseFile read_matrix_market(const std::filesystem::path& path);
[[nodiscard]] SparseFile read_scipy_npz(const std::filesystem::path& path);

} // namespace ridgeline
