// The product of a dense matrix and a block-sparse one, whose pattern is random or that of a user's file.
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/task/keys.h"
#include "core/task/operators/fused_steps.h"
#include "core/task/operators/operators.h"
#include "core/task/operators/sparse/sparse_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace ridgeline::operators {
namespace {

using tensor::Pattern;

// A kernel's code carries a table with an entry for each block, and for each row of them.
constexpr std::int64_t max_blocks = 1 << 21;

void check_count(std::int64_t blocks) {
  if (blocks > max_blocks) {
    throw InputError(
        fmt::format("the pattern has {} blocks or rows of them, but the limit is {}; give a larger block",
                    blocks, max_blocks));
  }
}

void read_block(Keys& keys, Pattern& pattern) {
  std::string text = keys.at("block");
  std::ranges::replace(text, ',', 'x');
  const std::vector<std::string> sides = split(text, 'x');
  if (sides.size() > 2) {
    throw InputError(fmt::format("block must be rows x columns, such as 16x1, not '{}'", keys.at("block")));
  }
  pattern.block_rows = parse_size("each side of block", sides.front());
  pattern.block_columns = parse_size("each side of block", sides.back());
  keys["block"] = fmt::format("{}x{}", pattern.block_rows, pattern.block_columns);
  if (pattern.rows % pattern.block_rows != 0 || pattern.columns % pattern.block_columns != 0) {
    throw InputError(
        fmt::format("block={} must divide n={} and k={}", keys["block"], pattern.rows, pattern.columns));
  }
  check_count(pattern.rows / pattern.block_rows);
}

// `blocks` are numbered row by row, and ascend.
template <typename Numbers>
void set_blocks(Pattern& pattern, const Numbers& blocks) {
  check_count(std::ssize(blocks));
  const std::int64_t across = pattern.columns / pattern.block_columns;
  pattern.starts.resize(pattern.rows / pattern.block_rows + 1);
  for (const std::int64_t block : blocks) {
    ++pattern.starts[block / across + 1];
    pattern.places.push_back(static_cast<std::int32_t>(block % across));
  }
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
}

// The same on every machine and in every release, since stored kernels depend on it.
Pattern random_pattern(Keys& keys) {
  Pattern pattern{.rows = read_size(keys, "n"), .columns = read_size(keys, "k")};
  read_block(keys, pattern);
  const std::optional<double> density = parse_real(trim(keys.at("density")));
  if (!density || *density <= 0 || *density > 1) {
    throw InputError(fmt::format("density must be above 0 and at most 1, not '{}'", keys.at("density")));
  }
  if (keys.at("checksum") != no_value) {
    throw InputError("checksum is that of a file; give it only with matrix=FILE");
  }
  keys["density"] = fmt::format("{}", *density);
  const std::int64_t seed = parse_size("seed", keys.at("seed"), 0);
  keys["seed"] = std::to_string(seed);
  const std::int64_t all = pattern.rows / pattern.block_rows * (pattern.columns / pattern.block_columns);
  const std::int64_t count = std::max<std::int64_t>(std::llround(*density * static_cast<double>(all)), 1);
  check_count(count);
  // Floyd's sampling.
  std::mt19937_64 random(seed);
  std::set<std::int64_t> blocks;
  for (std::int64_t last = all - count; last < all; ++last) {
    if (!blocks.insert(static_cast<std::int64_t>(random() % (last + 1))).second) {
      blocks.insert(last);
    }
  }
  set_blocks(pattern, blocks);
  return pattern;
}

std::string checksum_of(const Pattern& pattern) {
  return fmt::format("{:08x}", fnv1a(pattern.places, fnv1a<std::uint32_t>(pattern.starts)));
}

Pattern file_pattern(Keys& keys) {
  if (keys.contains("density") || keys.at("seed") != "0") {
    throw InputError("density and seed make a random pattern; leave them out with matrix=FILE");
  }
  const std::string path = keys["matrix"] =
      std::filesystem::absolute(keys.at("matrix")).lexically_normal().string();
  const SparseFile file = read_sparse_file(path);
  for (const auto& [key, size] : {std::pair("n", file.rows), std::pair("k", file.columns)}) {
    if (keys.emplace(key, std::to_string(size)); read_size(keys, key) != size) {
      throw InputError(fmt::format("{} is {}×{}, so {} is {} and not {}; leave it out", path, file.rows,
                                   file.columns, key, size, keys[key]));
    }
  }
  Pattern pattern{.rows = file.rows, .columns = file.columns};
  keys.emplace("block", fmt::format("{}x{}", file.block_rows, file.block_columns));
  read_block(keys, pattern);
  std::set<std::int64_t> blocks;
  for (const auto& [row, column] : file.corners) {
    for (std::int64_t r = row / pattern.block_rows; r * pattern.block_rows < row + file.block_rows; ++r) {
      for (std::int64_t c = column / pattern.block_columns;
           c * pattern.block_columns < column + file.block_columns; ++c) {
        blocks.insert(r * (pattern.columns / pattern.block_columns) + c);
        check_count(std::ssize(blocks));
      }
    }
  }
  set_blocks(pattern, blocks);
  const std::string checksum = checksum_of(pattern);
  if (keys["checksum"] != no_value && keys["checksum"] != checksum) {
    throw InputError(fmt::format(
        "the pattern in {} has changed: its checksum is {}, not {}. Put the old file back, or leave "
        "checksum out to tune the new one",
        path, checksum, keys["checksum"]));
  }
  keys["checksum"] = checksum;
  return pattern;
}

Expansion expand(Keys& keys) {
  const auto pattern = std::make_shared<const Pattern>(keys.at("matrix") == no_value ? random_pattern(keys)
                                                                                     : file_pattern(keys));
  Expansion result = plain_sizes(keys, {"m", "n", "k"});
  result.sizes +=
      fmt::format(" {:.3g}% in {}×{}", 100 * pattern->density(), pattern->block_rows, pattern->block_columns);
  result.source.patterns["W"] = pattern;
  write_product(result.source, keys, {"Y", "m,n", {"X[m,k]", "W[n,k]"}});
  return result;
}

Key random_key(const char* name, const char* help, const char* example) {
  return {.name = name, .help = help, .example = example, .unless = "matrix"};
}

} // namespace

Operator bsr_dense() {
  return {"bsr_dense", "X[m,k], block-sparse W[n,k] → Y[m,n]",
          with_fused_steps(
              {size_key("m", "Rows of X and Y", "128"),
               random_key("n", "Rows of W; a file has its own", "3072"),
               random_key("k", "Columns of W; a file has its own", "768"),
               random_key("block", "Rows x columns of a block of W; a file has its own, or 1x1", "16x1"),
               random_key("density", "The share of the blocks that a random pattern has", "0.1"),
               {.name = "seed", .help = "Picks the random pattern", .fallback = "0"},
               {.name = "matrix",
                .help = "A SciPy .npz or Matrix Market file with the pattern",
                .fallback = no_value},
               {.name = "checksum",
                .help = "Of the file's pattern. It is filled in, so that a change is noticed",
                .fallback = no_value}}),
          expand};
}

} // namespace ridgeline::operators
