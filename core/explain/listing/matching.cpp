#include "core/explain/listing/matching.h"

#include <algorithm>
#include <span>

namespace ridgeline::analysis {
namespace {

constexpr int edits_in_a_stretch = 2000;

// A path takes x elements of `a` and y of `b`. Of its edits, `removed` drop an element of `a`, and the rest
// add one of `b`.
class Paths {
public:
  Paths(std::span<const std::size_t> a, std::span<const std::size_t> b) : a_(a), b_(b) {
    for (int edits = 0; edits <= edits_in_a_stretch &&
                        (edits == 0 || taken(edits - 1, best_) < std::ssize(a) + std::ssize(b));
         ++edits) {
      extend(edits);
    }
  }

  // Adds the matches of the furthest path, counted from `start`, and gives its end.
  std::pair<std::size_t, std::size_t> trace(std::vector<std::pair<std::size_t, std::size_t>>& matches,
                                            std::pair<std::size_t, std::size_t> start) const {
    const int last = static_cast<int>(reach_.size()) - 1;
    const auto first = std::ssize(matches);
    for (int edits = last, removed = best_; edits >= 0; --edits) {
      const auto [from, was_removal] = entry(edits, removed);
      for (int x = reach_[edits][removed] - 1; x >= from; --x) {
        matches.emplace_back(start.first + x, start.second + y_of(x, edits, removed));
      }
      removed -= was_removal ? 1 : 0;
    }
    std::reverse(matches.begin() + first, matches.end());
    const int x = reach_[last][best_];
    return {start.first + x, start.second + y_of(x, last, best_)};
  }

private:
  static int y_of(int x, int edits, int removed) { return x + edits - 2 * removed; }

  [[nodiscard]] int taken(int edits, int removed) const {
    const int x = reach_[edits][removed];
    return x < 0 ? -1 : x + y_of(x, edits, removed);
  }

  // The x just after the last edit, or -1 if no path fits the lists; and whether that edit was a removal.
  [[nodiscard]] std::pair<int, bool> entry(int edits, int removed) const {
    if (edits == 0) {
      return {0, false};
    }
    const int left = removed > 0 ? reach_[edits - 1][removed - 1] : -1;
    const int above = removed < edits ? reach_[edits - 1][removed] : -1;
    return std::max(std::pair(left >= 0 && left < std::ssize(a_) ? left + 1 : -1, true),
                    std::pair(y_of(above, edits, removed) <= std::ssize(b_) ? above : -1, false));
  }

  void extend(int edits) {
    reach_.emplace_back();
    best_ = 0;
    for (int removed = 0; removed <= edits; ++removed) {
      int x = entry(edits, removed).first;
      for (int y = y_of(x, edits, removed);
           x >= 0 && x < std::ssize(a_) && y < std::ssize(b_) && a_[x] == b_[y]; ++y) {
        ++x;
      }
      reach_.back().push_back(x);
      best_ = taken(edits, removed) > taken(edits, best_) ? removed : best_;
    }
  }

  std::span<const std::size_t> a_;
  std::span<const std::size_t> b_;
  std::vector<std::vector<int>> reach_; // The furthest x, by edits and then by removals.
  int best_ = 0;                        // The removals of the furthest path so far.
};

} // namespace

std::vector<std::pair<std::size_t, std::size_t>> common_positions(const std::vector<std::size_t>& a,
                                                                  const std::vector<std::size_t>& b) {
  std::vector<std::pair<std::size_t, std::size_t>> matches;
  for (std::pair<std::size_t, std::size_t> at; at.first < a.size() && at.second < b.size();) {
    at = Paths(std::span(a).subspan(at.first), std::span(b).subspan(at.second)).trace(matches, at);
  }
  return matches;
}

} // namespace ridgeline::analysis
