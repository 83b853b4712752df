#include "core/compiler/ir/print_tile.h"

#include "core/base/integer.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/core.h>

namespace ridgeline::ir {
namespace {

constexpr std::size_t max_shown_addends = 4;
constexpr std::size_t max_formula_length = 300;

// `buffer` stands in for the operand's own, as its packed copy does.
std::string element_of(const Module& module, const Nest& nest, const Operand& operand, int buffer) {
  if (module.buffers[buffer].memory == Memory::iota) {
    return index_text(operand.offset, nest.axes);
  }
  // Reads of one tensor that are a few elements apart would otherwise look alike.
  const std::int64_t offset = operand.guards.empty() ? operand.offset.offset : 0;
  const std::string text = element_text(module.buffers[buffer].name, operand.offset.factors, nest.axes);
  return offset > 0 && text.ends_with(']') ? fmt::format("{}+{}]", text.substr(0, text.size() - 1), offset)
                                           : text;
}

// "m:6, n:16", without the placeholder axes.
std::string box_text(const Nest& nest, const std::vector<std::pair<int, Index>>& sides) {
  std::vector<std::string> parts;
  for (const auto& [axis, length] : sides) {
    if (nest.axes[axis].extent > 1) {
      parts.push_back(nest.axes[axis].name + ":" + to_string(length));
    }
  }
  return join(parts, ", ");
}

class TilePrinter {
public:
  TilePrinter(PseudoCode& out, const Module& module, const Tile& tile)
      : out_(out), module_(module), tile_(tile), nest_(*tile.nest) {}

  void print() {
    out_.open(fmt::format("tile({})", box_text(nest_, {{tile_.row_axis, tile_.rows.value},
                                                       {tile_.column_axis, tile_.columns.value},
                                                       {tile_.k_axis, tile_.steps.value}})));
    for (const Fetch& fetch : tile_.fetches) {
      const Buffer& buffer = module_.buffers[fetch.buffer];
      out_.line(
          fmt::format("prefetch {} of {}",
                      format_bytes(static_cast<double>(fetch.rows * fetch.length * size_of(buffer.type))),
                      buffer.name),
          fetch.level == Cache::l2 ? "ahead" : "prefetch_out");
    }
    if (nest_.reduction != tensor::Reduction::none) {
      const std::int64_t rows = tile_.rows.high();
      const std::int64_t vectors = ceil_div(tile_.columns.high(), tile_.dot ? 1 : tile_.lanes);
      out_.line(fmt::format("acc[{}][{}] = {}", rows, vectors, identity(nest_.reduction, nest_.type)),
                fmt::format("{} of {} registers", rows * vectors, module_.target.vector_registers()));
    }
    const std::size_t depth = out_.depth();
    print_steps();
    out_.close_to(depth);
    print_store();
  }

private:
  [[nodiscard]] std::string read(int position) const {
    return position == tensor::result_read
               ? "acc"
               : element_of(module_, nest_, nest_.reads[position], tile_.reads[position].buffer);
  }

  [[nodiscard]] std::string formula(const tensor::Expr& expr) const {
    const std::string text = formula_text(expr, [&](int position) { return read(position); });
    return text.size() > max_formula_length ? text.substr(0, max_formula_length) + " ..." : text;
  }

  void print_steps() {
    const std::vector<int> loops = tile_.loops();
    for (const int axis : loops) {
      const bool is_sparse = nest_.sparsity && axis == tile_.k_axis;
      if (is_sparse) {
        out_.open("for the row's blocks that are not zero",
                  fmt::format("{:.0f}% of them", 100 * nest_.sparsity->pattern->density()));
      }
      const Index length = is_sparse              ? nest_.sparsity->pattern->block_columns
                           : axis == tile_.k_axis ? tile_.steps.value
                                                  : nest_.extents[axis].value;
      const bool is_last = axis == loops.back();
      if (length.known() != 1) {
        out_.open(
            fmt::format("{}for {} in range({}{})", nest_.windowed ? "unrolled " : "", nest_.axes[axis].name,
                        is_last && tile_.dot ? "0, " : "",
                        to_string(length) + (is_last && tile_.dot ? fmt::format(", {}", tile_.lanes) : "")),
            is_last && tile_.unroll > 1 ? fmt::format("unroll={}", tile_.unroll) : "");
      }
    }
    for (const auto& [position, panel] : tile_.fills) {
      out_.line(element_of(module_, nest_, nest_.reads[position], panel.buffer) + " = " + read(position),
                "pack_n");
    }
    for (const int position : tile_.prefetched) {
      out_.line("prefetch " + read(position), fmt::format("{} steps ahead", tile_.prefetch_steps));
    }
    const std::vector<const tensor::Expr*> addends = nest_.addends();
    for (std::size_t i = 0; i < std::min(addends.size(), max_shown_addends); ++i) {
      out_.line(accumulation(nest_.reduction, formula(*addends[i])),
                i > 0 ? ""
                      : fmt::format("{} lanes along {}", tile_.lanes,
                                    nest_.axes[tile_.dot ? tile_.k_axis : tile_.column_axis].name));
    }
    if (addends.size() > max_shown_addends) {
      out_.line("...", fmt::format("{} more like these", addends.size() - max_shown_addends));
    }
  }

  void print_store() {
    const std::string output = element_of(module_, nest_, nest_.write, tile_.output.buffer);
    const std::string sums = tile_.partials ? module_.buffers[tile_.partials->buffer].name : output;
    if (tile_.dot) {
      out_.line("acc = reduce_lanes(acc)");
    }
    if (!tile_.is_first.known()) {
      out_.line(accumulation(nest_.reduction, sums), "after the first block");
    }
    if (!tile_.is_last.known() && (tile_.partials || !nest_.epilogue.empty())) {
      out_.line(sums + " = acc", "until the last block");
      out_.open("if " + to_string(tile_.is_last));
    }
    for (const tensor::Expr& step : nest_.epilogue) {
      out_.line("acc = " + formula(step));
    }
    out_.line(output + " = acc", tile_.streams ? "stream" : "");
  }

  PseudoCode& out_;
  const Module& module_;
  const Tile& tile_;
  const Nest& nest_;
};

} // namespace

void print_tile(PseudoCode& out, const Module& module, const Tile& tile) {
  TilePrinter(out, module, tile).print();
}

void print_pack(PseudoCode& out, const Module& module, const Pack& pack) {
  const Buffer& panels = module.buffers[pack.panel.buffer];
  out.line(
      fmt::format("{} = pack({}, {})", panels.name, module.buffers[pack.source.buffer].name,
                  box_text(*pack.nest, {{pack.axis, pack.width.value}, {pack.k_axis, pack.steps.value}})),
      format_bytes(panels.bytes()) + " in all");
}

void print_copy(PseudoCode& out, const Module& module, const Copy& copy) {
  std::vector<std::string> sources{module.buffers[copy.source.tensor].name};
  for (const tensor::Lookup& lookup : tensor::Stage{.reads = {copy.source}}.lookups()) {
    sources.push_back(module.buffers[lookup.tensor].name);
  }
  const Buffer& buffer = module.buffers[copy.buffer];
  out.line(
      fmt::format("{} = {}({})", buffer.name, sources.size() > 1 ? "gather" : "copy", join(sources, ", ")),
      format_bytes(buffer.bytes()));
}

void print_formula(PseudoCode& out, const Module& module, const Nest& nest) {
  const auto text = [&](int position) {
    const Operand& operand = position == tensor::result_read ? nest.write : nest.reads[position];
    return element_of(module, nest, operand, operand.view.buffer);
  };
  const std::string output = text(tensor::result_read);
  out.line(fmt::format("{} {} {}", output, to_string(nest.reduction), formula_text(nest.value, text)));
  for (const tensor::Expr& step : nest.epilogue) {
    out.line(output + " = " + formula_text(step, text));
  }
}

} // namespace ridgeline::ir
