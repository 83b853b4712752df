#include "core/compiler/ir/index.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace ridgeline::ir {
namespace {

using Kind = Atom::Kind;

// Ranges are loose, so their products can pass any real value. They stop here, where sums still cannot
// overflow.
constexpr double max_bound = 0x1p58;

std::int64_t bound_product(std::int64_t a, std::int64_t b) {
  const double product = static_cast<double>(a) * static_cast<double>(b);
  return std::abs(product) < max_bound ? a * b : static_cast<std::int64_t>(std::copysign(max_bound, product));
}

bool is_same(const Atom& a, const Atom& b) {
  return &a == &b ||
         (a.kind == b.kind && a.kind != Kind::variable && a.buffer == b.buffer && a.operands == b.operands);
}

Index compound(Kind kind, std::vector<Index> operands, std::int64_t low, std::int64_t high) {
  return Index(Atom{.kind = kind, .operands = std::move(operands), .range = {low, high}});
}

Index scaled(Index index, std::int64_t factor) {
  index.constant *= factor;
  for (Term& term : index.terms) {
    term.factor *= factor;
  }
  return factor > 0 ? index : std::move(index) + 0;
}

// index = units * unit + rest.
struct Parts {
  Index units;
  std::int64_t unit = 1;
  Index rest;
};

bool has_negative_part(const Index& index) {
  return index.constant < 0 ||
         std::ranges::any_of(
             index.terms, [](const Term& term) { return term.factor < 0 || term.atom->range.low < 0; });
}

Parts divide_terms(const Index& index, std::int64_t unit) {
  if (has_negative_part(index) && !index.is_multiple_of(unit)) {
    return {0, unit, index};
  }
  Parts parts{index.constant / unit, unit, index.constant % unit};
  for (Term term : index.terms) {
    const bool is_whole = term.factor % unit == 0;
    term.factor /= is_whole ? unit : 1;
    (is_whole ? parts.units : parts.rest).terms.push_back(std::move(term));
  }
  return parts;
}

// With the largest unit that divides `number` and leaves 0 <= rest < unit.
Parts separate(const Index& index, std::int64_t number) {
  std::int64_t unit = number;
  for (const Term& term : has_negative_part(index) ? std::vector<Term>() : index.terms) {
    unit = std::gcd(unit, term.factor);
    if (Parts parts = divide_terms(index, unit); parts.rest.high() < unit) {
      return parts;
    }
  }
  return {.units = index};
}

bool is_below(const Index& index, std::int64_t size) {
  return index.low() >= 0 && index.high() < size;
}

Index plain_quotient(const Index& a, const Index& b) {
  return compound(Kind::quotient, {a, b}, std::max<std::int64_t>(a.low(), 0) / b.high(),
                  a.high() / std::max<std::int64_t>(b.low(), 1));
}

std::string bracketed(const Index& index) {
  const Atom* atom = index.atom();
  const bool is_closed =
      index.known() >= 0 || (atom != nullptr && (atom->kind <= Kind::element || atom->kind == Kind::min ||
                                                 atom->kind == Kind::max || atom->kind == Kind::select));
  return is_closed ? to_string(index) : "(" + to_string(index) + ")";
}

std::string atom_text(const Atom& atom) {
  constexpr std::array signs{"", "", "*", "/", "%", "min", "max", "<", "==", "select"};
  const char* sign = signs.at(static_cast<std::size_t>(atom.kind));
  std::vector<std::string> operands;
  for (const Index& operand : atom.operands) {
    operands.push_back(atom.kind >= Kind::product && atom.kind <= Kind::remainder ? bracketed(operand)
                                                                                  : to_string(operand));
  }
  switch (atom.kind) {
  case Kind::variable:
    return atom.name;
  case Kind::element:
    return atom.operands[0].known() ? atom.name : fmt::format("{}[{}]", atom.name, operands[0]);
  case Kind::min:
  case Kind::max:
  case Kind::select:
    return fmt::format("{}({})", sign, join(operands, ", "));
  case Kind::less:
  case Kind::equal:
    return join(operands, fmt::format(" {} ", sign));
  default:
    return join(operands, sign);
  }
}

} // namespace

Index::Index(Atom atom) : constant(atom.range.low) {
  if (atom.range.high > atom.range.low) {
    constant = 0;
    terms.push_back({std::make_shared<const Atom>(std::move(atom))});
  }
}

std::int64_t Index::low() const {
  std::int64_t value = constant;
  for (const Term& term : terms) {
    value += bound_product(term.factor, term.factor > 0 ? term.atom->range.low : term.atom->range.high);
  }
  return value;
}

std::int64_t Index::high() const {
  std::int64_t value = constant;
  for (const Term& term : terms) {
    value += bound_product(term.factor, term.factor > 0 ? term.atom->range.high : term.atom->range.low);
  }
  return value;
}

bool Index::is_multiple_of(std::int64_t unit) const {
  return constant % unit == 0 &&
         std::ranges::all_of(terms, [&](const Term& term) { return term.factor % unit == 0; });
}

const Atom* Index::atom() const {
  return terms.size() == 1 && constant == 0 && terms[0].factor == 1 ? terms[0].atom.get() : nullptr;
}

bool Index::contains(const std::function<bool(const Atom&)>& test) const {
  return std::ranges::any_of(terms, [&](const Term& term) {
    return test(*term.atom) || std::ranges::any_of(term.atom->operands, [&](const Index& operand) {
             return operand.contains(test);
           });
  });
}

void Index::for_each_atom(const std::function<void(const Atom&)>& visit) const {
  for (const Term& term : terms) {
    visit(*term.atom);
    for (const Index& operand : term.atom->operands) {
      operand.for_each_atom(visit);
    }
  }
}

Index variable(std::string name, tensor::Range range) {
  return Index(Atom{.range = range, .name = std::move(name)});
}

Index element(std::string name, int buffer, const Index& offset, tensor::Range range) {
  return Index(Atom{.kind = Kind::element,
                    .operands = {offset},
                    .range = range,
                    .name = std::move(name),
                    .buffer = buffer});
}

bool operator==(const Index& a, const Index& b) {
  return a.constant == b.constant &&
         std::ranges::is_permutation(a.terms, b.terms, [](const Term& x, const Term& y) {
           return x.factor == y.factor && is_same(*x.atom, *y.atom);
         });
}

Index operator+(Index a, const Index& b) {
  a.constant += b.constant;
  for (const Term& term : b.terms) {
    const auto same =
        std::ranges::find_if(a.terms, [&](const Term& other) { return is_same(*other.atom, *term.atom); });
    if (same != a.terms.end()) {
      same->factor += term.factor;
    } else {
      a.terms.push_back(term);
    }
  }
  std::erase_if(a.terms, [](const Term& term) { return term.factor == 0; });
  std::ranges::stable_sort(a.terms, std::greater(), &Term::factor);
  return a;
}

Index operator-(const Index& a, const Index& b) {
  return a + scaled(b, -1);
}

Index operator*(const Index& a, const Index& b) {
  if (a.known() || b.known()) {
    return a.known() ? scaled(b, a.constant) : scaled(a, b.constant);
  }
  // Factors move outside, so that strides which differ by a constant factor compare as such.
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (const std::int64_t factor = one->terms[0].factor; factor > 1 && one->is_multiple_of(factor)) {
      return scaled(divide_terms(*one, factor).units * *other, factor);
    }
  }
  const auto [low, high] = std::minmax({bound_product(a.low(), b.low()), bound_product(a.low(), b.high()),
                                        bound_product(a.high(), b.low()), bound_product(a.high(), b.high())});
  return compound(Kind::product, {a, b}, low, high);
}

Index operator/(const Index& a, const Index& b) {
  if (!b.known()) {
    return plain_quotient(a, b);
  }
  const Parts outer = divide_terms(a, b.constant);
  if (is_below(outer.rest, b.constant)) {
    return outer.units;
  }
  const Parts inner = separate(outer.rest, b.constant);
  return outer.units + plain_quotient(inner.units, b.constant / inner.unit);
}

Index operator%(const Index& a, const Index& b) {
  if (!b.known()) {
    return is_below(a, b.low()) ? a : compound(Kind::remainder, {a, b}, 0, std::min(a.high(), b.high() - 1));
  }
  Index rest = divide_terms(a, b.constant).rest;
  if (is_below(rest, b.constant)) {
    return rest;
  }
  const Parts inner = separate(rest, b.constant);
  const std::int64_t by = b.constant / inner.unit;
  return compound(Kind::remainder, {inner.units, by}, 0, by - 1) * inner.unit + inner.rest;
}

Index divide_up(const Index& a, const Index& b) {
  return (a + b - 1) / b;
}

Index kept_below(const Index& a, std::int64_t size) {
  if (a.high() < size) {
    return a;
  }
  const Parts parts = separate(a, size);
  return min(parts.units, size / parts.unit - 1) * parts.unit + parts.rest;
}

Index min(const Index& a, const Index& b) {
  const Index gap = b - a;
  return gap.low() >= 0 ? a
         : gap.high() <= 0
             ? b
             : compound(Kind::min, {a, b}, std::min(a.low(), b.low()), std::min(a.high(), b.high()));
}

Index max(const Index& a, const Index& b) {
  const Index gap = b - a;
  return gap.low() >= 0 ? b
         : gap.high() <= 0
             ? a
             : compound(Kind::max, {a, b}, std::max(a.low(), b.low()), std::max(a.high(), b.high()));
}

Index less(const Index& a, const Index& b) {
  const Index gap = b - a;
  return compound(Kind::less, {a, b}, gap.low() > 0 ? 1 : 0, gap.high() > 0 ? 1 : 0);
}

Index equal(const Index& a, const Index& b) {
  const Index gap = b - a;
  return compound(Kind::equal, {a, b}, gap.known() == 0 ? 1 : 0, gap.low() <= 0 && gap.high() >= 0 ? 1 : 0);
}

Index select(const Index& condition, const Index& a, const Index& b) {
  if (condition.known() || a == b) {
    return condition.known() == 0 ? b : a;
  }
  return compound(Kind::select, {condition, a, b}, std::min(a.low(), b.low()), std::max(a.high(), b.high()));
}

Index dot(const std::vector<Index>& a, const std::vector<Index>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), Index());
}

std::string to_string(const Index& index) {
  if (const Atom* atom = index.atom()) {
    return atom_text(*atom);
  }
  std::string text;
  const auto add = [&](std::int64_t sign, const std::string& part) {
    text += (text.empty() ? (sign < 0 ? "-" : "") : sign < 0 ? " - " : " + ") + part;
  };
  const bool leads = index.constant > 0 && !index.terms.empty() && index.terms[0].factor < 0;
  if (leads) {
    add(1, std::to_string(index.constant));
  }
  for (const Term& term : index.terms) {
    const Kind kind = term.atom->kind;
    const bool is_scaled = std::abs(term.factor) != 1;
    const bool is_loose = kind == Kind::less || kind == Kind::equal ||
                          (is_scaled && (kind == Kind::quotient || kind == Kind::remainder));
    add(term.factor, (is_scaled ? fmt::format("{}*", std::abs(term.factor)) : "") +
                         (is_loose ? "(" + atom_text(*term.atom) + ")" : atom_text(*term.atom)));
  }
  if ((index.constant != 0 && !leads) || text.empty()) {
    add(index.constant, std::to_string(std::abs(index.constant)));
  }
  return text;
}

Extent::Extent(Index length, std::vector<std::int64_t> lengths, bool fills_range)
    : value(std::move(length)), cases(std::move(lengths)) {
  std::ranges::sort(cases);
  cases.erase(std::ranges::unique(cases).begin(), cases.end());
  value = is_fixed() ? cases.front() : value;
  is_range = fills_range && !is_fixed();
}

std::vector<std::int64_t> Extent::remainders(std::int64_t unit) const {
  std::vector<std::int64_t> left = cases;
  for (std::int64_t length = low(); is_range && length < std::min(high(), low() + unit); ++length) {
    left.push_back(length);
  }
  for (std::int64_t& length : left) {
    length %= unit;
  }
  return Extent(0, std::move(left)).cases;
}

Extent Extent::piece(const Index& number, std::int64_t size) const {
  if (high() <= size) {
    return *this;
  }
  std::vector<std::int64_t> lengths = is_range ? std::vector<std::int64_t>{1} : remainders(size);
  std::erase(lengths, 0);
  lengths.push_back(size);
  return {min(value - number * size, size), std::move(lengths), is_range};
}

} // namespace ridgeline::ir
