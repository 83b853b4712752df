#include "core/compiler/codegen/c/staging.h"

#include "core/base/integer.h"
#include "core/compiler/codegen/c/address.h"
#include "core/compiler/codegen/c/transfer.h"

namespace ridgeline::codegen::gpu {
namespace {

// The block's threads share the copying of one tile, in vectors along the way that the read lies in memory.
class Copier {
public:
  Copier(const Frame& frame, const ir::gpu::SharedTile& tile, std::int64_t steps)
      : frame_(frame), out_(frame.out), tile_(tile), read_(frame.nest.reads[tile.read]),
        lanes_(frame.nest.lies_along_k(read_, tile.side) ? reduced : tile.side),
        length_(lanes_ == reduced ? tile.terms() : tile.lines * tile.length / tile.terms()),
        width_(frame.block.vector) {
    const Index any_step = counter("step", steps);
    while (length_ % width_ != 0 || !loads_whole(source(any_step, counter("pass", passes())), width_)) {
      width_ /= 2;
    }
  }

  void declare() const {
    out_.line("{} {}[{}];", type_text(out_, held(0)), frame_.name("next", tile_.read), passes());
  }

  void fetch(const Index& step) const {
    each_pass([&](const Index& pass) { load(out_, held(pass), frame_.array(read_), source(step, pass)); });
  }

  void put() const {
    each_pass([&](const Index& pass) {
      store(out_, held(pass), frame_.array(tile_.buffer), [&](const Index& lane, bool) {
        const auto [across, term] = position(pass, lane);
        return Location{tile_.offset(across, term)};
      });
    });
  }

private:
  [[nodiscard]] std::int64_t vectors() const { return tile_.lines * tile_.length / width_; }
  [[nodiscard]] std::int64_t passes() const { return ceil_div(vectors(), frame_.block.threads); }
  [[nodiscard]] Index number(const Index& pass) const {
    return pass * frame_.block.threads + frame_.block.thread;
  }

  [[nodiscard]] Register held(const Index& pass) const {
    return {fmt::format("{}[{}]", frame_.name("next", tile_.read), index_text(pass)), tile_.type, width_,
            is_half(tile_.type) && width_ > 1};
  }

  // Across the block, and along the reduction axis.
  [[nodiscard]] std::pair<Index, Index> position(const Index& pass, const Index& lane) const {
    const std::int64_t per_line = length_ / width_;
    const Index line = number(pass) / per_line % (vectors() / per_line);
    const Index along = number(pass) % per_line * width_ + lane;
    return lanes_ == reduced ? std::pair(line, along) : std::pair(along, line);
  }

  [[nodiscard]] Locator source(const Index& step, const Index& pass) const {
    const auto [across, term] = position(pass, 0);
    return locator(frame_, read_, frame_.block.point(across, across, step * tile_.terms() + term), lanes_,
                   true);
  }

  void each_pass(const Writer::Body& body) const {
    out_.unrolled("pass", passes(), [&](const Index& pass) {
      out_.when(inside(out_, {{number(pass), vectors()}}), [&] { body(pass); });
    });
  }

  const Frame& frame_;
  Writer& out_;
  const ir::gpu::SharedTile& tile_;
  const Access& read_;
  Group lanes_;
  std::int64_t length_;
  std::int64_t width_;
};

} // namespace

void write_staging(Writer& out, const ir::Module& module, const ir::gpu::StageTiles& copy) {
  using Part = ir::gpu::StageTiles::Part;
  const Frame frame(out, module, *copy.block);
  std::vector<Copier> copiers;
  for (const ir::gpu::SharedTile& tile : copy.tiles) {
    copiers.emplace_back(frame, tile, copy.steps);
  }
  if (copy.part == Part::whole || copy.part == Part::first_fetch) {
    std::ranges::for_each(copiers, &Copier::declare);
  }
  if (copy.part != Part::put) {
    std::ranges::for_each(copiers, [&](const Copier& copier) { copier.fetch(copy.step); });
  }
  if (copy.part == Part::whole || copy.part == Part::put) {
    std::ranges::for_each(copiers, &Copier::put);
  }
}

} // namespace ridgeline::codegen::gpu
