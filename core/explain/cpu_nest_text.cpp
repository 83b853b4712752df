// It follows the loops of core/codegen/cpu/blocks.cpp and tile.cpp.
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/explain/nest_text.h"
#include "core/explain/pseudo_code.h"

#include <fmt/core.h>

namespace ridgeline::analysis {
namespace {

using schedule::Pack;

// One side of the tile, with the names of its knobs.
struct NamedSide {
  const schedule::Side& side;
  const schedule::Roles::Side& role;
  const char* block_knob;
  const char* tile_knob;
  const char* pack_knob;
};

class ComputeWriter {
public:
  ComputeWriter(PseudoCode& out, const schedule::Plan& plan, const schedule::Compute& compute,
                const std::vector<std::string>& names)
      : out_(out), plan_(plan), compute_(compute), nest_(compute.nest), t_(compute.tiling), names_(names),
        m_{t_.m, compute.roles.m, "mc", "mr", "pack_m"}, n_{t_.n, compute.roles.n, "nc", "nv", "pack_n"} {}

  void write_packing_once() {
    out_.heading("When the kernel is created");
    pack(n_, Pack::once);
    pack(m_, Pack::once);
  }

  void write() {
    out_.heading(
        fmt::format("Stage {}{}", names_[nest_.write.buffer],
                    plan_.buffers[nest_.write.buffer].constant ? ", when the kernel is created" : ""));
    if (t_.parts() > 1) {
      out_.open(fmt::format("parallel for {} parts", t_.parts()), "split along " + split_axes());
    }
    out_.loop(ceil_div(compute_.roles.batch, t_.batch_parts),
              axis_names(compute_.roles.batch_axes, nest_.axes));
    const NamedSide& outer = t_.n_blocks_outer ? n_ : m_;
    const NamedSide& inner = t_.n_blocks_outer ? m_ : n_;
    block_loop(outer);
    out_.loop(t_.k_blocks(), fmt::format("{} in blocks of {}", nest_.axes[t_.k_axis].name, t_.k_block), "kc");
    pack(outer, Pack::copy);
    block_loop(inner);
    pack(inner, Pack::copy);
    tile_loop(t_.n_tiles_outer ? n_ : m_);
    tile_loop(t_.n_tiles_outer ? m_ : n_);
    write_tile();
  }

private:
  [[nodiscard]] std::string axes_of(const NamedSide& named) const {
    std::vector<int> axes = named.role.outer_axes;
    axes.push_back(named.role.axis);
    return axis_names(axes, nest_.axes);
  }

  [[nodiscard]] std::string split_axes() const {
    std::vector<std::string> axes{t_.batch_parts > 1 ? axis_names(compute_.roles.batch_axes, nest_.axes) : "",
                                  t_.m.parts > 1 ? axes_of(m_) : "", t_.n.parts > 1 ? axes_of(n_) : ""};
    std::erase(axes, "");
    return join(axes, " and ");
  }

  [[nodiscard]] std::string element(const schedule::Operand& operand) const {
    return element_text(names_[operand.buffer], operand.offset.factors, nest_.axes);
  }

  [[nodiscard]] std::string read(int position) const {
    return position == schedule::result_read
               ? "acc"
               : (compute_.packings[position] ? "packed_" : "") + element(nest_.reads[position]);
  }

  [[nodiscard]] std::string formula(const tensor::Expr& expr) const {
    return formula_text(expr, [&](int position) { return read(position); });
  }

  void block_loop(const NamedSide& named) {
    out_.loop(named.side.blocks(),
              fmt::format("{} in blocks of {}", axes_of(named), named.side.block * named.side.tile),
              named.block_knob);
  }

  void tile_loop(const NamedSide& named) {
    out_.loop(named.side.block, fmt::format("{} in tiles of {}", axes_of(named), named.side.tile),
              named.tile_knob);
  }

  void pack(const NamedSide& named, Pack when) {
    for (const int position : named.role.reads) {
      if (const auto& packing = compute_.packings[position]; packing && named.side.pack == when) {
        const std::int64_t panels = packing->by_blocks
                                        ? std::ssize(nest_.sparsity->pattern->places) * named.side.along
                                    : when == Pack::once ? compute_.roles.batch * named.side.tiles
                                                         : named.side.block;
        const std::string& name = names_[nest_.reads[position].buffer];
        const double bytes = static_cast<double>(panels * packing->panel_elements) * size_of(plan_.type);
        out_.line(when == Pack::fused ? "first tiles fill packed_" + name
                                      : fmt::format("packed_{0} = pack({0})", name),
                  fmt::format("{}, {}", format_bytes(bytes), named.pack_knob));
      }
    }
  }

  void write_steps() {
    const std::vector<int> loops = schedule::reduction_loops(nest_, t_.k_axis, t_.dot);
    for (const int axis : loops) {
      if (nest_.windowed) {
        out_.loop(nest_.axes[axis].extent, nest_.axes[axis].name + ", unrolled");
        continue;
      }
      if (nest_.sparsity && axis == t_.k_axis) {
        out_.open("for the row's blocks that are not zero",
                  fmt::format("{:.0f}% of them", 100 * nest_.sparsity->pattern->density()));
      }
      const std::int64_t length = nest_.sparsity && axis == t_.k_axis ? nest_.sparsity->pattern->block_columns
                                  : axis == t_.k_axis                 ? t_.k_block
                                                                      : nest_.axes[axis].extent;
      const std::int64_t step = axis == loops.back() ? t_.unroll * (t_.dot ? t_.lanes : 1) : 1;
      out_.loop(ceil_div(length, step),
                nest_.axes[axis].name + (step > 1 ? fmt::format(" in steps of {}", step) : ""));
    }
    out_.loop(t_.unroll, nest_.axes[loops.back()].name + ", unrolled", "unroll");
    for (const int position : (t_.n_tiles_outer ? m_ : n_).role.reads) {
      if (t_.prefetch > 0) {
        out_.line("prefetch " + read(position), fmt::format("{} steps ahead", t_.prefetch));
      }
    }
    out_.line(accumulation(nest_.reduction, formula(nest_.value)),
              fmt::format("{} lanes along {}", t_.lanes, nest_.axes[t_.dot ? t_.k_axis : n_.role.axis].name));
  }

  void write_tile() {
    const std::string output = element(nest_.write);
    const std::string sums = t_.scratch_partials ? "scratch" : output;
    const std::int64_t registers = t_.m.tile * t_.vectors;
    pack(n_, Pack::fused);
    for (const auto& [wanted, what, knob] : {std::tuple(t_.fetches_panel, "the next tile's operand", "ahead"),
                                             {t_.fetches_block, "the next block to pack", "ahead"},
                                             {t_.prefetch_output, "this tile's output", "prefetch_out"}}) {
      if (wanted) {
        out_.line(std::string("prefetch ") + what, knob);
      }
    }
    if (nest_.reduction != tensor::Reduction::none) {
      out_.line(fmt::format("acc[{}][{}] = {}", t_.m.tile, t_.vectors, identity(nest_.reduction, Type::f32)),
                fmt::format("{} of {} registers", registers, plan_.target.vector_registers()));
    }
    const std::size_t depth = out_.depth();
    write_steps();
    out_.close_to(depth);
    if (t_.dot) {
      out_.line("acc = reduce_lanes(acc)");
    }
    const bool waits = t_.k_blocks() > 1;
    if (waits) {
      out_.line(accumulation(nest_.reduction, sums), "after the first block");
    }
    if (waits && (t_.scratch_partials || !nest_.finish.empty())) {
      out_.line(sums + " = acc", "until the last block");
      out_.open("in the last block");
    }
    for (const tensor::Expr& step : nest_.finish) {
      out_.line("acc = " + formula(step));
    }
    out_.line(output + " = acc", t_.stream ? "stream" : "");
  }

  PseudoCode& out_;
  const schedule::Plan& plan_;
  const schedule::Compute& compute_;
  const schedule::Nest& nest_;
  const schedule::Tiling& t_;
  const std::vector<std::string>& names_;
  NamedSide m_;
  NamedSide n_;
};

std::vector<std::string> buffer_names(const schedule::Plan& plan, const tensor::Program& program) {
  const std::vector<int> arguments = program.arguments();
  std::vector<std::string> names;
  for (const schedule::Buffer& buffer : plan.buffers) {
    names.push_back(buffer.argument >= 0   ? program.tensors[arguments[buffer.argument]].name
                    : buffer.table.empty() ? ""
                                           : "table");
  }
  for (const auto* steps : {&plan.setup, &plan.steps}) {
    for (const schedule::Step& step : *steps) {
      if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
        names[copy->buffer] = names[copy->source.tensor] + "_copy";
      } else if (const auto* compute = std::get_if<schedule::Compute>(&step.work);
                 compute != nullptr && names[compute->nest.write.buffer].empty()) {
        names[compute->nest.write.buffer] =
            compute->nest.name + (compute->tiling.k_pieces > 1 ? "_pieces" : "");
      }
    }
  }
  return names;
}

} // namespace

std::string nest_text(const schedule::Plan& plan, const tensor::Program& program) {
  const std::vector<std::string> names = buffer_names(plan, program);
  PseudoCode out;
  for (const auto* steps : {&plan.setup, &plan.steps}) {
    for (const schedule::Step& step : *steps) {
      if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
        const double bytes = static_cast<double>(plan.buffers[copy->buffer].elements) *
                             size_of(plan.buffers[copy->buffer].type);
        out.heading(steps == &plan.setup ? "When the kernel is created"
                                         : "A copy with any padding, so that addresses are linear");
        out.line(fmt::format("{} = copy({})", names[copy->buffer], names[copy->source.tensor]),
                 format_bytes(bytes));
      } else if (const auto* once = std::get_if<schedule::PackOnce>(&step.work)) {
        ComputeWriter(out, plan, once->compute, names).write_packing_once();
      } else if (const auto* compute = std::get_if<schedule::Compute>(&step.work)) {
        ComputeWriter(out, plan, *compute, names).write();
      }
    }
  }
  return out.text();
}

} // namespace ridgeline::analysis
