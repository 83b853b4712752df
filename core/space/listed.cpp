#include "core/space/listed.h"

#include <algorithm>
#include <memory>

namespace ridgeline {
namespace {

// The trie's nodes for one knob. The children of the previous level's node N are those from first[N] up to
// first[N + 1], in ascending order of position.
struct Level {
  std::vector<std::uint32_t> first;
  std::vector<std::uint32_t> positions;
};

std::vector<Level> make_trie(std::size_t knobs, const std::vector<Config>& sorted) {
  std::vector<Level> levels(knobs);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const Config& config = sorted[i];
    const std::size_t shared = i == 0 ? 0 : std::ranges::mismatch(config, sorted[i - 1]).in1 - config.begin();
    for (std::size_t knob = shared; knob < knobs; ++knob) {
      if (knob > shared || i == 0) {
        levels[knob].first.push_back(levels[knob].positions.size());
      }
      levels[knob].positions.push_back(config[knob]);
    }
  }
  for (Level& level : levels) {
    level.first.resize(std::max<std::size_t>(level.first.size(), 1));
    level.first.push_back(level.positions.size());
  }
  return levels;
}

} // namespace

Space listed_space(std::vector<Knob> knobs, std::vector<Config> configs) {
  std::ranges::sort(configs);
  configs.erase(std::unique(configs.begin(), configs.end()), configs.end());
  const auto trie = std::make_shared<const std::vector<Level>>(make_trie(knobs.size(), configs));
  const auto rule = [trie](const Config& config, std::size_t last) -> std::optional<std::uint32_t> {
    std::size_t node = 0;
    for (std::size_t knob = 0; knob <= last; ++knob) {
      const Level& level = (*trie)[knob];
      const auto end = level.positions.begin() + level.first[node + 1];
      const auto child = std::lower_bound(level.positions.begin() + level.first[node], end, config[knob]);
      if (child == end || *child != config[knob]) {
        return std::nullopt;
      }
      node = child - level.positions.begin();
    }
    return config[last];
  };
  return Space(std::move(knobs), rule, std::make_shared<const std::vector<Config>>(std::move(configs)));
}

} // namespace ridgeline
