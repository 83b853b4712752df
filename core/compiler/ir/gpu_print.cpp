#include "core/compiler/ir/gpu_print.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::ir::gpu {
namespace {

class LeafPrinter {
public:
  LeafPrinter(PseudoCode& out, const Module& module) : out_(out), module_(module) {}

  void print(const StartSums& start) {
    const RegisterTile& tile = *start.tile;
    const Nest& nest = tile.block->nest;
    std::vector<std::string> sides;
    for (const auto& [group, length] : {std::pair(rows, tile.rows), std::pair(columns, tile.columns)}) {
      if (!nest.groups[group].empty()) {
        sides.push_back(fmt::format("{}:{}", axis_names(nest.groups[group], nest.axes), length));
      }
    }
    const bool reduces = nest.reduction != tensor::Reduction::none;
    out_.line(fmt::format("acc = {}tile({}){}", tile.warp ? "warp_" : "", join(sides, ", "),
                          reduces ? fmt::format(" of {}", identity(nest.reduction, nest.type)) : ""),
              "tile_m, tile_n");
  }

  void print(const AddTerm& term) {
    const RegisterTile& tile = *term.tile;
    const Nest& nest = tile.block->nest;
    for (std::size_t read = 0; read < nest.value_reads; ++read) {
      if (std::ranges::count(term.staged, read, &SharedTile::read) == 0) {
        print_prologue(nest, nest.reads[read]);
      }
    }
    const std::string value = formula_text(nest.value, [&](int read) {
      const auto staged = std::ranges::find(term.staged, static_cast<std::size_t>(read), &SharedTile::read);
      return staged != term.staged.end()
                 ? fmt::format("{}[{}]", name_of(*staged), to_string(term.staged_term))
                 : element(nest, nest.reads[read]);
    });
    const std::string along = axis_names(nest.groups[tile.lanes], nest.axes);
    out_.line(accumulation(nest.reduction, value),
              tile.warp                ? "on tensor cores"
              : tile.block->vector > 1 ? fmt::format("{} lanes along {}", tile.block->vector, along)
                                       : "");
  }

  void print(const ReduceThreads& reduce) {
    out_.line(
        fmt::format("{} = reduce_threads(acc, {})", module_.buffers[reduce.partials].name, reduce.threads_k),
        "threads_k");
  }

  void print(const StoreSums& store) {
    const Nest& nest = store.tile->block->nest;
    if (store.shared) {
      const std::string& name = module_.buffers[*store.shared].name;
      out_.line(store.tile->warp ? fmt::format("acc = through({}, acc)", name) : "acc = " + name);
    }
    for (std::size_t read = nest.value_reads; read < nest.reads.size(); ++read) {
      print_prologue(nest, nest.reads[read]);
    }
    for (const tensor::Expr& step : nest.epilogue) {
      out_.line("acc = " + formula_text(step, [&](int read) {
                  return read == tensor::result_read ? "acc" : element(nest, nest.reads[read]);
                }));
    }
    out_.line(element(nest, nest.write) + " = acc");
  }

  void print(const StageTiles& copy) {
    const Nest& nest = copy.block->nest;
    for (const SharedTile& tile : copy.tiles) {
      const Access& read = nest.reads[tile.read];
      std::vector<std::string> sources;
      for_each_access(read, [&](const Access& each) {
        if (!each.prologue && (&each == &read || module_.buffers[each.buffer].memory != Memory::iota)) {
          sources.push_back(element(nest, each));
        }
      });
      sources.push_back(to_string(copy.step));
      const std::string held = fmt::format("next{}", tile.read);
      const std::string fetch = fmt::format("fetch({})", join(sources, ", "));
      const bool puts = copy.part == StageTiles::Part::put || copy.part == StageTiles::Part::whole;
      const bool puts_at_once = copy.part == StageTiles::Part::whole && !read.prologue;
      if (copy.part != StageTiles::Part::put && !puts_at_once) {
        out_.line(fmt::format("{} = {}", held, fetch));
      }
      if (puts) {
        out_.line(name_of(tile) + " = " +
                      (read.prologue  ? prologue_text(nest, read)
                       : puts_at_once ? fetch
                                      : held),
                  format_bytes(module_.buffers[tile.buffer].bytes()) + " shared" +
                      (read.prologue ? ", inline from " + held : ""));
      }
    }
  }

  void print(const Barrier& /*barrier*/) { out_.line("barrier"); }

private:
  [[nodiscard]] std::string prologue_text(const Nest& nest, const Access& read) const {
    return formula_text(*read.prologue, [&](int part) { return element(nest, read.parts[part]); });
  }

  void print_prologue(const Nest& nest, const Access& read) {
    if (read.prologue) {
      out_.line(element(nest, read) + " = " + prologue_text(nest, read), "inline");
    }
  }

  [[nodiscard]] std::string name_of(const SharedTile& tile) const {
    return module_.buffers[tile.buffer].name + (tile.copy.known() ? "" : "[" + to_string(tile.copy) + "]");
  }

  // "T[I[i],j/2]". Its indices are in the order of their strides.
  [[nodiscard]] std::string element(const Nest& nest, const Access& access) const {
    const Buffer& buffer = module_.buffers[access.buffer];
    if (access.panels) {
      std::vector<int> axes;
      for (const Group group : {batch, access.panels->across, access.panels->along}) {
        std::ranges::copy_if(nest.groups[group], std::back_inserter(axes),
                             [&](int) { return access.uses[group]; });
      }
      return fmt::format("{}[{}]", buffer.name, axis_names(axes, nest.axes));
    }
    // Each quotient and lookup counts as one more axis.
    tensor::Affine offset = access.offset.affine;
    std::vector<Axis> axes = nest.axes;
    offset.factors.resize(axes.size());
    for (std::size_t axis = 0; axis < access.origins.size(); ++axis) {
      axes[axis].extent = std::max<std::int64_t>(axes[axis].extent, access.origins[axis].known() ? 1 : 2);
    }
    const std::vector<Axis> own = axes;
    for (const tensor::Quotient& quotient : access.offset.quotients) {
      const std::int64_t count =
          quotient.remainder ? quotient.divisor : range_of(quotient.of, own).high / quotient.divisor + 1;
      axes.push_back(
          {fmt::format(fmt::runtime(buffer.memory == Memory::iota && std::abs(quotient.factor) > 1
                                        ? "({}{}{})"
                                        : "{}{}{}"),
                       index_text(quotient.of, own), quotient.remainder ? "%" : "/", quotient.divisor),
           std::max<std::int64_t>(count, 2)});
      offset.factors.push_back(quotient.factor);
    }
    for (const tensor::Lookup& lookup : access.offset.lookups) {
      axes.push_back({element_text(module_.buffers[lookup.tensor].name, lookup.indices.front().factors, own),
                      std::max<std::int64_t>(lookup.size, 2)});
      offset.factors.push_back(lookup.factor);
    }
    return buffer.memory == Memory::iota ? index_text(offset, axes)
                                         : element_text(buffer.name, offset.factors, axes);
  }

  PseudoCode& out_;
  const Module& module_;
};

} // namespace

void print_leaf(PseudoCode& out, const Module& module, const Leaf& leaf) {
  leaf.visit([&](const auto& each) { LeafPrinter(out, module).print(each); });
}

std::string range_text(const Loop& loop) {
  return loop.stepping.first.known() == 0 && loop.stepping.stride == 1
             ? to_string(loop.count)
             : fmt::format("{}, {}, {}", to_string(loop.stepping.first), to_string(loop.count),
                           loop.stepping.stride);
}

} // namespace ridgeline::ir::gpu
