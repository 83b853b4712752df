#include "core/compiler/codegen/c/register_tile.h"

#include "core/compiler/codegen/c/formula.h"

#include <algorithm>
#include <numeric>

namespace ridgeline::codegen::gpu {

using namespace schedule::gpu;

RegisterTile::RegisterTile(const Frame& frame)
    : frame_(frame), out_(frame.out), tiling_(frame.tiling),
      column_lanes_(frame.geometry.lanes == columns ? tiling_.vector : 1),
      vectors_(tiling_.tile_n / column_lanes_),
      row_lanes_(tiling_.method == staged && !frame.gpu.is_cpu ? std::gcd(tiling_.tile_m, tiling_.vector)
                                                               : tiling_.tile_m) {
  // Neighbouring threads go the way that the lanes do.
  const bool is_k_first = frame.geometry.lanes == reduced;
  const std::int64_t plane = tiling_.threads_m * tiling_.threads_n;
  const Sum in_plane = is_k_first ? frame.thread / tiling_.threads_k : frame.thread % plane;
  Sum m = in_plane / tiling_.threads_n;
  Sum n = in_plane % tiling_.threads_n;
  if (tiling_.warp_n > 0) {
    const std::int64_t warps_n = tiling_.threads_n / tiling_.warp_n;
    m = in_plane / (warp_threads * warps_n) * (warp_threads / tiling_.warp_n) +
        in_plane % warp_threads / tiling_.warp_n;
    n = in_plane / warp_threads % warps_n * tiling_.warp_n + in_plane % tiling_.warp_n;
  }
  thread_m_ = out_.declare("thread_m", m);
  thread_n_ = out_.declare("thread_n", n);
  thread_k_ = out_.declare("thread_k", is_k_first ? frame.thread % tiling_.threads_k : frame.thread / plane);

  const Type type = frame.traits.arithmetic;
  out_.line("{} acc[{}][{}];", out_.type(type, tiling_.vector), tiling_.tile_m, vectors_);
  if (frame.nest.reduction != tensor::Reduction::none) {
    const std::string start = Formula(out_, type, tiling_.vector).identity(frame.nest.reduction);
    each_sum([&](const Sum& i, const Sum& j) {
      out_.across_lanes(tiling_.vector, [&](const std::string& lane) {
        out_.line("{}{} = {};", sum(i, j).name, lane, start);
      });
    });
  }
}

Sum RegisterTile::row(const Sum& i) const {
  return i / row_lanes_ * (row_lanes_ * tiling_.threads_m) + thread_m_ * row_lanes_ + i % row_lanes_;
}

// On a GPU, neighbouring threads take neighbouring vectors. A CPU's thread keeps to its own cache
// lines.
Sum RegisterTile::column(const Sum& j) const {
  return (frame_.gpu.is_cpu ? thread_n_ * vectors_ + j : j * tiling_.threads_n + thread_n_) * column_lanes_;
}

Register RegisterTile::sum(const Sum& i, const Sum& j) const {
  return {fmt::format("acc[{}][{}]", i.text(), j.text()), frame_.traits.arithmetic, tiling_.vector};
}

Register RegisterTile::operand(std::size_t read, const Sum& i, const Sum& j) const {
  const std::array<bool, 4>& uses = frame_.nest.reads[read].uses;
  const bool is_staged = tiling_.method == staged && frame_.nest.side_of(read);
  const std::string index = uses[columns] && !uses[rows] ? "[" + j.text() + "]"
                            : is_staged                  ? "[" + i.text() + "]"
                                                         : "";
  return {frame_.name("r", read) + index,
          arithmetic_type(frame_.buffers[frame_.nest.reads[read].buffer].type),
          uses[frame_.geometry.lanes] ? tiling_.vector : 1};
}

void RegisterTile::each_sum(const Visit& visit) const {
  out_.unrolled("i", tiling_.tile_m,
                [&](const Sum& i) { out_.unrolled("j", vectors_, [&](const Sum& j) { visit(i, j); }); });
}

void RegisterTile::load_staged(const StagedTile& tile, const Sum& buffer, const Sum& line) const {
  const auto from = [&](const Sum& across) {
    return [&, across](const Sum& lane, bool) { return Location{tile.offset(buffer, across + lane, line)}; };
  };
  const Register whole = operand(tile.read, tiling_.tile_m, vectors_);
  out_.line("{} {};", out_.type(whole.type, whole.width), whole.name);
  if (tile.side == columns) {
    out_.unrolled("j", vectors_,
                  [&](const Sum& j) { load(out_, operand(tile.read, 0, j), tile.array, from(column(j))); });
    return;
  }
  const Register group{frame_.name("rows", tile.read), tile.type, frame_.gpu.is_cpu ? 1 : row_lanes_};
  out_.unrolled("i", tiling_.tile_m / group.width, [&](const Sum& i) {
    out_.line("{} {};", out_.type(group.type, group.width), group.name);
    load(out_, group, tile.array, from(row(i * group.width)));
    each_lane(out_, group, [&](const Sum& lane, const std::string& value) {
      out_.line("{} = {};", operand(tile.read, i * group.width + lane, 0).name, value);
    });
  });
}

void RegisterTile::add_term(const Sum& term, const std::vector<StagedTile>& tiles, const Sum& buffer,
                            const Sum& line) const {
  const Nest& nest = frame_.nest;
  for (const StagedTile& tile : tiles) {
    load_staged(tile, buffer, line);
  }
  // Each read is loaded in the outermost loop that knows its place.
  const auto load_reads = [&](bool uses_rows, bool uses_columns, const Sum& i, const Sum& j) {
    for (std::size_t read = 0; read < nest.value_reads; ++read) {
      const schedule::gpu::Access& own = nest.reads[read];
      if (own.uses[rows] != uses_rows || own.uses[columns] != uses_columns ||
          std::ranges::count(tiles, read, &StagedTile::read) > 0) {
        continue;
      }
      const Register whole = operand(read, 0, vectors_);
      const auto load_one = [&](const Sum& vector) {
        load(out_, operand(read, i, vector), frame_.array(own),
             locator(nest, own, frame_.point(row(i), column(vector), term), frame_.geometry.lanes));
      };
      out_.line("{} {};", out_.type(whole.type, whole.width), whole.name);
      uses_columns && !uses_rows ? out_.unrolled("j", vectors_, load_one) : load_one(j);
    }
  };
  load_reads(false, false, 0, 0);
  load_reads(false, true, 0, 0);
  const Formula formula(out_, frame_.traits.arithmetic, tiling_.vector);
  out_.unrolled("i", tiling_.tile_m, [&](const Sum& i) {
    load_reads(true, false, i, 0);
    out_.unrolled("j", vectors_, [&](const Sum& j) {
      load_reads(true, true, i, j);
      out_.across_lanes(tiling_.vector, [&](const std::string& lane) {
        const std::string value = formula.text(
            nest.value,
            [&](int read) {
              const Register held = operand(read, i, j);
              return held.width > 1 ? held.name + lane : out_.spread(held.name, held.type, tiling_.vector);
            },
            nest.reduction == tensor::Reduction::sum);
        out_.line("{}", formula.absorb(nest.reduction, sum(i, j).name + lane, value));
      });
    });
  });
}

Register RegisterTile::fold(const Sum& i, const Sum& j) const {
  if (column_lanes_ == tiling_.vector) {
    return sum(i, j);
  }
  const Formula formula(out_, frame_.traits.arithmetic, 1);
  out_.line("{} result = {};", out_.type(frame_.traits.arithmetic), formula.identity(frame_.nest.reduction));
  each_lane(out_, sum(i, j), [&](const Sum&, const std::string& value) {
    out_.line("{}", formula.absorb(frame_.nest.reduction, "result", value));
  });
  return {"result", frame_.traits.arithmetic};
}

// A tree of fixed shape, so that every run adds in the same order.
void RegisterTile::combine(const Array& partials) const {
  const std::int64_t threads = tiling_.threads();
  const std::int64_t stride = frame_.geometry.lanes == reduced ? 1 : threads / tiling_.threads_k;
  out_.line("#pragma unroll");
  out_.block(fmt::format("for (int reach = {}; reach > 0; reach /= 2)", tiling_.threads_k / 2), [&] {
    out_.barrier();
    out_.when("thread_k < reach", [&] {
      out_.unrolled("slot", tiling_.tile_m * tiling_.tile_n, [&](const Sum& slot) {
        const Sum own = slot * threads + frame_.thread;
        const auto element = [&](const Sum& offset) {
          return fmt::format("{}[{}]", partials.name, offset.text());
        };
        out_.line("{}", Formula(out_, partials.type, 1)
                            .absorb(frame_.nest.reduction, element(own),
                                    element(own + variable("reach", 2) * stride)));
      });
    });
  });
}

void RegisterTile::finish(const std::optional<Array>& partials) const {
  if (!partials) {
    each_sum([&](const Sum& i, const Sum& j) { frame_.finish(fold(i, j), frame_.point(row(i), column(j))); });
    return;
  }
  const auto slot = [&](const Sum& i, const Sum& j) {
    return [&, first = i * tiling_.tile_n + j * column_lanes_](const Sum& lane, bool) {
      return Location{(first + lane) * tiling_.threads() + frame_.thread};
    };
  };
  each_sum([&](const Sum& i, const Sum& j) { store(out_, fold(i, j), *partials, slot(i, j)); });
  combine(*partials);
  out_.when("thread_k == 0", [&] {
    each_sum([&](const Sum& i, const Sum& j) {
      const Register total{"total", partials->type, column_lanes_};
      out_.line("{} total;", out_.type(total.type, total.width));
      load(out_, total, *partials, slot(i, j));
      frame_.finish(total, frame_.point(row(i), column(j)));
    });
  });
}

} // namespace ridgeline::codegen::gpu
