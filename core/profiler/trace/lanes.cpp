#include "core/profiler/trace/lanes.h"

#include <numeric>
#include <queue>

namespace ridgeline::trace {
namespace {

bool comes_before(const Event& a, const Event& b) {
  return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.duration_ns > b.duration_ns;
}

template <typename T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

// With heaps, since thousands of ranges may be open at once.
std::vector<std::uint32_t> assign_lanes(std::span<const Event> events, std::vector<std::size_t>& sizes,
                                        std::int64_t& crossings) {
  std::vector<std::uint32_t> lanes(events.size());
  LeastFirst<std::pair<std::int64_t, std::uint32_t>> busy; // Each with its end.
  LeastFirst<std::uint32_t> idle;
  for (std::size_t i = 0; i < events.size(); ++i) {
    for (; !busy.empty() && busy.top().first <= events[i].start_ns; busy.pop()) {
      idle.push(busy.top().second);
    }
    crossings += !busy.empty() && busy.top().first < events[i].end_ns() ? 1 : 0;
    if (idle.empty()) {
      idle.push(sizes.size());
      sizes.push_back(0);
    }
    lanes[i] = idle.top();
    idle.pop();
    ++sizes[lanes[i]];
    busy.emplace(events[i].end_ns(), lanes[i]);
  }
  return lanes;
}

} // namespace

LaidOut lay_out(Growing<Event> events) {
  LaidOut laid{std::move(events)};
  const std::span<Event> all = laid.events.all();
  if (!std::ranges::is_sorted(all, comes_before)) {
    std::ranges::stable_sort(all, comes_before);
  }
  std::vector<std::size_t> sizes;
  std::vector<std::uint32_t> lanes = assign_lanes(all, sizes, laid.crossings);
  if (sizes.size() > 1) {
    Growing<Event> grouped;
    const std::span<Event> to(grouped.extend(all.size()), all.size());
    std::vector<std::size_t> next(sizes.size());
    std::exclusive_scan(sizes.begin(), sizes.end(), next.begin(), std::size_t{0});
    for (std::size_t i = 0; i < all.size(); ++i) {
      to[next[lanes[i]]++] = all[i];
    }
    laid.events = std::move(grouped);
  }
  const auto blocks_for = [](std::size_t size) { return (size + block_events - 1) / block_events; };
  Block* block = laid.blocks.extend(
      std::transform_reduce(sizes.begin(), sizes.end(), std::size_t{0}, std::plus(), blocks_for));
  const Event* first = laid.events.all().data();
  for (const std::size_t size : sizes) {
    laid.lanes.push_back({{first, size}, {block, blocks_for(size)}});
    std::int64_t busy_ns = 0;
    for (std::size_t i = 0; i < size; busy_ns += first[i++].duration_ns) {
      if (i % block_events == 0) {
        *block++ = {first[i].start_ns, busy_ns};
      }
    }
    first += size;
  }
  return laid;
}

std::size_t first_from(const Lane& lane, std::int64_t time_ns) {
  const std::size_t after =
      std::ranges::lower_bound(lane.blocks, time_ns, {}, &Block::start_ns) - lane.blocks.begin();
  if (after == 0) {
    return 0;
  }
  const std::size_t first = (after - 1) * block_events;
  const auto block = lane.events.subspan(first, std::min(block_events, lane.events.size() - first));
  return first + (std::ranges::lower_bound(block, time_ns, {}, &Event::start_ns) - block.begin());
}

} // namespace ridgeline::trace
