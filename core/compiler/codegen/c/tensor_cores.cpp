#include "core/compiler/codegen/c/tensor_cores.h"

#include "core/compiler/codegen/c/staging.h"

namespace ridgeline::codegen::gpu {
namespace {

using namespace schedule::gpu;

constexpr std::int64_t square = fragment * fragment;

// A warp's part of the block's rows, or of its columns.
struct Strip {
  const char* index;
  std::int64_t fragments;
  Sum first;

  [[nodiscard]] Sum start(const Sum& which) const { return first + which * fragment; }
};

void load_fragments(Writer& out, const StagedTile& tile, const Strip& strip, const Sum& buffer,
                    const Sum& term) {
  const bool is_left = tile.side == rows;
  out.line("wmma::fragment<wmma::matrix_{0}, 16, 16, 16, {1}, wmma::{2}_major> {0}[{3}];",
           is_left ? "a" : "b", out.type(tile.type), tile.lines_are_k == is_left ? "col" : "row",
           strip.fragments);
  out.unrolled(strip.index, strip.fragments, [&](const Sum& which) {
    out.line("wmma::load_matrix_sync({}[{}], &{}[{}], {});", is_left ? "a" : "b", which.text(),
             tile.array.name, out.spell(tile.offset(buffer, strip.start(which), term)), tile.pitch);
  });
}

// Which thread holds which element of a fragment is not specified, so each passes through shared memory.
void finish_fragment(const Frame& frame, const Array& patches, const Sum& patch, const Sum& row,
                     const Sum& column) {
  Writer& out = frame.out;
  const Register result{"result", patches.type, std::min(frame.tiling.vector, square / warp_threads)};
  out.unrolled("pass", square / warp_threads / result.width, [&](const Sum& pass) {
    const Sum element = (pass * warp_threads + frame.thread % warp_threads) * result.width;
    out.line("{} result;", out.type(result.type, result.width));
    load(out, result, patches, [&](const Sum& lane, bool) { return Location{patch + element + lane}; });
    frame.finish(result, frame.point(row + element / fragment, column + element % fragment));
  });
}

} // namespace

void write_tensor_core_body(Frame& frame) {
  Writer& out = frame.out;
  const Tiling& tiling = frame.tiling;
  const std::vector<StagedTile> tiles = declare_tiles(frame);
  const Array patches = frame.share("patches", Type::f32, tiling.threads() / warp_threads * square);
  out.require("#include <mma.h>");
  out.require("namespace wmma = nvcuda::wmma;");

  const Sum warp = out.declare("warp", frame.thread / warp_threads);
  const std::int64_t warps_n = tiling.threads_n / warp_columns;
  const std::int64_t height = tiling.tile_m * warp_rows;
  const std::int64_t width = tiling.tile_n * warp_columns;
  const Strip down{"i", height / fragment, out.declare("warp_m", warp / warps_n) * height};
  const Strip across{"j", width / fragment, out.declare("warp_n", warp % warps_n) * width};
  const auto each_fragment =
      [&](const std::function<void(const std::string&, const Sum&, const Sum&)>& visit) {
        out.unrolled("i", down.fragments, [&](const Sum& i) {
          out.unrolled("j", across.fragments,
                       [&](const Sum& j) { visit(fmt::format("acc[{}][{}]", i.text(), j.text()), i, j); });
        });
      };

  out.line("wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc[{}][{}];", down.fragments,
           across.fragments);
  each_fragment([&](const std::string& sum, const Sum&, const Sum&) {
    out.line("wmma::fill_fragment({}, 0.0f);", sum);
  });
  staged_loop(frame, tiles, [&](const Sum& buffer, const Sum&) {
    out.loop("k", tiling.tile_k / fragment, tiling.unroll / fragment, [&](const Sum& k) {
      for (const StagedTile& tile : tiles) {
        load_fragments(out, tile, tile.side == rows ? down : across, buffer, k * fragment);
      }
      each_fragment([&](const std::string& sum, const Sum& i, const Sum& j) {
        out.line("wmma::mma_sync({0}, a[{1}], b[{2}], {0});", sum, i.text(), j.text());
      });
    });
  });
  each_fragment([&](const std::string& sum, const Sum& i, const Sum& j) {
    out.line("wmma::store_matrix_sync(&patches[{}], {}, 16, wmma::mem_row_major);", (warp * square).text(),
             sum);
    out.line("__syncwarp();");
    finish_fragment(frame, patches, warp * square, down.start(i), across.start(j));
    out.line("__syncwarp();");
  });
}

} // namespace ridgeline::codegen::gpu
