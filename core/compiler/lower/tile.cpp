#include "core/compiler/lower/tile.h"

#include <utility>

namespace ridgeline::lower {
namespace {

int add_table(ir::Module& module, const std::string& name, const std::vector<std::int32_t>& entries,
              std::int64_t factor) {
  ir::Buffer table{
      .name = name, .memory = ir::Memory::table, .type = Type::i32, .elements = std::ssize(entries)};
  for (const std::int32_t entry : entries) {
    table.table.push_back(static_cast<double>(entry * factor));
  }
  return module.add_buffer(std::move(table));
}

// Gives the tables of NestLoops.
std::pair<int, int> add_pattern(ir::Module& module, const tensor::Pattern& pattern) {
  const int starts = add_table(module, "block_starts", pattern.starts, 1);
  return {starts, add_table(module, "block_columns", pattern.places, pattern.block_columns)};
}

class NestTiler {
public:
  NestTiler(ir::Module& module, ir::Builder& out, NestLoops& loops)
      : module_(module), out_(out), l_(loops), nest_(*loops.nest), t_(loops.compute->tiling),
        outer_(t_.n_blocks_outer ? l_.n : l_.m), inner_(t_.n_blocks_outer ? l_.m : l_.n) {}

  void write(const Index& part) {
    const std::vector<Index> parts = ir::digits_of(part, {t_.batch_parts, t_.m.parts, t_.n.parts});
    share_tiles(l_.m, parts[1]);
    share_tiles(l_.n, parts[2]);
    const std::vector<int>& batch_axes = l_.compute->roles.batch_axes;
    const ir::Span batches = share_of(out_, "batch", count_of(batch_axes), parts[0], t_.batch_parts);
    out_.loop("batch", batches.count, "", [&](const Index& i) {
      l_.batch = batches.first + i;
      l_.set_digits(out_, l_.corner, batch_axes, l_.batch);
      for_blocks(outer_, [&] { for_k_blocks([&] { for_blocks(inner_, [&] { write_block(); }); }); });
    });
  }

private:
  using Body = std::function<void()>;

  [[nodiscard]] Index count_of(const std::vector<int>& axes) const {
    Index count = 1;
    for (const int axis : axes) {
      count = count * nest_.extents[axis].value;
    }
    return count;
  }

  void share_tiles(SideLoops& loops, const Index& part) {
    loops.along =
        out_.let(loops.name() + "_tiles", divide_up(nest_.extents[loops.role->axis].value, loops.side->tile));
    loops.part = share_of(out_, loops.name() + "_part", loops.along * count_of(loops.role->outer_axes), part,
                          loops.side->parts);
  }

  void for_blocks(SideLoops& loops, const Body& body) {
    const std::int64_t size = loops.side->block;
    const Index& tiles = loops.part.count;
    out_.loop(loops.name() + "_block", divide_up(tiles, size), loops.block_knob(), [&](const Index& i) {
      loops.block = {loops.part.first + i * size,
                     tiles.is_multiple_of(size)
                         ? Index(size)
                         : out_.let(loops.name() + "_count", min(tiles - i * size, size),
                                    tensor::Range{1, std::min(size, tiles.high())})};
      body();
    });
  }

  void for_k_blocks(const Body& body) {
    const ir::Extent& whole = nest_.extents[t_.k_axis];
    const Index count = divide_up(whole.value, t_.k_block);
    out_.loop("k_block", count, "kc", [&](const Index& i) {
      l_.corner[t_.k_axis] = i * t_.k_block;
      is_first_ = equal(i, 0);
      l_.is_last = equal(i, count - 1);
      l_.steps = out_.let(nest_.axes[t_.k_axis].name + "_length", whole.piece(i, t_.k_block));
      body();
    });
  }

  void write_block() {
    ir::Tile tile{.nest = l_.nest,
                  .row_axis = l_.m.role->axis,
                  .column_axis = l_.n.role->axis,
                  .k_axis = t_.k_axis,
                  .dot = t_.dot,
                  .lanes = t_.lanes,
                  .unroll = t_.unroll,
                  .steps = l_.steps,
                  .corner = l_.corner,
                  .is_first = is_first_,
                  .is_last = l_.is_last,
                  .streams = t_.stream};
    const auto for_tiles = [&](SideLoops& loops, const Body& body) {
      out_.loop(loops.name() + "_tile", loops.block.count, loops.tile_knob(), [&](const Index& i) {
        loops.tile = loops.block.first + i;
        (loops.is_rows ? tile.rows : tile.columns) = l_.locate(out_, tile.corner, loops, loops.tile);
        body();
      });
    };
    for_tiles(t_.n_tiles_outer ? l_.n : l_.m,
              [&] { for_tiles(t_.n_tiles_outer ? l_.m : l_.n, [&] { write_tile(tile); }); });
  }

  void write_tile(ir::Tile tile) {
    for (const ir::Operand& read : nest_.reads) {
      tile.reads.push_back(moved(read.view, tile.corner));
    }
    tile.output = moved(nest_.write.view, tile.corner);
    if (t_.scratch_partials) {
      tile.partials = partials();
    }
    if (nest_.sparsity) {
      tile.sparse = block_row(out_, module_, l_.starts, l_.columns, tile.corner[nest_.sparsity->blocks_axis]);
    }
    out_.add(std::move(tile));
  }

  // Each tile that is begun and not finished has a slot.
  ir::View partials() {
    const std::int64_t pitch = t_.vectors * (t_.dot ? 1 : t_.lanes);
    const std::int64_t slot_elements = t_.m.tile * pitch;
    const Index slot =
        (inner_.tile - inner_.part.first) * outer_.side->block + (outer_.tile - outer_.block.first);
    ir::View view{
        module_.add_buffer({.name = nest_.name + "_sums",
                            .memory = ir::Memory::scratch,
                            .type = nest_.type,
                            .elements = outer_.side->block * inner_.side->part_tiles() * slot_elements}),
        slot * slot_elements, Point(nest_.axes.size()), true};
    view.strides[l_.m.role->axis] = pitch;
    view.strides[l_.n.role->axis] = 1;
    return view;
  }

  ir::Module& module_;
  ir::Builder& out_;
  NestLoops& l_;
  const ir::Nest& nest_;
  const schedule::Tiling& t_;
  SideLoops& outer_; // By the loops over blocks.
  SideLoops& inner_;
  Index is_first_;
};

void for_parts(ir::Builder& out, std::int64_t parts, const std::string& knob,
               const std::function<void(const Index&)>& body) {
  out.loop("part", parts, knob, body, parts > 1 ? ir::Loop::Kind::parallel : ir::Loop::Kind::serial);
}

void write_stage(Lowering& lowering, ir::Builder& out, const schedule::Compute& compute, bool is_fused) {
  const int number = static_cast<int>(lowering.nests.size());
  NestLoops& loops = lowering.nests.emplace_back(NestLoops{.compute = &compute,
                                                           .m = {&compute.tiling.m, &compute.roles.m, true},
                                                           .n = {&compute.tiling.n, &compute.roles.n, false},
                                                           .corner = Point(compute.nest.axes.size())});
  if (compute.nest.sparsity) {
    std::tie(loops.starts, loops.columns) = add_pattern(lowering.module, *compute.nest.sparsity->pattern);
  }
  out.add(ir::Stage{compute.nest.name, number, is_fused, out.collect([&] {
                      // Named once, so that the loops below are short to read and cheap to run.
                      ir::Nest nest = compute.nest;
                      for (std::size_t axis = 0; axis < nest.axes.size(); ++axis) {
                        nest.extents[axis] = out.let(nest.axes[axis].name + "_extent", nest.extents[axis]);
                      }
                      loops.nest = std::make_shared<const ir::Nest>(std::move(nest));
                      for_parts(out, compute.tiling.parts(), "split", [&](const Index& part) {
                        NestTiler(lowering.module, out, loops).write(part);
                        if (compute.tiling.stream && !is_fused) {
                          out.add(ir::Fence{});
                        }
                      });
                    })});
}

void write_group(Lowering& lowering, ir::Builder& out, const schedule::Stages<schedule::Compute>& group,
                 std::int64_t parts) {
  for_parts(out, parts, "", [&](const Index& part) {
    const ir::Span turns = share_of(out, "block", group.loop.turns(), part, parts);
    out.loop("block", turns.count, "fuse", [&](const Index& i) {
      std::vector<Index> radices;
      std::ranges::transform(group.loop.digits, std::back_inserter(radices),
                             &schedule::GroupLoop::Digit::count);
      const std::vector<Index> digits = ir::digits_of(turns.first + i, radices);
      for (std::size_t digit = 0; digit < digits.size(); ++digit) {
        if (const Index& variable = group.loop.digits[digit].variable; !variable.known()) {
          out.add(ir::Let{variable, digits[digit]});
        }
      }
      for (const schedule::Compute& compute : group.stages) {
        write_stage(lowering, out, compute, true);
      }
    });
    // A thread sees its own streaming stores, so they may drain while the next block is computed.
    if (std::ranges::any_of(group.stages, [](const schedule::Compute& each) { return each.tiling.stream; })) {
      out.add(ir::Fence{});
    }
  });
}

ir::Function function_of(Lowering& lowering, const schedule::Step& step, ir::Phase phase) {
  ir::Builder out;
  std::string name = "copy";
  if (const auto* copy = std::get_if<ir::Copy>(&step.work)) {
    write_copy(lowering.module, out, *copy, step.parts);
  } else if (const auto& group = std::get<schedule::Stages<schedule::Compute>>(step.work); group.is_fused()) {
    name = "fused." + group.stages.back().nest.name;
    write_group(lowering, out, group, step.parts);
  } else {
    name = lowering.plan.buffers[step.written()].is_guard ? "guard"
                                                          : "compute." + group.stages.front().nest.name;
    write_stage(lowering, out, group.stages.front(), false);
  }
  phase = lowering.plan.is_setup(step) ? ir::Phase::setup : phase;
  return {(phase == ir::Phase::fallback ? "fallback." : "") + name, phase, out.take()};
}

} // namespace

void write_copy(ir::Module& module, ir::Builder& out, const ir::Copy& copy, std::int64_t parts) {
  std::vector<Index> radices;
  Index count = 1;
  for (std::size_t axis = 0; axis + 1 < copy.axes.size(); ++axis) {
    count = count * radices.emplace_back(copy.extents[axis].value);
  }
  for_parts(out, parts, "", [&](const Index& part) {
    const ir::Span lines = share_of(out, "line", count, part, parts);
    out.loop("line", lines.count, "", [&](const Index& i) {
      ir::CopyLine line{copy, ir::digits_of(lines.first + i, radices)};
      if (copy.pattern) {
        const auto [starts, columns] = add_pattern(module, *copy.pattern);
        line.sparse = block_row(out, module, starts, columns, line.point.front() / copy.pattern->block_rows);
      }
      out.add(std::move(line));
    });
  });
}

void tile(Lowering& lowering) {
  const schedule::CpuPlan& plan = lowering.plan;
  ir::Module& module =
      lowering.module = {.target = plan.target, .lane_type = plan.type, .buffers = plan.buffers};
  for (const auto& [steps, phase] :
       {std::pair(&plan.steps, ir::Phase::call), std::pair(&plan.fallback, ir::Phase::fallback)}) {
    for (const schedule::Step& step : *steps) {
      module.functions.push_back(function_of(lowering, step, phase));
    }
  }
  std::ranges::stable_sort(module.functions, {}, &ir::Function::phase);
}

} // namespace ridgeline::lower
