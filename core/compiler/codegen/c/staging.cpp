#include "core/compiler/codegen/c/staging.h"

#include "core/compiler/codegen/c/transfer.h"

namespace ridgeline::codegen::gpu {
namespace {

using namespace schedule::gpu;

// The block's threads share the copying of one tile, in vectors along the way that the read lies in memory.
class Copier {
public:
  Copier(const Frame& frame, const StagedTile& tile)
      : frame_(frame), out_(frame.out), tile_(tile), read_(frame.nest.reads[tile.read]),
        lanes_(frame.nest.lies_along_k(read_, tile.side) ? reduced : tile.side),
        length_(lanes_ == reduced ? frame.tiling.tile_k : frame.tiling.block(tile.side)),
        width_(frame.tiling.vector) {
    const Sum any_step = variable("step", frame.geometry.steps);
    while (length_ % width_ != 0 || !loads_whole(source(any_step, variable("pass", passes())), width_)) {
      width_ /= 2;
    }
  }

  void declare() const {
    out_.line("{} {}[{}];", type_text(out_, held(0)), frame_.name("next", tile_.read), passes());
  }

  void fetch(const Sum& step) const {
    each_pass([&](const Sum& pass, const Register& next) {
      load(out_, next, frame_.array(read_), source(step, pass));
    });
  }

  void put(const Sum& buffer) const {
    each_pass([&](const Sum& pass, const Register& next) {
      store(out_, next, tile_.array, [&](const Sum& lane, bool) {
        const auto [across, term] = position(pass, lane);
        return Location{tile_.offset(buffer, across, term)};
      });
    });
  }

private:
  [[nodiscard]] std::int64_t vectors() const { return tile_.lines * tile_.length / width_; }
  [[nodiscard]] std::int64_t passes() const { return ceil_div(vectors(), frame_.tiling.threads()); }
  [[nodiscard]] Sum number(const Sum& pass) const { return pass * frame_.tiling.threads() + frame_.thread; }

  [[nodiscard]] Register held(const Sum& pass) const {
    return {fmt::format("{}[{}]", frame_.name("next", tile_.read), pass.text()), tile_.type, width_,
            is_half(tile_.type) && width_ > 1};
  }

  // Across the block, and along the reduction axis.
  [[nodiscard]] std::pair<Sum, Sum> position(const Sum& pass, const Sum& lane) const {
    const std::int64_t per_line = length_ / width_;
    const Sum line = number(pass) / per_line % (vectors() / per_line);
    const Sum along = number(pass) % per_line * width_ + lane;
    return lanes_ == reduced ? std::pair(line, along) : std::pair(along, line);
  }

  [[nodiscard]] Locator source(const Sum& step, const Sum& pass) const {
    const auto [across, term] = position(pass, 0);
    return locator(frame_.nest, read_, frame_.point(across, across, step * frame_.tiling.tile_k + term),
                   lanes_, true);
  }

  void each_pass(const std::function<void(const Sum& pass, const Register& next)>& body) const {
    out_.unrolled("pass", passes(), [&](const Sum& pass) {
      out_.when(inside(out_, {{number(pass), vectors()}}), [&] { body(pass, held(pass)); });
    });
  }

  const Frame& frame_;
  Writer& out_;
  const StagedTile& tile_;
  const schedule::gpu::Access& read_;
  Group lanes_;
  std::int64_t length_;
  std::int64_t width_;
};

} // namespace

Sum StagedTile::offset(const Sum& buffer, const Sum& across, const Sum& term) const {
  return buffer * (lines * pitch) + (lines_are_k ? term * pitch + across : across * pitch + term);
}

std::vector<StagedTile> declare_tiles(Frame& frame) {
  std::vector<StagedTile> tiles;
  for (const SharedTile& shareable : frame.traits.shareable) {
    const SharedTile tile = sized(shareable, frame.tiling);
    tiles.push_back({tile, frame.share(frame.name("tile", tile.read), tile.type,
                                       frame.tiling.buffers * tile.lines * tile.pitch)});
  }
  return tiles;
}

void staged_loop(const Frame& frame, const std::vector<StagedTile>& tiles,
                 const std::function<void(const Sum&, const Sum&)>& use) {
  Writer& out = frame.out;
  std::vector<Copier> copiers;
  for (const StagedTile& tile : tiles) {
    copiers.emplace_back(frame, tile).declare();
  }
  const auto fetch = [&](const Sum& step) {
    for (const Copier& copier : copiers) {
      copier.fetch(step);
    }
  };
  const std::int64_t steps = frame.geometry.steps;
  fetch(0);
  out.loop("step", steps, 1, [&](const Sum& step) {
    const Sum buffer = out.declare("buffer", step % frame.tiling.buffers);
    for (const Copier& copier : copiers) {
      copier.put(buffer);
    }
    if (steps > 1) {
      out.line("// The next stretch travels to registers while this one is used.");
      out.line("const {} ahead = step + 1;", steps > INT32_MAX ? "wide" : "int");
      out.when(fmt::format("ahead < {}", steps), [&] { fetch(variable("ahead", steps)); });
    }
    out.barrier();
    use(buffer, step * frame.tiling.tile_k);
    // With two buffers, the next step's barrier comes before this one is written again.
    if (frame.tiling.buffers == 1 && steps > 1) {
      out.barrier();
    }
  });
}

} // namespace ridgeline::codegen::gpu
