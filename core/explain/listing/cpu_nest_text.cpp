// It follows the loops of core/compiler/codegen/llvm/blocks.cpp and tile.cpp.
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compiler/ir/pseudo_code.h"
#include "core/explain/listing/nest_text.h"
#include "core/explain/traffic/plan_steps.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace ridgeline::analysis {
namespace {

using schedule::Pack;
using namespace ir;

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
  ComputeWriter(PseudoCode& out, const schedule::CpuPlan& plan, const schedule::Compute& compute,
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

  // What it computes, without its loops.
  void write_formula() {
    const std::string output = element(nest_.write);
    const auto plain = [&](int position) {
      return position == tensor::result_read ? output : element(nest_.reads[position]);
    };
    out_.line(fmt::format("{} {} {}", output, to_string(nest_.reduction), formula_text(nest_.value, plain)));
    for (const tensor::Expr& step : nest_.epilogue) {
      out_.line(output + " = " + formula_text(step, plain));
    }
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
    return plan_.buffers[operand.buffer].is_iota
               ? index_text(operand.offset, nest_.axes)
               : element_text(names_[operand.buffer], operand.offset.factors, nest_.axes);
  }

  [[nodiscard]] std::string read(int position) const {
    return position == tensor::result_read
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
      if (compute_.packings[position] && named.side.pack == when) {
        const std::string& name = names_[nest_.reads[position].buffer];
        out_.line(
            when == Pack::fused ? "first tiles fill packed_" + name
                                : fmt::format("packed_{0} = pack({0})", name),
            fmt::format("{}, {}", format_bytes(packed_bytes(plan_, compute_, position)), named.pack_knob));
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
      out_.line(fmt::format("acc[{}][{}] = {}", t_.m.tile, t_.vectors, identity(nest_.reduction, nest_.type)),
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
    if (waits && (t_.scratch_partials || !nest_.epilogue.empty())) {
      out_.line(sums + " = acc", "until the last block");
      out_.open("in the last block");
    }
    for (const tensor::Expr& step : nest_.epilogue) {
      out_.line("acc = " + formula(step));
    }
    out_.line(output + " = acc", t_.stream ? "stream" : "");
  }

  PseudoCode& out_;
  const schedule::CpuPlan& plan_;
  const schedule::Compute& compute_;
  const schedule::Nest& nest_;
  const schedule::Tiling& t_;
  const std::vector<std::string>& names_;
  NamedSide m_;
  NamedSide n_;
};

std::vector<std::string> buffer_names(const schedule::CpuPlan& plan, const tensor::Program& program) {
  const std::vector<int> arguments = program.arguments();
  std::vector<std::string> names;
  for (const schedule::Buffer& buffer : plan.buffers) {
    names.push_back(buffer.argument >= 0   ? program.tensors[arguments[buffer.argument]].name
                    : buffer.is_iota       ? "index"
                    : buffer.table.empty() ? ""
                                           : "table");
  }
  for (const auto* steps : {&plan.setup, &plan.steps, &plan.fallback}) {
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

// Whether a step of the kernel's creation makes something for the fast path or its guards.
bool serves_fast_path(const schedule::CpuPlan& plan, const schedule::Step& made) {
  const auto* once = std::get_if<schedule::PackOnce>(&made.work);
  const auto uses_it = [&](const schedule::Step& step) {
    if (once == nullptr) {
      return buffers_read(step).contains(made.written());
    }
    const auto* compute = std::get_if<schedule::Compute>(&step.work);
    const auto offset = [](const auto& packing) { return packing ? packing->offset : -1; };
    return compute != nullptr && step.written() == once->compute.nest.write.buffer &&
           std::ranges::equal(compute->packings, once->compute.packings, {}, offset, offset);
  };
  return is_guard(plan, made) || std::ranges::any_of(plan.steps, uses_it) ||
         std::ranges::any_of(plan.setup, [&](const schedule::Step& step) {
           return &step > &made && uses_it(step) && serves_fast_path(plan, step);
         });
}

class PlanWriter {
public:
  PlanWriter(const schedule::CpuPlan& plan, const tensor::Program& program)
      : plan_(plan), names_(buffer_names(plan, program)) {}

  std::string text() {
    for (const schedule::Step& step : plan_.setup) {
      if (plan_.fallback.empty() || serves_fast_path(plan_, step)) {
        write_step(step, true);
      }
    }
    for (const schedule::Step& step : plan_.steps) {
      write_step(step, false);
    }
    if (!plan_.fallback.empty()) {
      out_.heading("Only after a guard fails: the plain formula, with loops that are not tuned");
      out_.open("fallback");
    }
    for (const schedule::Step& step : plan_.fallback) {
      if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
        write_copy(*copy);
      } else if (!is_guard(plan_, step)) {
        ComputeWriter(out_, plan_, std::get<schedule::Compute>(step.work), names_).write_formula();
      }
    }
    return out_.text();
  }

private:
  void write_step(const schedule::Step& step, bool at_creation) {
    const bool follows_guard = std::exchange(in_guards_, false);
    if (is_guard(plan_, step)) {
      if (!follows_guard) {
        out_.heading(at_creation ? "Guard, when the kernel is created" : "Guard");
      }
      write_guard_step(step);
    } else if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
      out_.heading(at_creation                  ? "When the kernel is created"
                   : index_names(*copy).empty() ? "A copy with any padding, so that addresses are linear"
                                                : "A copy of the elements that the indices pick");
      write_copy(*copy);
    } else if (const auto* once = std::get_if<schedule::PackOnce>(&step.work)) {
      ComputeWriter(out_, plan_, once->compute, names_).write_packing_once();
    } else {
      ComputeWriter(out_, plan_, std::get<schedule::Compute>(step.work), names_).write();
    }
  }

  // A guard has several steps, of which the last raises its flag.
  void write_guard_step(const schedule::Step& step) {
    in_guards_ = true;
    for (const int buffer : buffers_read(step)) {
      if (!plan_.buffers[buffer].is_guard && !plan_.buffers[buffer].is_iota &&
          std::ranges::count(tested_, names_[buffer]) == 0) {
        tested_.push_back(names_[buffer]);
      }
    }
    if (step.written() >= 0 && plan_.buffers[step.written()].flag != tensor::Flag::none) {
      write_guard(out_, plan_.buffers[step.written()].flag, std::exchange(tested_, {}));
    }
  }

  [[nodiscard]] std::vector<std::string> index_names(const schedule::Copy& copy) const {
    std::vector<std::string> names;
    for (const tensor::Lookup& lookup : tensor::Stage{.reads = {copy.source}}.lookups()) {
      names.push_back(names_[lookup.tensor]);
    }
    return names;
  }

  void write_copy(const schedule::Copy& copy) {
    const schedule::Buffer& buffer = plan_.buffers[copy.buffer];
    const std::string& source = names_[copy.source.tensor];
    const std::string indices = join(index_names(copy), ", ");
    out_.line(names_[copy.buffer] + (indices.empty() ? fmt::format(" = copy({})", source)
                                                     : fmt::format(" = gather({}, {})", source, indices)),
              format_bytes(static_cast<double>(buffer.elements) * size_of(buffer.type)));
  }

  const schedule::CpuPlan& plan_;
  std::vector<std::string> names_;
  PseudoCode out_;
  bool in_guards_ = false;          // The last step was a guard's.
  std::vector<std::string> tested_; // By the steps of that guard so far.
};

} // namespace

std::string nest_text(const schedule::CpuPlan& plan, const tensor::Program& program) {
  return PlanWriter(plan, program).text();
}

} // namespace ridgeline::analysis
