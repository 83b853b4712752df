#include "core/compiler/codegen/c/register_tile.h"

#include "core/compiler/codegen/c/formula.h"
#include "core/compiler/codegen/c/operand.h"

#include <algorithm>

namespace ridgeline::codegen::gpu {

using ir::gpu::SharedTile;

Register ThreadSums::sum(const Index& i, const Index& j) const {
  return {fmt::format("acc[{}][{}]", index_text(i), index_text(j)), frame_.nest.type, width_};
}

Register ThreadSums::operand(const ir::gpu::AddTerm& term, std::size_t read, const Index& i,
                             const Index& j) const {
  const Access& own = frame_.nest.reads[read];
  const bool is_staged = std::ranges::count(term.staged, read, &SharedTile::read) > 0;
  const std::string index = own.uses[columns] && !own.uses[rows] ? "[" + index_text(j) + "]"
                            : is_staged                          ? "[" + index_text(i) + "]"
                                                                 : "";
  return {frame_.name("r", read) + index, frame_.type_of(own), own.uses[tile_.lanes] ? width_ : 1};
}

void ThreadSums::each_sum(const Visit& visit) const {
  out_.unrolled("i", tile_.rows, [&](const Index& i) {
    out_.unrolled("j", tile_.vectors(), [&](const Index& j) { visit(i, j); });
  });
}

void ThreadSums::write(const ir::gpu::StartSums& /*start*/) const {
  const Nest& nest = frame_.nest;
  out_.line("{} acc[{}][{}];", out_.type(nest.type, width_), tile_.rows, tile_.vectors());
  if (nest.reduction != tensor::Reduction::none) {
    const std::string start = Formula(out_, nest.type, width_).identity(nest.reduction);
    each_sum([&](const Index& i, const Index& j) {
      out_.across_lanes(
          width_, [&](const std::string& lane) { out_.line("{}{} = {};", sum(i, j).name, lane, start); });
    });
  }
}

void ThreadSums::load_staged(const ir::gpu::AddTerm& term, const SharedTile& staged) const {
  const Array array = frame_.array(staged.buffer);
  const auto from = [&](const Index& across) {
    return [&, across](const Index& lane, bool) {
      return Location{staged.offset(across + lane, term.staged_term)};
    };
  };
  const Register whole = operand(term, staged.read, tile_.rows, tile_.vectors());
  out_.line("{} {};", out_.type(whole.type, whole.width), whole.name);
  if (staged.side == columns) {
    out_.unrolled("j", tile_.vectors(), [&](const Index& j) {
      load(out_, operand(term, staged.read, 0, j), array, from(tile_.column(j)));
    });
    return;
  }
  const Register run{frame_.name("rows", staged.read), staged.type, out_.is_cpu() ? 1 : tile_.row_run};
  out_.unrolled("i", tile_.rows / run.width, [&](const Index& i) {
    out_.line("{} {};", out_.type(run.type, run.width), run.name);
    load(out_, run, array, from(tile_.row(i * run.width)));
    each_lane(out_, run, [&](const Index& lane, const std::string& value) {
      out_.line("{} = {};", operand(term, staged.read, i * run.width + lane, 0).name, value);
    });
  });
}

void ThreadSums::write(const ir::gpu::AddTerm& term) const {
  const Nest& nest = frame_.nest;
  for (const SharedTile& staged : term.staged) {
    load_staged(term, staged);
  }
  // Each read is loaded in the outermost loop that knows its place.
  const auto load_reads = [&](bool uses_rows, bool uses_columns, const Index& i, const Index& j) {
    for (std::size_t read = 0; read < nest.value_reads; ++read) {
      const Access& own = nest.reads[read];
      if (own.uses[rows] != uses_rows || own.uses[columns] != uses_columns ||
          std::ranges::count(term.staged, read, &SharedTile::read) > 0) {
        continue;
      }
      const Register whole = operand(term, read, 0, tile_.vectors());
      const auto load_one = [&](const Index& vector) {
        load_operand(frame_, operand(term, read, i, vector), own,
                     frame_.block.point(tile_.row(i), tile_.column(vector), term.term), tile_.lanes);
      };
      out_.line("{} {};", out_.type(whole.type, whole.width), whole.name);
      uses_columns && !uses_rows ? out_.unrolled("j", tile_.vectors(), load_one) : load_one(j);
    }
  };
  load_reads(false, false, 0, 0);
  load_reads(false, true, 0, 0);
  const Formula formula(out_, nest.type, width_);
  out_.unrolled("i", tile_.rows, [&](const Index& i) {
    load_reads(true, false, i, 0);
    out_.unrolled("j", tile_.vectors(), [&](const Index& j) {
      load_reads(true, true, i, j);
      out_.across_lanes(width_, [&](const std::string& lane) {
        const std::string value = formula.text(
            nest.value,
            [&](int read) {
              const Register held = operand(term, read, i, j);
              return held.width > 1 ? held.name + lane : out_.spread(held.name, held.type, width_);
            },
            nest.reduction == tensor::Reduction::sum);
        out_.line("{}", formula.absorb(nest.reduction, sum(i, j).name + lane, value));
      });
    });
  });
}

Register ThreadSums::fold(const Index& i, const Index& j) const {
  if (tile_.column_lanes() == width_) {
    return sum(i, j);
  }
  const Nest& nest = frame_.nest;
  const Formula formula(out_, nest.type, 1);
  out_.line("{} result = {};", out_.type(nest.type), formula.identity(nest.reduction));
  each_lane(out_, sum(i, j), [&](const Index&, const std::string& value) {
    out_.line("{}", formula.absorb(nest.reduction, "result", value));
  });
  return {"result", nest.type};
}

Locator ThreadSums::partial(const Index& i, const Index& j) const {
  return [&block = frame_.block, first = i * tile_.columns + j * tile_.column_lanes()](
             const Index& lane, bool) { return Location{(first + lane) * block.threads + block.thread}; };
}

// The tree has a fixed shape, so that every run adds in the same order.
void ThreadSums::write(const ir::gpu::ReduceThreads& reduce) const {
  const Array partials = frame_.array(reduce.partials);
  each_sum([&](const Index& i, const Index& j) { store(out_, fold(i, j), partials, partial(i, j)); });
  const std::int64_t threads = frame_.block.threads;
  const Index distance = ir::variable("reach", {0, reduce.threads_k / 2}) *
                         (tile_.lanes == reduced ? 1 : threads / reduce.threads_k);
  const auto element = [&](const Index& offset) {
    return fmt::format("{}[{}]", partials.name, index_text(offset));
  };
  out_.line("#pragma unroll");
  out_.block(fmt::format("for (int reach = {}; reach > 0; reach /= 2)", reduce.threads_k / 2), [&] {
    out_.barrier();
    out_.when(index_text(reduce.thread_k) + " < reach", [&] {
      out_.unrolled("slot", tile_.rows * tile_.columns, [&](const Index& slot) {
        const Index own = slot * threads + frame_.block.thread;
        out_.line("{}", Formula(out_, partials.type, 1)
                            .absorb(frame_.nest.reduction, element(own), element(own + distance)));
      });
    });
  });
}

void ThreadSums::write(const ir::gpu::StoreSums& store) const {
  each_sum([&](const Index& i, const Index& j) {
    const Register total =
        store.shared ? Register{"total", frame_.nest.type, tile_.column_lanes()} : fold(i, j);
    if (store.shared) {
      out_.line("{} total;", out_.type(total.type, total.width));
      load(out_, total, frame_.array(*store.shared), partial(i, j));
    }
    frame_.finish(total, frame_.block.point(tile_.row(i), tile_.column(j)));
  });
}

} // namespace ridgeline::codegen::gpu
