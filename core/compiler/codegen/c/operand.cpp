#include "core/compiler/codegen/c/operand.h"

#include "core/compiler/codegen/c/address.h"
#include "core/compiler/codegen/c/formula.h"

#include <algorithm>

namespace ridgeline::codegen::gpu {
namespace {

bool repeats_in_runs(const Locator& locate, std::int64_t width, std::int64_t run) {
  const Index in_run = counter("in_run", run);
  const Location at = locate(counter("run", width / run) * run + in_run, true);
  return !depends_on(at.offset, in_run) &&
         std::ranges::none_of(at.bounds, [&](const Bound& bound) { return depends_on(bound.index, in_run); });
}

// The part's value in each of `width` lanes. `lane` is what Writer::across_lanes gives.
std::string widened(Writer& out, const Register& part, std::int64_t width, const std::string& lane) {
  const std::int64_t run = width / part.width;
  if (part.width == 1 || run == 1) {
    return part.width == 1 ? out.spread(part.name, part.type, width) : part.name + lane;
  }
  if (out.is_cuda()) {
    return fmt::format("{}.s[lane / {}]", part.name, run);
  }
  std::string text = part.name + ".s";
  for (std::int64_t each = 0; each < width; ++each) {
    text += fmt::format("{:x}", each / run);
  }
  return text;
}

} // namespace

void load_operand(const Frame& frame, const Register& into, const Access& operand, const Point& point,
                  Group lanes) {
  Writer& out = frame.out;
  if (!operand.prologue) {
    load(out, into, frame.array(operand), locator(frame, operand, point, lanes));
    return;
  }
  out.block("", [&] {
    const std::vector<Register> parts = part_registers(frame, operand, point, lanes, into.width, "part");
    for (std::size_t i = 0; i < parts.size(); ++i) {
      out.line("{} {};", out.type(parts[i].type, parts[i].width), parts[i].name);
      load_part(frame, parts[i], operand.parts[i], locator(frame, operand.parts[i], point, lanes),
                into.width);
    }
    apply_prologue(frame, into, operand, parts);
  });
}

std::vector<Register> part_registers(const Frame& frame, const Access& operand, const Point& point,
                                     Group lanes, std::int64_t width, const std::string& prefix) {
  std::vector<Register> parts;
  for (const Access& part : operand.parts) {
    std::int64_t run = width;
    while (run > 1 && !repeats_in_runs(locator(frame, part, point, lanes), width, run)) {
      run /= 2;
    }
    parts.push_back({prefix + std::to_string(parts.size()), frame.type_of(part), width / run});
  }
  return parts;
}

void load_part(const Frame& frame, const Register& into, const Access& part, const Locator& locate,
               std::int64_t width) {
  load(frame.out, into, frame.array(part),
       [&](const Index& lane, bool clamp) { return locate(lane * (width / into.width), clamp); });
}

void apply_prologue(const Frame& frame, const Register& into, const Access& operand,
                    const std::vector<Register>& parts) {
  Writer& out = frame.out;
  out.across_lanes(into.width, [&](const std::string& lane) {
    const std::string value = Formula(out, into.type, into.width).text(*operand.prologue, [&](int part) {
      return widened(out, parts[part], into.width, lane);
    });
    out.line("{}{} = {};", into.name, lane, value);
  });
}

} // namespace ridgeline::codegen::gpu
