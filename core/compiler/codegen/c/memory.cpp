#include "core/compiler/codegen/c/memory.h"

#include "core/base/text.h"
#include "core/compiler/codegen/c/formula.h"
#include "core/compiler/codegen/c/transfer.h"

#include <algorithm>

namespace ridgeline::codegen::gpu {
namespace {

// A vector whose lanes are adjacent.
struct Adjacent {
  Location first; // Of the first lane, with bounds that hold just if every lane's do.
  bool is_aligned;
  bool is_all_or_none; // Where those fail, no lane exists.
};

bool can_never_hold(const Bound& bound) {
  return bound.index.high() < 0 || std::max<std::int64_t>(bound.index.low(), 0) >= bound.size.high();
}

std::optional<Adjacent> find_adjacent(const Locator& locate, std::int64_t width, bool clamp) {
  const Index lane = counter("lane", width);
  const Location each = locate(lane, clamp);
  Adjacent result{.first = {.offset = each.offset - lane}, .is_all_or_none = true};
  result.is_aligned = result.first.offset.is_multiple_of(width);
  bool is_simple = !depends_on(result.first.offset, lane);
  for (const Bound& bound : each.bounds) {
    const Index first = depends_on(bound.index, lane) ? bound.index - lane : bound.index;
    if (bound.index.low() >= 0 && bound.index.high() < bound.size.low()) {
      continue;
    }
    const bool straddles =
        depends_on(bound.index, lane) && !(first.is_multiple_of(width) && bound.size.is_multiple_of(width));
    result.first.bounds.push_back({first, straddles ? bound.size - width + 1 : bound.size});
    is_simple =
        is_simple && !depends_on(first, lane) && !(straddles && can_never_hold(result.first.bounds.back()));
    result.is_all_or_none = result.is_all_or_none && !straddles;
  }
  return is_simple ? std::optional(result) : std::nullopt;
}

// Only OpenCL can move a vector that is not aligned.
std::optional<Adjacent> find_movable(const Writer& out, const Locator& locate, std::int64_t width,
                                     bool clamp) {
  const std::optional<Adjacent> found = find_adjacent(locate, width, clamp);
  return found && (found->is_aligned || !out.is_cuda()) ? found : std::nullopt;
}

void load_run(Writer& out, const Register& into, const Array& array, const Location& at, bool is_aligned) {
  const std::string condition = inside(out, at.bounds);
  const std::string value = read_text(out, {array, out.spell(at.offset), is_aligned}, into);
  if (condition.empty()) {
    out.line("{} = {};", into.name, value);
    return;
  }
  const std::string outside =
      array.padding != 0 ? Formula(out, into.type, into.width).number(array.padding) : zero_text(out, into);
  if (into.width == 1) {
    out.line("{} = {} ? {} : {};", into.name, condition, value, outside);
    return;
  }
  out.across_lanes(array.padding != 0 ? into.width : 1,
                   [&](const std::string& lane) { out.line("{}{} = {};", into.name, lane, outside); });
  out.when(condition, [&] { out.line("{} = {};", into.name, value); });
}

void store_run(Writer& out, const Register& from, const Array& array, const Location& at, bool is_aligned) {
  out.when(inside(out, at.bounds),
           [&] { out.line("{}", write_text(out, {array, out.spell(at.offset), is_aligned}, from)); });
}

void gather(Writer& out, const Register& into, const Array& array, const Locator& locate) {
  const auto fill = [&](const std::string& lanes) {
    out.lane_loop(into.width, [&](const Index& lane) {
      load_run(out, {lanes + "[lane]", into.type}, array, locate(lane, true), true);
    });
  };
  if (out.is_cuda()) {
    fill(into.name + ".s");
    return;
  }
  out.block("", [&] {
    out.line("{} lanes[{}];", out.type(into.type), into.width);
    fill("lanes");
    out.line("{} = vload{}(0, lanes);", into.name, into.width);
  });
}

} // namespace

std::string inside(Writer& out, const std::vector<Bound>& bounds) {
  if (std::ranges::any_of(bounds, can_never_hold)) {
    return "false";
  }
  std::vector<std::string> tests;
  for (const Bound& bound : bounds) {
    if (bound.index.low() < 0) {
      tests.push_back(out.spell(bound.index) + " >= 0");
    }
    if (bound.index.high() >= bound.size.low()) {
      tests.push_back(fmt::format("{} < {}", out.spell(bound.index), index_text(bound.size)));
    }
  }
  return join(tests, " && ");
}

bool loads_whole(const Locator& locate, std::int64_t width) {
  const std::optional<Adjacent> found = find_adjacent(locate, width, true);
  return width == 1 || (found && found->is_aligned && found->is_all_or_none);
}

void load(Writer& out, const Register& into, const Array& array, const Locator& locate) {
  if (into.width == 1) {
    load_run(out, into, array, locate(0, true), true);
  } else if (array.is_iota) {
    gather(out, into, array, locate);
  } else if (const auto whole = find_movable(out, locate, into.width, true); whole && whole->is_all_or_none) {
    load_run(out, into, array, whole->first, whole->is_aligned);
  } else if (const auto maximum = find_movable(out, locate, into.width, false);
             maximum && !maximum->first.bounds.empty()) {
    out.when(inside(out, maximum->first.bounds),
             [&] { load_run(out, into, array, {maximum->first.offset}, maximum->is_aligned); });
    out.block("else", [&] { gather(out, into, array, locate); });
  } else {
    gather(out, into, array, locate);
  }
}

void store(Writer& out, const Register& from, const Array& array, const Locator& locate) {
  if (from.width == 1) {
    store_run(out, from, array, locate(0, false), true);
    return;
  }
  const auto scatter = [&] {
    each_lane(out, from, [&](const Index& lane, const std::string& value) {
      store_run(out, {value, from.type}, array, locate(lane, false), true);
    });
  };
  const std::optional<Adjacent> maximum = find_movable(out, locate, from.width, false);
  if (!maximum) {
    scatter();
    return;
  }
  store_run(out, from, array, maximum->first, maximum->is_aligned);
  if (!maximum->is_all_or_none) {
    out.block("else", scatter);
  }
}

void each_lane(Writer& out, const Register& vector,
               const std::function<void(const Index&, const std::string&)>& use) {
  if (vector.width == 1) {
    use(0, vector.name);
  } else if (out.is_cuda()) {
    out.lane_loop(vector.width, [&](const Index& lane) { use(lane, vector.name + ".s[lane]"); });
  } else {
    out.block("", [&] {
      out.line("{} lanes[{}];", out.type(vector.type), vector.width);
      out.line("vstore{}({}, 0, lanes);", vector.width, vector.name);
      out.lane_loop(vector.width, [&](const Index& lane) { use(lane, "lanes[lane]"); });
    });
  }
}

} // namespace ridgeline::codegen::gpu
