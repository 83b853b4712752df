#include "core/compiler/codegen/c/kernel.h"

#include "core/base/text.h"
#include "core/compiler/codegen/c/register_tile.h"
#include "core/compiler/codegen/c/tensor_cores.h"

#include <algorithm>
#include <set>

namespace ridgeline::codegen::gpu {
namespace {

using namespace schedule::gpu;

constexpr const char* place_function =
    R"(// A negative index counts from the end. One that is out of range gives the size.
{0} inline int place({1} index, int size) {{
  index += index < 0 ? size : 0;
  return index >= 0 && index < size ? (int)index : size;
}})";

std::string within_k(const Frame& frame, const Sum& term) {
  return inside(frame.out, {{frame.origin[reduced] + term, frame.traits.extents[reduced]}});
}

void write_direct_body(Frame& frame) {
  Writer& out = frame.out;
  const Tiling& tiling = frame.tiling;
  std::optional<Array> partials;
  if (tiling.threads_k > 1) {
    partials =
        frame.share("partials", frame.traits.arithmetic, tiling.threads() * tiling.tile_m * tiling.tile_n);
  }
  const RegisterTile tile(frame);
  const std::int64_t lanes = frame.geometry.lanes == reduced ? tiling.vector : 1;
  out.loop("step", frame.geometry.steps, 1, [&](const Sum& step) {
    out.unrolled("k", tiling.unroll, [&](const Sum& k) {
      const Sum term = step * frame.geometry.step + (k * tiling.threads_k + tile.thread_k()) * lanes;
      out.when(within_k(frame, term), [&] { tile.add_term(term); });
    });
  });
  tile.finish(partials);
}

void write_staged_body(Frame& frame) {
  Writer& out = frame.out;
  const std::vector<StagedTile> tiles = declare_tiles(frame);
  const RegisterTile tile(frame);
  // The zeros past the end of the reduction then make each term there zero.
  const bool adds_zeros = frame.nest.is_sum_of_products() && tiles.size() == frame.nest.value_reads;
  staged_loop(frame, tiles, [&](const Sum& buffer, const Sum& first) {
    out.loop("k", frame.tiling.tile_k, frame.tiling.unroll, [&](const Sum& k) {
      out.when(adds_zeros ? "" : within_k(frame, first + k),
               [&] { tile.add_term(first + k, tiles, buffer, k); });
    });
  });
  tile.finish(std::nullopt);
}

void write_tile(Frame& frame, const Sum& tile) {
  frame.place_block(tile);
  const std::int64_t method = frame.tiling.method;
  (method == direct   ? write_direct_body
   : method == staged ? write_staged_body
                      : write_tensor_core_body)(frame);
}

// Knowing that an index is not negative, the compiler divides it with fewer instructions.
void assume_below(Writer& out, const char* index, std::int64_t count) {
  if (out.is_cuda() && count > 1) {
    out.line("__builtin_assume({0} >= 0 && {0} < {1});", index, count);
  }
}

void write_comment(const Frame& frame) {
  std::vector<std::string> parts;
  for (const Group group : all_groups) {
    std::vector<std::string> names;
    for (const int axis : frame.nest.groups[group]) {
      names.push_back(frame.nest.axes[axis].name);
    }
    constexpr std::array words{"batches", "rows", "columns", "terms"};
    if (!names.empty()) {
      parts.push_back(
          fmt::format("{} {} ({})", frame.traits.extents[group], words.at(group), join(names, ", ")));
    }
  }
  const Tiling& tiling = frame.tiling;
  frame.out.line("// {}: {}.", frame.nest.name, parts.empty() ? "one element" : join(parts, ", "));
  frame.out.line("// {} blocks of {} threads. A block's tile is {} x {}, and a thread's {} x {}.",
                 frame.geometry.blocks, tiling.threads(), tiling.block(rows), tiling.block(columns),
                 tiling.tile_m, tiling.tile_n);
}

std::string signature(const Frame& frame, const std::string& name, const std::set<int>& buffers) {
  Writer& out = frame.out;
  std::vector<std::string> parameters;
  for (const int buffer : buffers) {
    // Told that nothing else writes a staged input, NVIDIA's compiler moves its loads past the barrier and
    // down to their use, which undoes the prefetch.
    const bool is_staged = frame.tiling.method != direct &&
                           std::ranges::any_of(frame.traits.shareable, [&](const SharedTile& tile) {
                             return frame.nest.reads[tile.read].buffer == buffer;
                           });
    parameters.push_back(fmt::format("{}{}{}* {}{}", out.is_cuda() ? "" : "__global ",
                                     buffer == frame.nest.write.buffer ? "" : "const ",
                                     out.type(frame.buffers[buffer].type),
                                     is_staged       ? ""
                                     : out.is_cuda() ? "__restrict__ "
                                                     : "restrict ",
                                     frame.buffers[buffer].name));
  }
  const std::string head =
      out.is_cuda() ? fmt::format("extern \"C\" __global__ void __launch_bounds__({}, {})\n",
                                  frame.tiling.threads(), frame.tiling.resident)
                    : fmt::format("__kernel __attribute__((reqd_work_group_size({}, 1, 1))) void\n",
                                  frame.tiling.threads());
  return fmt::format("{}{}({})", head, name, join(parameters, ",\n" + std::string(name.size() + 1, ' ')));
}

} // namespace

Launch write_kernel(Writer& out, const GpuPlan& plan, const GpuKernel& kernel, const Gpu& gpu) {
  Frame frame(out, plan, kernel, gpu);
  const Geometry& geometry = frame.geometry;
  std::set<int> buffers{kernel.nest.write.buffer};
  for (const schedule::gpu::Access& read : kernel.nest.reads) {
    if (!plan.buffers[read.buffer].is_iota) {
      buffers.insert(read.buffer);
    }
  }
  for (const auto& [position, buffer] : kernel.nest.index_buffers) {
    buffers.insert(position);
    out.require(fmt::format(place_function, out.is_cuda() ? "__device__" : "static", out.type(Type::i64)));
  }
  write_comment(frame);
  out.block(signature(frame, kernel.name, buffers), [&] {
    const char* block = out.is_cuda() ? "blockIdx.x" : "get_group_id(0)";
    const char* type = geometry.tiles + geometry.blocks > INT32_MAX ? "wide" : "int";
    if (kernel.tiling.threads() > 1) {
      out.line("const int thread = {};", out.is_cuda() ? "threadIdx.x" : "get_local_id(0)");
      assume_below(out, "thread", kernel.tiling.threads());
    }
    const auto body = [&] {
      assume_below(out, "tile", geometry.tiles);
      write_tile(frame, variable("tile", geometry.tiles));
    };
    if (geometry.blocks < geometry.tiles) {
      out.block(fmt::format("for ({} tile = {}; tile < {}; tile += {})", type, block, geometry.tiles,
                            geometry.blocks),
                body);
      return;
    }
    if (geometry.tiles > 1) {
      out.line("const {} tile = {};", geometry.tiles - 1 > INT32_MAX ? "wide" : "int", block);
    }
    body();
  });

  Launch launch{.kernel = kernel.name,
                .grid = {geometry.blocks, 1, 1},
                .block = {kernel.tiling.threads(), 1, 1},
                .shared_bytes = frame.has_dynamic_shared() ? frame.shared_bytes : 0};
  for (const int buffer : buffers) {
    launch.operands.push_back({.buffer = buffer, .type = plan.buffers[buffer].type});
  }
  return launch;
}

} // namespace ridgeline::codegen::gpu
