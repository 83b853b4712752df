// The names and values of a nest's knobs. What they do is in nest_space.cpp.
#include "core/compiler/schedule/cpu/nest_space.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

struct Label {
  const char* name;
  const char* help;
  std::vector<const char*> choices = {};
};

const std::array<Label, tiling_knob_count> labels{{
    {"cols", "The output axis across the register tile"},
    {"rows", "The output axis down the register tile"},
    {"vector", "The axis that a vector's lanes run along", {"cols", "reduction"}},
    {"lanes", "Elements in a vector"},
    {"nv", "Registers across the tile"},
    {"mr", "Rows in the tile"},
    {"split_k", "Pieces of the reduction, for threads"},
    {"split_b", "Parts of the batch, for threads"},
    {"split_m", "Parts of the rows, for threads"},
    {"split_n", "Parts of the columns, for threads"},
    {"kc", "Most steps of the reduction in a cache block"},
    {"nc", "Most columns in a cache block"},
    {"mc", "Most rows in a cache block"},
    {"blocks", "The order of the loops over cache blocks, outermost first", {"nkm", "mkn"}},
    {"tiles", "The order of the loops over a block's tiles, outermost first", {"mn", "nm"}},
    {"pack_n", "How the column operands are packed", {"none", "copy", "fused", "once"}},
    {"pack_m", "How the row operands are packed", {"none", "copy", "fused", "once"}},
    {"unroll", "Copies of the innermost loop's body"},
    {"prefetch", "Steps ahead that the streamed operand is fetched into L1"},
    {"ahead",
     "What is fetched into L2 early: the next outer tile's operand, or the next block to pack or to fuse as "
     "well",
     {"none", "tile", "block"}},
    {"prefetch_out", "Fetch a tile's output while it is computed"},
    {"partials", "Where sums wait between blocks of the reduction", {"output", "scratch"}},
    {"stream", "Store the output past the caches"},
}};

using List = std::vector<std::int64_t>;

// The values under `maximum`, and then `maximum`.
List up_to(List values, std::int64_t maximum) {
  std::erase_if(values, [&](std::int64_t value) { return value >= maximum; });
  values.push_back(maximum);
  return values;
}

// Divisors of the thread count give each thread one part; its multiples balance uneven cores.
List part_counts(std::int64_t threads, std::int64_t maximum) {
  List counts;
  for (std::int64_t count = 1; count <= std::min(threads, maximum); ++count) {
    if (threads % count == 0 || count == maximum) {
      counts.push_back(count);
    }
  }
  for (std::int64_t count = 2 * threads; threads > 1 && count <= std::min(8 * threads, maximum); count *= 2) {
    counts.push_back(count);
  }
  return counts;
}

} // namespace

void NestSpace::list_values(const std::vector<int>& outputs) {
  const auto list = [&](TilingKnob tiling_knob) -> List& {
    return values_[static_cast<std::size_t>(tiling_knob)];
  };
  for (const int axis : outputs) {
    list(TilingKnob::rows).push_back(axis);
    if (nest_.axes[axis].extent > 1 || list(TilingKnob::columns).empty()) {
      list(TilingKnob::columns).push_back(axis);
    }
  }
  if (list(TilingKnob::columns).size() == 1) {
    std::erase(list(TilingKnob::rows), list(TilingKnob::columns).front());
  }
  std::int64_t rows = 1;
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t batch = 1;
  bool m_constant = false;
  bool n_constant = false;
  for (const std::int64_t columns : list(TilingKnob::columns)) {
    for (const std::int64_t row_axis : list(TilingKnob::rows)) {
      const Roles& roles = roles_[columns * nest_.axes.size() + row_axis];
      rows = std::max(rows, roles.m.extent);
      m = std::max(m, roles.m.extent * roles.m.lines);
      n = std::max(n, roles.n.extent * roles.n.lines);
      batch = std::max(batch, roles.batch);
      m_constant = m_constant || !roles.m.constants.empty();
      n_constant = n_constant || !roles.n.constants.empty();
    }
  }
  const std::int64_t k = nest_.axes[longest_axis_].extent;
  const std::int64_t lanes = target_.vector_bytes() / element_bytes_;
  const bool loops = k > 1 && !nest_.windowed && !nest_.sparsity;
  const auto when = [](bool applies, List values) {
    return applies ? std::move(values) : List{values.front()};
  };

  list(TilingKnob::vector) = when(dense_axis_ >= 0 && loops, {0, 1});
  list(TilingKnob::lanes) = target_.vector_bytes() > 16 ? List{lanes / 2, lanes} : List{lanes};
  list(TilingKnob::nv) = up_to({1, 2, 3, 4, 5, 6, 7}, std::min<std::int64_t>(n, 8));
  for (std::int64_t count = 1; count <= std::min<std::int64_t>(rows, target_.vector_registers() - 2);
       ++count) {
    list(TilingKnob::mr).push_back(count);
  }
  list(TilingKnob::split_k) =
      part_counts(target_.threads, loops ? std::min<std::int64_t>(k, target_.threads) : 1);
  list(TilingKnob::split_b) = part_counts(target_.threads, batch);
  list(TilingKnob::split_m) = part_counts(target_.threads, m);
  list(TilingKnob::split_n) = part_counts(target_.threads, n);
  list(TilingKnob::kc) =
      loops ? up_to({8, 16, 32, 48, 64, 96, 128, 192, 256, 352, 416, 512, 704, 1024, 2048, 4096, 16384}, k)
            : List{k};
  list(TilingKnob::nc) = up_to({16, 32, 64, 96, 128, 192, 256, 320, 384, 448, 512, 768, 1024, 2048, 4096}, n);
  list(TilingKnob::mc) = up_to({16, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096}, m);
  list(TilingKnob::blocks) = list(TilingKnob::tiles) = when(m > 1, {0, 1});
  // A single row uses each column once, so only packing that costs a call nothing can pay.
  list(TilingKnob::pack_n) = when(m > 1, {0, 1, 2});
  if (n_constant && (m > 1 || loops)) {
    list(TilingKnob::pack_n).push_back(static_cast<std::int64_t>(Pack::once));
  }
  if (nest_.windowed) {
    std::erase(list(TilingKnob::pack_n), static_cast<std::int64_t>(Pack::fused));
  }
  list(TilingKnob::pack_m) = when(m > 1, m_constant ? List{0, 1, 3} : List{0, 1});
  list(TilingKnob::unroll) = when(loops || nest_.sparsity, {1, 2, 4, 8});
  list(TilingKnob::prefetch) = when(loops, {0, 4, 8, 16, 32});
  list(TilingKnob::ahead) = nest_.upcoming.empty() ? when(loops, {0, 1, 2}) : List{0, 2};
  list(TilingKnob::prefetch_out) = list(TilingKnob::partials) = when(loops, {0, 1});
  list(TilingKnob::stream) = {0, 1};
}

Knob NestSpace::knob(TilingKnob tiling_knob) const {
  const Label& label = labels[static_cast<std::size_t>(tiling_knob)];
  Knob result{.name = label.name, .help = label.help};
  for (const std::int64_t value : values(tiling_knob)) {
    if (tiling_knob == TilingKnob::columns || tiling_knob == TilingKnob::rows) {
      result.values.emplace_back(nest_.axes[value].name);
    } else if (label.choices.empty()) {
      result.values.emplace_back(value);
    } else {
      result.values.emplace_back(std::string(label.choices[value]));
    }
  }
  return result;
}

} // namespace ridgeline::schedule
