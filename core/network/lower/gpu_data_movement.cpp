#include "core/network/lower/gpu_data_movement.h"

#include "core/base/integer.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

namespace ridgeline::network {
namespace {

constexpr std::int64_t block_threads = 64;

// A kernel with a thread `i` for each element of its output. Its tensors are t0, t1 and so on.
struct Body {
  std::vector<std::string> types; // Of each tensor.
  std::int64_t elements = 0;
  std::string text;
};

// Elements move as words where every run is whole words.
std::int64_t word_bytes(std::span<const std::int64_t> runs) {
  return std::ranges::all_of(runs, [](std::int64_t bytes) { return bytes % 4 == 0; }) ? 4 : 1;
}

const char* word_type(std::int64_t bytes) {
  return bytes == 4 ? "int" : "char";
}

Body concat(const std::vector<std::int64_t>& numbers) {
  const std::span widths = std::span(numbers).subspan(2);
  const std::int64_t word = word_bytes(widths);
  const std::int64_t pitch = std::reduce(widths.begin(), widths.end()) / word;
  Body body{{widths.size() + 1, word_type(word)},
            numbers[0] * pitch,
            fmt::format("  const long row = i / {0}, at = i % {0};\n", pitch)};
  std::int64_t start = 0;
  for (std::size_t input = 0; input < widths.size(); start += widths[input++] / word) {
    body.text += fmt::format("  if (at >= {0} && at < {0} + {1}) t{2}[i] = t{3}[row * {1} + at - {0}];\n",
                             start, widths[input] / word, widths.size(), input);
  }
  return body;
}

} // namespace

Unit move_unit(const Option& move, Language language) {
  const bool is_cuda = language == Language::cuda;
  const Body body = concat(move.numbers);
  Launch launch{.kernel = "move_elements",
                .grid = {ceil_div(body.elements, block_threads), 1, 1},
                .block = {block_threads, 1, 1}};
  std::vector<std::string> parameters;
  for (const std::string& type : body.types) {
    launch.operands.push_back({.buffer = static_cast<int>(parameters.size())});
    parameters.push_back(fmt::format("{}{}* t{}", is_cuda ? "" : "__global ", type, parameters.size()));
  }
  return {.language = language,
          .source = fmt::format("{} void {}({}) {{\n  const long i = {};\n  if (i >= {}) return;\n{}}}\n",
                                is_cuda ? "extern \"C\" __global__" : "__kernel", launch.kernel,
                                join(parameters, ", "),
                                is_cuda ? "(long)blockIdx.x * blockDim.x + threadIdx.x" : "get_global_id(0)",
                                body.elements, body.text),
          .launches = {launch}};
}

} // namespace ridgeline::network
