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
constexpr std::size_t max_tuned_nests = 4;
constexpr double min_tuned_share = 0.02;
// Keeps every count of terms and blocks within 64 bits.
constexpr double max_points = 1e18;

// A knob is a knob that has more than one value.
struct Binding {
  std::size_t nest = 0;
  std::size_t tiling_knob = 0;
};

void check_device(const Graph& graph, const Gpu& gpu) {
  for (const Buffer& buffer : graph.buffers) {
    const std::int64_t bytes = buffer.elements * size_of(buffer.type);
    if (buffer.type == Type::f64 && !gpu.has_f64) {
      throw InputError("this device has no f64 arithmetic; use dtype=f32 or another device");
    }
    if (gpu.max_buffer_bytes > 0 && bytes > gpu.max_buffer_bytes) {
      throw InputError(
          fmt::format("{} takes {} bytes, but the device's largest buffer has {}; use smaller sizes",
                      buffer.name.substr(buffer.name.find('_') + 1), bytes, gpu.max_buffer_bytes));
    }
  }
  for (const Nest& nest : graph.nests) {
    if (nest.points() > max_points) {
      throw InputError(fmt::format("{} has {:.3g} terms, past the limit of {:g}; use smaller sizes",
                                   nest.name, nest.points(), max_points));
    }
  }
}

} // namespace

struct Scheduler::State {
  Graph graph;
  std::vector<NestSpace> nests;
  std::vector<std::size_t> tuned; // The heaviest first.
  std::vector<std::vector<Tiling>>
      seed_configs; // For each nest. The first sets the knobs that are not knobs.
  std::vector<Binding> bindings;
  std::vector<Knob> knobs;

  // Reads only the first `count` knobs.
  [[nodiscard]] Tiling tiling(std::size_t nest, const Config& config, std::size_t count) const {
    Tiling result = seed_configs[nest].front();
    for (std::size_t knob = 0; knob < count; ++knob) {
      if (const std::size_t tiling_knob = bindings[knob].tiling_knob; bindings[knob].nest == nest) {
        result.*tiling_knobs()[tiling_knob].member = nests[nest].values(tiling_knob)[config[knob]];
      }
    }
    return result;
  }

  [[nodiscard]] Tiling tiling(std::size_t nest, const Config& config) const {
    return tiling(nest, config, bindings.size());
  }

  [[nodiscard]] std::uint32_t position(const Binding& binding, std::int64_t value) const {
    const std::vector<std::int64_t>& values = nests[binding.nest].values(binding.tiling_knob);
    return static_cast<std::uint32_t>(std::ranges::find(values, value) - values.begin());
  }
};

Scheduler::Scheduler(const tensor::Program& program, const Target& target) {
  auto state = std::make_shared<State>();
  state->graph = make_graph(gpu_algorithm(program).program);
  check_device(state->graph, target.gpu.value());
  for (const Nest& nest : state->graph.nests) {
    if (!state->graph.buffers[nest.write.buffer].is_guard) {
      state->tuned.push_back(state->nests.size());
    }
    state->seed_configs.push_back(
        starting_tilings(state->nests.emplace_back(nest, state->graph.buffers, target)));
  }
  const auto points = [&](std::size_t nest) { return state->nests[nest].nest().points(); };
  std::ranges::stable_sort(state->tuned, std::greater(), points);
  while (state->tuned.size() > max_tuned_nests ||
         points(state->tuned.back()) < min_tuned_share * points(state->tuned.front())) {
    state->tuned.pop_back();
  }
  for (const std::size_t nest : state->tuned) {
    for (std::size_t tiling_knob = 0; tiling_knob < tiling_knobs().size(); ++tiling_knob) {
      if (Knob knob = state->nests[nest].knob(tiling_knob); knob.values.size() > 1) {
        knob.name.insert(0, nest == state->tuned.front() ? "" : state->nests[nest].nest().name + ".");
        state->knobs.push_back(std::move(knob));
        state->bindings.push_back({nest, tiling_knob});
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
    const std::optional<std::int64_t> value = nest.canonicalise(tiling, binding.tiling_knob);
    // The last knob judges the size of the grid, even where it is no knob.
    const bool is_last = knob + 1 == state->bindings.size() || state->bindings[knob + 1].nest != binding.nest;
    const bool fits = value && (!is_last || nest.canonicalise(tiling, tiling_knobs().size() - 1));
    return fits ? std::optional(state->position(binding, *value)) : std::nullopt;
  });
}

Prior Scheduler::prior() const {
  std::size_t count = 0;
  for (const std::size_t nest : state_->tuned) {
    count = std::max(count, state_->seed_configs[nest].size());
  }
  Prior prior;
  for (std::size_t i = 0; i < count; ++i) {
    Config& config = prior.seed_configs.emplace_back();
    for (const Binding& binding : state_->bindings) {
      const std::vector<Tiling>& own = state_->seed_configs[binding.nest];
      config.push_back(
          state_->position(binding, own[i % own.size()].*tiling_knobs()[binding.tiling_knob].member));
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
    prior.features.push_back(feature_set(name, prior.seed_configs.front(), description));
  }
  return prior;
}

GpuPlan Scheduler::plan(const Config& config) const {
  if (!space().valid(config)) {
    throw InternalError("a config that is not in the space was sent to be built");
  }
  GpuPlan plan{.target = state_->nests.front().target(), .buffers = state_->graph.buffers};
  for (std::size_t nest = 0; nest < state_->nests.size(); ++nest) {
    add_kernels(plan, state_->nests[nest], state_->tiling(nest, config));
  }
  return plan;
}

} // namespace ridgeline::schedule::gpu
