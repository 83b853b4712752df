#include "core/compiler/codegen/llvm/fetch.h"

#include "core/base/integer.h"
#include <limits>

namespace ridgeline::codegen {
namespace {

constexpr std::int64_t max_lines = 4096;
constexpr std::int64_t max_per_turn = 12;
constexpr std::int64_t max_per_tile = 32; // In one with no loop.
// Longer loops go without, rather than carry a table that would itself crowd the cache.
constexpr std::int64_t max_turns = 4096;
// A tile's own output is fetched late, so that it is still in L1 when needed, and this many turns before the
// end.
constexpr std::int64_t lead_turns = 12;

} // namespace

Fetch::Fetch(Scope& scope, const ir::Fetch& fetch)
    : pointer(scope.pointer(fetch.buffer, fetch.offset)), level(fetch.level) {
  const std::int64_t line = 64 / size_of(scope.module().buffers[fetch.buffer].type);
  // Rows that do not start on a line reach into one more.
  const std::int64_t reach = fetch.length + (fetch.pitch % line != 0 ? line - 1 : 0);
  for (std::int64_t row = 0;
       row < fetch.rows && std::abs(row * fetch.pitch) + reach < std::numeric_limits<std::int32_t>::max();
       ++row) {
    for (std::int64_t column = 0; column < reach && std::ssize(offsets) < max_lines; column += line) {
      offsets.push_back(static_cast<std::int32_t>(row * fetch.pitch + column));
    }
  }
}

Fetcher::Fetcher(Ir& ir, const std::vector<Fetch>& fetches, std::int64_t turns) : ir_(ir), turns_(turns) {
  std::vector<std::int32_t> entries;
  for (const Fetch& fetch : fetches) {
    const std::int64_t lines = std::ssize(fetch.offsets);
    const std::int64_t per_turn =
        turns == 0 || turns > max_turns
            ? 0
            : std::min(ceil_div(lines, turns), turns == 1 ? max_per_tile : max_per_turn);
    for (std::int64_t slot = 0; slot < per_turn; ++slot) {
      slots_.push_back(&fetch);
      const std::int64_t start = std::max<std::int64_t>(turns - lead_turns - ceil_div(lines, per_turn), 0);
      for (std::int64_t turn = 0; turn < turns; ++turn) {
        const std::int64_t late = (turn - start) * per_turn + slot;
        const std::int64_t even =
            (turn * per_turn + slot) * std::min(lines, turns * per_turn) / (turns * per_turn);
        entries.push_back(fetch.offsets[std::clamp<std::int64_t>(fetch.level == ir::Cache::l2 ? even : late,
                                                                 0, lines - 1)]);
      }
    }
  }
  table_ = entries.empty() || turns == 1 ? nullptr : ir.table(entries);
  entries_ = std::move(entries);
}

void Fetcher::emit(const Int& turn) {
  for (std::int64_t slot = 0; slot < std::ssize(slots_); ++slot) {
    ir_.prefetch(ir_.advance(slots_[slot]->pointer, table_ == nullptr
                                                        ? Int(entries_[slot])
                                                        : ir_.look_up(table_, turn, slot * turns_)),
                 slots_[slot]->level);
  }
}

} // namespace ridgeline::codegen
