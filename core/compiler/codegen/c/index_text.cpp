#include "core/compiler/codegen/c/index_text.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::codegen::gpu {
namespace {

using ir::Atom;

std::string operand_text(const Index& index) {
  const bool is_single =
      index.known() >= 0 || (index.terms.size() == 1 && index.constant == 0 && index.terms[0].factor > 0);
  return is_single ? index_text(index) : "(" + index_text(index) + ")";
}

// OpenCL's min and max want operands of one type.
std::string call_text(const char* function, const Index& a, const Index& b) {
  const auto argument = [&](const Index& own, const Index& other) {
    return !is_wide(other) || (is_wide(own) && !own.known()) ? index_text(own)
           : own.known()                                     ? "(wide)" + index_text(own)
                                                             : "(wide)(" + index_text(own) + ")";
  };
  return fmt::format("{}({}, {})", function, argument(a, b), argument(b, a));
}

// The operands are the offset, the dimension's size and the buffer's last offset.
std::string lookup_text(const Atom& atom) {
  const Index& offset = atom.operands[0];
  const std::int64_t last = atom.operands[2].constant;
  const std::string at =
      offset.low() >= 0 && offset.high() <= last
          ? index_text(offset)
          : fmt::format("max(min((wide)({}), (wide){}), (wide)0)", index_text(offset), last);
  return fmt::format("place({}[{}], {})", atom.name, at, atom.operands[1].constant);
}

std::string atom_text(const Atom& atom) {
  const std::vector<Index>& of = atom.operands;
  std::string text;
  switch (atom.kind) {
  case Atom::Kind::variable:
    return atom.name;
  case Atom::Kind::element:
    // Any other element is a call's size or a guard's flag, and its name is its text.
    return of.size() > 1 ? lookup_text(atom) : fmt::format("({}){}", integer_type(atom.range), atom.name);
  case Atom::Kind::product:
    text = fmt::format("{}({}) * ({})", is_wide(Index(atom)) ? "(wide)" : "", index_text(of[0]),
                       index_text(of[1]));
    break;
  case Atom::Kind::quotient:
  case Atom::Kind::remainder:
    text = fmt::format("{} {} {}", operand_text(of[0]), atom.kind == Atom::Kind::quotient ? '/' : '%',
                       operand_text(of[1]));
    break;
  case Atom::Kind::min:
  case Atom::Kind::max:
    text = call_text(atom.kind == Atom::Kind::min ? "min" : "max", of[0], of[1]);
    break;
  default:
    throw InternalError("a GPU kernel has no text for the index " + to_string(Index(atom)));
  }
  return std::ranges::any_of(of, is_wide) && !is_wide(Index(atom)) ? "(int)(" + text + ")" : text;
}

} // namespace

bool is_wide(const Index& index) {
  double reach = std::abs(static_cast<double>(index.constant));
  for (const ir::Term& term : index.terms) {
    reach += std::abs(static_cast<double>(term.factor)) *
             static_cast<double>(std::max(term.atom->range.high, -term.atom->range.low));
  }
  return reach > INT32_MAX;
}

const char* integer_type(tensor::Range range) {
  return std::max(range.high, -range.low) > INT32_MAX ? "wide" : "int";
}

std::string index_text(const Index& index, const Namer& name) {
  const bool widens = is_wide(index);
  std::string result;
  const auto add = [&](std::int64_t sign, const std::string& part) {
    result += result.empty() ? (sign < 0 ? "-" : "") : sign < 0 ? " - " : " + ";
    result += part;
  };
  for (const ir::Term& term : index.terms) {
    std::string value = atom_text(*term.atom);
    if (term.atom->kind != Atom::Kind::variable) {
      value = name                                            ? name(*term.atom, value)
              : widens || (term.factor < 0 && result.empty()) ? "(" + value + ")"
                                                              : value;
    }
    value.insert(0, widens ? "(wide)" : "");
    add(term.factor,
        std::abs(term.factor) == 1 ? value : fmt::format("{} * {}", value, std::abs(term.factor)));
  }
  if (index.constant != 0 || index.terms.empty()) {
    add(index.constant, std::to_string(std::abs(index.constant)));
  }
  return result;
}

Index looked_up(const std::string& name, int buffer, std::int64_t elements, const Index& offset,
                std::int64_t size) {
  return Index(Atom{.kind = Atom::Kind::element,
                    .operands = {offset, size, elements - 1},
                    .range = {0, size},
                    .name = name,
                    .buffer = buffer});
}

bool depends_on(const Index& index, const Index& variable) {
  return index.contains([&](const Atom& atom) { return &atom == variable.atom(); });
}

} // namespace ridgeline::codegen::gpu
