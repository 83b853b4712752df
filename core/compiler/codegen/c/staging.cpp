#include "core/compiler/codegen/c/staging.h"

#include "core/base/integer.h"
#include "core/compiler/codegen/c/address.h"
#include "core/compiler/codegen/c/operand.h"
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
    const auto any_point = [&] { return point(counter("step", steps), counter("pass", passes())); };
    // A vector that a prologue computes is wholly inside the reduction, or wholly past its end.
    const auto moves_whole = [&] {
      return read_.prologue ? lanes_ != reduced || width_ == 1 ||
                                  (frame.nest.extent(reduced) % width_ == 0 && read_.guards.empty())
                            : loads_whole(locator(frame, read_, any_point(), lanes_, true), width_);
    };
    while (length_ % width_ != 0 || !moves_whole()) {
      width_ /= 2;
    }
    held_ = read_.prologue ? part_registers(frame, read_, any_point(), lanes_, width_,
                                            frame.name("next", tile.read) + "_")
                           : std::vector<Register>{{frame.name("next", tile.read), tile.type, width_,
                                                    is_half(tile.type) && width_ > 1}};
  }

  void declare() const {
    for (const Register& each : held_) {
      out_.line("{} {}[{}];", type_text(out_, each), each.name, passes());
    }
  }

  void fetch(const Index& step) const {
    each_pass([&](const Index& pass) {
      const std::vector<Register> into = held(pass);
      for (std::size_t i = 0; i < into.size(); ++i) {
        const Access& source = read_.prologue ? read_.parts[i] : read_;
        // The lanes of a part all share the test of the reduction's end, so it is made for the first alone.
        const Point first = point(step, pass);
        const Locator plain = locator(frame_, source, first, lanes_, !read_.prologue);
        load_part(
            frame_, into[i], source,
            [&](const Index& lane, bool clamp) {
              Location location = plain(lane, clamp);
              if (read_.prologue) {
                location.bounds.push_back({first[reduced], frame_.nest.extent(reduced)});
              }
              return location;
            },
            width_);
      }
    });
  }

  // A prologue runs only here, so that nothing waits for the fetch before then.
  void put(const Index& step) const {
    each_pass([&](const Index& pass) {
      const auto put_from = [&](const Register& from) {
        store(out_, from, frame_.array(tile_.buffer), [&](const Index& lane, bool) {
          const auto [across, term] = position(pass, lane);
          return Location{tile_.offset(across, term)};
        });
      };
      if (!read_.prologue) {
        put_from(held(pass).front());
        return;
      }
      out_.block("", [&] {
        const Register value{"value", frame_.type_of(read_), width_};
        out_.line("{} value = {};", type_text(out_, value), zero_text(out_, value));
        out_.when(inside(out_, locator(frame_, read_, point(step, pass), lanes_, true)(0, true).bounds),
                  [&] { apply_prologue(frame_, value, read_, held(pass)); });
        put_from(value);
      });
    });
  }

private:
  [[nodiscard]] std::int64_t vectors() const { return tile_.lines * tile_.length / width_; }
  [[nodiscard]] std::int64_t passes() const { return ceil_div(vectors(), frame_.block.threads); }
  [[nodiscard]] Index number(const Index& pass) const {
    return pass * frame_.block.threads + frame_.block.thread;
  }

  [[nodiscard]] std::vector<Register> held(const Index& pass) const {
    std::vector<Register> registers = held_;
    for (Register& each : registers) {
      each.name += "[" + index_text(pass) + "]";
    }
    return registers;
  }

  // Across the block, and along the reduction axis.
  [[nodiscard]] std::pair<Index, Index> position(const Index& pass, const Index& lane) const {
    const std::int64_t per_line = length_ / width_;
    const Index line = number(pass) / per_line % (vectors() / per_line);
    const Index along = number(pass) % per_line * width_ + lane;
    return lanes_ == reduced ? std::pair(line, along) : std::pair(along, line);
  }

  [[nodiscard]] Point point(const Index& step, const Index& pass) const {
    const auto [across, term] = position(pass, 0);
    return frame_.block.point(across, across, step * tile_.terms() + term);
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
  std::vector<Register> held_; // Arrays, with an element for each pass.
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
    std::ranges::for_each(copiers, [&](const Copier& copier) { copier.put(copy.step); });
  }
}

} // namespace ridgeline::codegen::gpu
