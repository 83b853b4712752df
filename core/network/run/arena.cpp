#include "core/network/run/arena.h"

#include "core/base/integer.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace ridgeline::network {

Arena plan_arena(const std::vector<Span>& spans, std::int64_t alignment) {
  std::vector<std::size_t> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t each) { return spans[each].bytes; });
  Arena arena{.offsets = std::vector<std::int64_t>(spans.size())};
  std::multimap<std::int64_t, const Span*> placed; // By offset.
  for (const std::size_t each : order) {
    const Span& span = spans[each];
    std::int64_t offset = 0;
    for (const auto& [start, other] : placed) {
      if (other->first <= span.last && span.first <= other->last && start < offset + span.bytes) {
        offset = std::max(offset, round_up(start + other->bytes, alignment));
      }
    }
    placed.emplace(offset, &span);
    arena.offsets[each] = offset;
    arena.bytes = std::max(arena.bytes, round_up(offset + span.bytes, alignment));
  }
  return arena;
}

} // namespace ridgeline::network
