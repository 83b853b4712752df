#include "core/network/tune/layout_assignment.h"

#include <algorithm>

namespace ridgeline::network {
namespace {

// Past this many states, the dearest are dropped, and the result may not be the best.
constexpr std::size_t max_states = 512;

// How a value lies: the layout that it was written in, and as bits, all that it has been put in.
struct Forms {
  int value = 0;
  Layout home = Layout::plain;
  unsigned present = 1;

  auto operator<=>(const Forms&) const = default;
};

// The values that are still to be read. One that is not listed lies only in the plain layout.
using LiveForms = std::vector<Forms>;

unsigned bit(Layout layout) {
  return 1U << static_cast<unsigned>(layout);
}

// Calls `visit` with each step of one layer, or with no option, of the outputs.
template <typename Visit>
void advance(const Net& net, LiveForms& state, std::size_t layer, const Option* option, Visit visit) {
  const auto need = [&](const Use& use) {
    auto forms = std::ranges::lower_bound(state, use.value, {}, &Forms::value);
    if (forms == state.end() || forms->value != use.value) {
      if (use.layout == Layout::plain) {
        return;
      }
      forms = state.insert(forms, {use.value});
    }
    if ((forms->present & bit(use.layout)) == 0) {
      forms->present |= bit(use.layout);
      visit(PlanStep{&net.transform({use.value, forms->home}, use.layout), layer, true});
    }
  };
  if (option == nullptr) {
    std::ranges::for_each(net.graph.outputs, [&](int output) { need({output}); });
    return;
  }
  std::ranges::for_each(option->inputs, need);
  visit(PlanStep{option, layer});
  if (const Use& output = option->output; output.layout != Layout::plain) {
    state.insert(std::ranges::lower_bound(state, output.value, {}, &Forms::value),
                 {output.value, output.layout, bit(output.layout)});
  }
}

// For each value, the last layer that reads it.
std::vector<std::size_t> last_readers(const Net& net) {
  std::vector<std::size_t> last(net.graph.values.size());
  for (std::size_t layer = 0; layer < net.layers.size(); ++layer) {
    for (const Use& use : net.layers[layer].options.front().inputs) {
      last[use.value] = layer;
    }
  }
  for (const int output : net.graph.outputs) {
    last[output] = net.layers.size();
  }
  return last;
}

struct Path {
  double cost = 0;
  std::size_t before = 0; // Among the paths of the layer before.
  std::size_t option = 0;
};

} // namespace

std::vector<PlanStep> plan_steps_of(const Net& net, const LayoutAssignment& layout_assignment) {
  std::vector<PlanStep> plan_steps;
  LiveForms state;
  for (std::size_t layer = 0; layer <= layout_assignment.size(); ++layer) {
    advance(net, state, layer,
            layer < layout_assignment.size() ? &net.layers[layer].options[layout_assignment[layer]] : nullptr,
            [&](const PlanStep& plan_step) { plan_steps.push_back(plan_step); });
  }
  return plan_steps;
}

LayoutAssignment cheapest_layout_assignment(const Net& net, const Cost& cost) {
  std::map<const Option*, double> known;
  const auto cost_of = [&](const PlanStep& plan_step) {
    const auto [entry, is_new] = known.try_emplace(plan_step.option);
    return is_new && plan_step.option->kind != Option::Kind::alias ? entry->second = cost(plan_step)
                                                                   : entry->second;
  };
  const std::vector<std::size_t> last = last_readers(net);
  const std::size_t count = net.layers.size();
  std::vector<std::vector<Path>> paths{{Path()}};
  std::vector<LiveForms> states{LiveForms()};
  for (std::size_t layer = 0; layer <= count; ++layer) {
    std::map<LiveForms, Path> reached;
    for (std::size_t from = 0; from < states.size(); ++from) {
      for (std::size_t option = 0; option < (layer < count ? net.layers[layer].options.size() : 1);
           ++option) {
        LiveForms state = states[from];
        Path path{paths.back()[from].cost, from, option};
        advance(net, state, layer, layer < count ? &net.layers[layer].options[option] : nullptr,
                [&](const PlanStep& plan_step) { path.cost += cost_of(plan_step); });
        std::erase_if(state, [&](const Forms& forms) { return last[forms.value] <= layer; });
        Path& best = reached.try_emplace(std::move(state), path).first->second;
        best = path.cost < best.cost ? path : best;
      }
    }
    std::vector<std::pair<LiveForms, Path>> ranked(reached.begin(), reached.end());
    std::ranges::stable_sort(ranked, {}, [](const auto& each) { return each.second.cost; });
    ranked.resize(std::min(ranked.size(), max_states));
    states.clear();
    paths.emplace_back();
    for (auto& [state, path] : ranked) {
      states.push_back(std::move(state));
      paths.back().push_back(path);
    }
  }
  LayoutAssignment layout_assignment(count);
  std::size_t at = paths.back().front().before;
  for (std::size_t layer = count; layer-- > 0;) {
    layout_assignment[layer] = paths[layer + 1][at].option;
    at = paths[layer + 1][at].before;
  }
  return layout_assignment;
}

LayoutAssignment uniform_layout_assignment(const Net& net, Layout layout) {
  return cheapest_layout_assignment(net, [&](const PlanStep& plan_step) {
    // Where blocks do not fit, channels last is the nearest to them.
    const Layout own = plan_step.option->output.layout;
    return plan_step.is_transform ? 1 : own == layout ? 0 : own == Layout::last ? 100 : 110;
  });
}

} // namespace ridgeline::network
