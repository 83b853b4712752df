// It follows the kernels of core/compiler/codegen/c.
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compiler/ir/pseudo_code.h"
#include "core/explain/listing/nest_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace ridgeline::analysis {
namespace {

using namespace ir;

namespace gpu = schedule::gpu;

class KernelWriter {
public:
  KernelWriter(PseudoCode& out, const gpu::GpuPlan& plan, const gpu::GpuKernel& kernel)
      : out_(out), plan_(plan), name_(kernel.name), nest_(kernel.nest), t_(kernel.tiling),
        traits_(nest_, plan.buffers), geometry_(traits_, t_) {}

  void write() {
    out_.heading(
        fmt::format("Kernel {}: {} × {} threads", name_, format_count(geometry_.blocks), t_.threads()));
    spread("block", traits_.extents[gpu::batch], names(gpu::batch), "");
    spread("block", t_.split, "pieces of " + names(gpu::reduced), "split");
    spread("block", geometry_.row_blocks, tiles_of(gpu::rows, t_.block(gpu::rows)), "");
    spread("block", geometry_.column_blocks, tiles_of(gpu::columns, t_.block(gpu::columns)), "");
    if (geometry_.blocks < geometry_.tiles) {
      out_.line(fmt::format("// {} blocks take those tiles in turn", geometry_.blocks));
    }
    spread("thread", t_.threads_m, tiles_of(gpu::rows, t_.tile_m), "threads_m");
    spread("thread", t_.threads_n, tiles_of(gpu::columns, t_.tile_n), "threads_n");
    spread("thread", t_.threads_k, "shares of " + names(gpu::reduced), "threads_k");
    if (nest_.reduction != tensor::Reduction::none) {
      out_.line(fmt::format("acc[{}][{}] = {}", t_.tile_m, t_.tile_n, identity(nest_.reduction, nest_.type)),
                "tile_m, tile_n");
    }
    const std::size_t depth = out_.depth();
    write_steps();
    out_.close_to(depth);
    if (t_.threads_k > 1) {
      out_.line("acc = reduce_threads(acc)", "in shared memory");
    }
    for (const tensor::Expr& step : nest_.epilogue) {
      out_.line("acc = " + formula(step));
    }
    out_.line(element(nest_.write) + " = acc");
  }

private:
  [[nodiscard]] std::string names(gpu::Group group) const {
    return axis_names(nest_.groups[group], nest_.axes);
  }

  [[nodiscard]] std::string tiles_of(gpu::Group group, std::int64_t size) const {
    return size > 1 ? fmt::format("{} in tiles of {}", names(group), size) : names(group);
  }

  void spread(const char* over, std::int64_t count, const std::string& what, const std::string& knob) {
    if (count > 1) {
      out_.open(fmt::format("{} for {}", over, what),
                format_count(count) + "×" + (knob.empty() ? "" : ", " + knob));
    }
  }

  // "T[I[i],j]". Its indices are in the order of their strides.
  [[nodiscard]] std::string im2col(const gpu::Access& access) const {
    std::vector<std::int64_t> strides = access.offset.affine.factors;
    strides.resize(nest_.axes.size());
    std::vector<tensor::Axis> axes = nest_.axes;
    for (const tensor::Lookup& lookup : access.offset.lookups) {
      axes.push_back(
          {element_text(plan_.buffers[lookup.tensor].name, lookup.indices.front().factors, nest_.axes),
           std::max<std::int64_t>(lookup.size, 2)});
      strides.push_back(lookup.factor);
    }
    return element_text(plan_.buffers[access.buffer].name, strides, axes);
  }

  [[nodiscard]] std::string element(const gpu::Access& access) const {
    const std::string& name = plan_.buffers[access.buffer].name;
    if (plan_.buffers[access.buffer].is_iota && access.offset.is_affine()) {
      return index_text(access.offset.affine, nest_.axes);
    }
    if (!access.panels && !access.offset.lookups.empty() && access.offset.quotients.empty()) {
      return im2col(access);
    }
    if (!access.panels && access.offset.quotients.empty()) {
      return element_text(name, access.offset.affine.factors, nest_.axes);
    }
    std::vector<std::string> groups;
    for (const gpu::Group group : gpu::all_groups) {
      groups.push_back(access.uses[group] ? names(group) : "");
    }
    std::erase(groups, "");
    return fmt::format("{}[{}]", name, join(groups, ","));
  }

  [[nodiscard]] bool is_staged(int read) const {
    return t_.method != gpu::direct &&
           std::ranges::count(traits_.shareable, static_cast<std::size_t>(read), &gpu::SharedTile::read) > 0;
  }

  [[nodiscard]] std::string formula(const tensor::Expr& expr) const {
    return formula_text(expr, [&](int read) {
      return read < 0 ? "acc" : (is_staged(read) ? "shared_" : "") + element(nest_.reads[read]);
    });
  }

  void write_steps() {
    const bool stages = t_.method != gpu::direct;
    out_.loop(geometry_.steps, fmt::format("{} in steps of {}", names(gpu::reduced), geometry_.step),
              stages ? "tile_k" : "");
    const std::size_t depth = out_.depth();
    if (stages) {
      for (const gpu::SharedTile& each : traits_.shareable) {
        const gpu::SharedTile tile = gpu::sized(each, t_);
        const auto bytes = static_cast<double>(t_.buffers * tile.lines * tile.pitch * size_of(tile.type));
        out_.line(fmt::format("shared_{0} = stage({0})", plan_.buffers[nest_.reads[tile.read].buffer].name),
                  format_bytes(bytes) + (t_.buffers > 1 ? ", buffers" : ""));
      }
      out_.line("barrier");
      out_.loop(ceil_div(t_.tile_k, t_.unroll),
                fmt::format("{} in steps of {}", names(gpu::reduced), t_.unroll));
    }
    out_.loop(t_.unroll, names(gpu::reduced) + ", unrolled", "unroll");
    out_.line(accumulation(nest_.reduction, formula(nest_.value)),
              t_.method == gpu::tensor_cores ? "on tensor cores"
              : t_.vector > 1 ? fmt::format("{} lanes along {}", t_.vector, names(geometry_.lanes))
                              : "");
    out_.close_to(depth);
    if (stages && t_.buffers == 1) {
      out_.line("barrier");
    }
  }

  PseudoCode& out_;
  const gpu::GpuPlan& plan_;
  const std::string& name_;
  const gpu::Nest& nest_;
  const gpu::Tiling& t_;
  gpu::Traits traits_;
  gpu::Geometry geometry_;
};

} // namespace

std::string nest_text(const gpu::GpuPlan& plan) {
  PseudoCode out;
  std::set<int> made; // By guards.
  std::vector<std::string> tested;
  for (const gpu::GpuKernel& kernel : plan.kernels) {
    if (!kernel.nest.is_guard) {
      KernelWriter(out, plan, kernel).write();
      continue;
    }
    made.insert(kernel.nest.write.buffer);
    for (const gpu::Access& read : kernel.nest.reads) {
      if (const std::string& name = plan.buffers[read.buffer].name;
          !made.contains(read.buffer) && std::ranges::count(tested, name) == 0) {
        tested.push_back(name);
      }
    }
    if (const tensor::Flag flag = plan.buffers[kernel.nest.write.buffer].flag; flag != tensor::Flag::none) {
      out.heading("Guard");
      write_guard(out, flag, std::exchange(tested, {}));
    }
  }
  return out.text();
}

} // namespace ridgeline::analysis
