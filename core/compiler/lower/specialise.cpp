#include "core/compiler/lower/specialise.h"

#include "core/base/integer.h"
#include "core/compiler/ir/walk.h"

namespace ridgeline::lower {
namespace {

constexpr std::size_t max_exact_cases = 3;

// The longest first. Each is fixed, or lies within one vector of so many lanes.
std::vector<ir::Extent> cases_of(const ir::Extent& extent, std::int64_t lanes) {
  if (!extent.is_range && (lanes == 1 || extent.cases.size() <= max_exact_cases)) {
    return {extent.cases.rbegin(), extent.cases.rend()};
  }
  std::vector<ir::Extent> cases{extent.high()};
  for (std::int64_t high = extent.high() - 1; high >= extent.low();) {
    const std::int64_t low = std::max(round_up(high, lanes) - lanes + 1, extent.low());
    if (extent.is_range || *std::ranges::lower_bound(extent.cases, low) <= high) {
      cases.push_back({extent.value, {low, high}, true});
    }
    high = low - 1;
  }
  return cases;
}

template <typename Leaf>
void split_on(ir::Block& block, ir::Extent Leaf::* side,
              const std::function<std::int64_t(const Leaf&)>& lanes) {
  ir::for_each_statement(block, [&](ir::Statement& statement) {
    if (statement.as<Leaf>() == nullptr) {
      return;
    }
    Leaf leaf = *statement.as<Leaf>();
    const ir::Extent whole = leaf.*side;
    const std::vector<ir::Extent> cases = cases_of(whole, lanes(leaf));
    for (auto each = cases.rbegin(); each != cases.rend(); ++each) {
      leaf.*side = *each;
      statement = each == cases.rbegin() ? ir::Statement(leaf)
                                         : ir::If{each->is_fixed() ? equal(whole.value, each->value)
                                                                   : less(each->low() - 1, whole.value),
                                                  {leaf},
                                                  {std::move(statement)}};
    }
  });
}

} // namespace

void specialise(ir::Module& module) {
  for (ir::Function& function : module.functions) {
    split_on<ir::Tile>(function.body, &ir::Tile::rows, [](const ir::Tile&) { return 1; });
    split_on<ir::Tile>(function.body, &ir::Tile::columns,
                       [](const ir::Tile& tile) { return tile.dot ? 1 : tile.lanes; });
    split_on<ir::Pack>(function.body, &ir::Pack::width,
                       [](const ir::Pack& pack) { return pack.fills_vectors ? pack.lanes : 1; });
  }
}

} // namespace ridgeline::lower
