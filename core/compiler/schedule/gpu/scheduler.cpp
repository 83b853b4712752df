#include "core/compiler/schedule/gpu/scheduler.h"

#include "core/base/error.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/gpu/cost_model.h"
#include "core/compiler/schedule/gpu/features.h"
#include "core/compiler/schedule/gpu/seed_configs.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

// The heaviest nest always has knobs. So do a few more, if they have this share of its work.
constexpr std::size_t most_tuned_nests = 4;
constexpr double least_tuned_share = 0.02;
// Keeps every count of terms and blocks within 64 bits.
constexpr double most_points = 1e18;

// A knob is a dial that has more than one value.
struct Binding {
  std::size_t nest = 0;
  std::size_t dial = 0;
};

void check_device(const Graph& graph, const Gpu& gpu) {
  for (const Buffer& buffer : graph.buffers) {
    const std::int64_t bytes = buffer.elements * size_of(buffer.type);
    if (buffer.type == Type::f64 && !gpu.has_f64) {
      throw InputError("this device has no f64 arithmetic; use dtype=f32 or another device");
    }
    if (gpu.most_buffer_bytes > 0 && bytes > gpu.most_buffer_bytes) {
      throw InputError(
          fmt::format("{} takes {} bytes, but the device's largest buffer has {}; use smaller sizes",
                      buffer.name.substr(buffer.name.find('_') + 1), bytes, gpu.most_buffer_bytes));
    }
  }
  for (const Nest& nest : graph.nests) {
    if (nest.points() > most_points) {
      throw InputError(fmt::format("{} has {:.3g} terms, past the limit of {:g}; use smaller sizes",
                                   nest.name, nest.points(), most_points));
    }
  }
}

} // namespace

struct Scheduler::State {
  Graph graph;
  std::vector<NestSpace> nests;
  std::vector<std::size_t> tuned;          // The heaviest first.
  std::vector<std::vector<Tiling>> starts; // For each nest. The first sets the dials that are not knobs.
  std::vector<Binding> bindings;
  std::vector<Knob> knobs;

  // Reads only the first `count` knobs.
  [[nodiscard]] Tiling tiling(std::size_t nest, const Config& config, std::size_t count) const {
    Tiling result = starts[nest].front();
    for (std::size_t knob = 0; knob < count; ++knob) {
      if (const std::size_t dial = bindings[knob].dial; bindings[knob].nest == nest) {
        result.*dials()[dial].member = nests[nest].values(dial)[config[knob]];
      }
    }
    return result;
  }

  [[nodiscard]] Tiling tiling(std::size_t nest, const Config& config) const {
    return tiling(nest, config, bindings.size());
  }

  [[nodiscard]] std::uint32_t position(const Binding& binding, std::int64_t value) const {
    const std::vector<std::int64_t>& values = nests[binding.nest].values(binding.dial);
    return static_cast<std::uint32_t>(std::ranges::find(values, value) - values.begin());
  }
};

Scheduler::Scheduler(const tensor::Program& program, const Target& target, bool as_written) {
  auto state = std::make_shared<State>();
  state->graph = make_graph(as_written ? program : gpu_algorithm(program).program);
  check_device(state->graph, target.gpu.value());
  for (const Nest& nest : state->graph.nests) {
    if (!nest.is_guard) {
      state->tuned.push_back(state->nests.size());
    }
    state->starts.push_back(starting_tilings(state->nests.emplace_back(nest, state->graph.buffers, target)));
  }
  const auto points = [&](std::size_t nest) { return state->nests[nest].nest().points(); };
  std::ranges::stable_sort(state->tuned, std::greater(), points);
  while (state->tuned.size() > most_tuned_nests ||
         points(state->tuned.back()) < least_tuned_share * points(state->tuned.front())) {
    state->tuned.pop_back();
  }
  for (const std::size_t nest : state->tuned) {
    for (std::size_t dial = 0; dial < dials().size(); ++dial) {
      if (Knob knob = state->nests[nest].knob(dial); knob.values.size() > 1) {
        knob.name.insert(0, nest == state->tuned.front() ? "" : state->nests[nest].nest().name + ".");
        state->knobs.push_back(std::move(knob));
        state->bindings.push_back({nest, dial});
      }
    }
  }
  state_ = std::move(state);
}

Space Scheduler::space() const {
  return Space(state_->knobs, [state = state_](const Config& config, std::size_t knob) {
    const Binding& binding = state->bindings[knob];
    const NestSpace& nest = state->nests[binding.nest];
    const Tiling tiling = state->tiling(binding.nest, config, knob + 1);
    const std::optional<std::int64_t> value = nest.settle(tiling, binding.dial);
    // The last dial judges the size of the grid, even where it is no knob.
    const bool is_last = knob + 1 == state->bindings.size() || state->bindings[knob + 1].nest != binding.nest;
    const bool fits = value && (!is_last || nest.settle(tiling, dials().size() - 1));
    return fits ? std::optional(state->position(binding, *value)) : std::nullopt;
  });
}

Prior Scheduler::prior() const {
  std::size_t count = 0;
  for (const std::size_t nest : state_->tuned) {
    count = std::max(count, state_->starts[nest].size());
  }
  Prior prior;
  for (std::size_t i = 0; i < count; ++i) {
    Config& config = prior.starts.emplace_back();
    for (const Binding& binding : state_->bindings) {
      const std::vector<Tiling>& own = state_->starts[binding.nest];
      config.push_back(state_->position(binding, own[i % own.size()].*dials()[binding.dial].member));
    }
  }
  prior.estimate_s = [state = state_](const Config& config) {
    double time_s = 0;
    for (const std::size_t nest : state->tuned) {
      time_s += estimate_s(state->nests[nest], state->tiling(nest, config));
    }
    return time_s;
  };
  // They describe the heaviest nest alone.
  for (const auto& [name, describe] :
       {std::pair("loops", &describe_loops), std::pair("bytes", &describe_bytes)}) {
    const auto description = [state = state_, describe = describe](const Config& config) {
      return describe(state->nests[state->tuned.front()], state->tiling(state->tuned.front(), config));
    };
    prior.features.push_back(feature_set(name, prior.starts.front(), description));
  }
  return prior;
}

Plan Scheduler::plan(const Config& config) const {
  if (!space().valid(config)) {
    throw InternalError("a config that is not in the space was sent to be built");
  }
  Plan plan{.buffers = state_->graph.buffers, .arguments = state_->graph.arguments};
  for (std::size_t nest = 0; nest < state_->nests.size(); ++nest) {
    add_kernels(plan, state_->nests[nest], state_->tiling(nest, config));
  }
  return plan;
}

} // namespace ridgeline::schedule::gpu
