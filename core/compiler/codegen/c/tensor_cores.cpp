#include "core/compiler/codegen/c/tensor_cores.h"

namespace ridgeline::codegen::gpu {

using ir::gpu::fragment;
using ir::gpu::warp_threads;

std::int64_t WarpSums::fragments(Group side) const {
  return (side == rows ? tile_.rows : tile_.columns) / fragment;
}

Index WarpSums::start(Group side, const Index& which) const {
  return (side == rows ? tile_.first_row : tile_.first_column) + which * fragment;
}

void WarpSums::each_fragment(
    const std::function<void(const std::string&, const Index&, const Index&)>& visit) const {
  out_.unrolled("i", fragments(rows), [&](const Index& i) {
    out_.unrolled("j", fragments(columns), [&](const Index& j) {
      visit(fmt::format("acc[{}][{}]", index_text(i), index_text(j)), i, j);
    });
  });
}

void WarpSums::write(const ir::gpu::StartSums& /*start*/) const {
  out_.require("#include <mma.h>");
  out_.require("namespace wmma = nvcuda::wmma;");
  out_.line("wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc[{}][{}];", fragments(rows),
            fragments(columns));
  each_fragment([&](const std::string& sum, const Index&, const Index&) {
    out_.line("wmma::fill_fragment({}, 0.0f);", sum);
  });
}

void WarpSums::load_fragments(const ir::gpu::SharedTile& staged, const Index& term) const {
  const bool is_left = staged.side == rows;
  out_.line("wmma::fragment<wmma::matrix_{0}, 16, 16, 16, {1}, wmma::{2}_major> {0}[{3}];",
            is_left ? "a" : "b", out_.type(staged.type), staged.lines_are_k == is_left ? "col" : "row",
            fragments(staged.side));
  out_.unrolled(is_left ? "i" : "j", fragments(staged.side), [&](const Index& which) {
    out_.line("wmma::load_matrix_sync({}[{}], &{}[{}], {});", is_left ? "a" : "b", index_text(which),
              frame_.buffers[staged.buffer].name, out_.spell(staged.offset(start(staged.side, which), term)),
              staged.pitch);
  });
}

void WarpSums::write(const ir::gpu::AddTerm& term) const {
  for (const ir::gpu::SharedTile& staged : term.staged) {
    load_fragments(staged, term.staged_term);
  }
  each_fragment([&](const std::string& sum, const Index& i, const Index& j) {
    out_.line("wmma::mma_sync({0}, a[{1}], b[{2}], {0});", sum, index_text(i), index_text(j));
  });
}

void WarpSums::write(const ir::gpu::StoreSums& store) const {
  constexpr std::int64_t square = fragment * fragment;
  const Array patches = frame_.array(store.shared.value());
  const Index patch = tile_.warp.value() * square;
  const Register result{"result", patches.type, std::min(frame_.block.vector, square / warp_threads)};
  each_fragment([&](const std::string& sum, const Index& i, const Index& j) {
    out_.line("wmma::store_matrix_sync(&{}[{}], {}, 16, wmma::mem_row_major);", patches.name,
              index_text(patch), sum);
    out_.line("__syncwarp();");
    out_.unrolled("pass", square / warp_threads / result.width, [&](const Index& pass) {
      const Index element = (pass * warp_threads + frame_.block.thread % warp_threads) * result.width;
      out_.line("{} result;", out_.type(result.type, result.width));
      load(out_, result, patches, [&](const Index& lane, bool) { return Location{patch + element + lane}; });
      frame_.finish(result, frame_.block.point(start(rows, i) + element / fragment,
                                               start(columns, j) + element % fragment));
    });
    out_.line("__syncwarp();");
  });
}

} // namespace ridgeline::codegen::gpu
