#include "core/compiler/codegen/c/sum.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace ridgeline::codegen::gpu {
namespace {

// sum = units * unit + rest, where `unit` divides the number asked for and 0 <= rest < unit.
struct Parts {
  Sum units;
  std::int64_t unit = 1;
  Sum rest;
};

bool has_negative_part(const Sum& sum) {
  return sum.constant < 0 || std::ranges::any_of(sum.terms, [](const Term& term) { return term.factor < 0; });
}

Parts divide_terms(const Sum& sum, std::int64_t unit) {
  Parts parts{sum.constant / unit, unit, sum.constant % unit};
  for (Term term : sum.terms) {
    const bool is_whole = term.factor % unit == 0;
    term.factor /= is_whole ? unit : 1;
    (is_whole ? parts.units : parts.rest).terms.push_back(std::move(term));
  }
  return parts;
}

// With the largest such unit.
Parts separate(const Sum& sum, std::int64_t number) {
  std::int64_t unit = number;
  for (const Term& term : has_negative_part(sum) ? std::vector<Term>() : sum.terms) {
    unit = std::gcd(unit, term.factor);
    if (Parts parts = divide_terms(sum, unit); parts.rest.high() < unit) {
      return parts;
    }
  }
  return {.units = sum};
}

Sum compound(std::string text, const Sum& of, std::int64_t maximum) {
  if (of.is_wide() && maximum <= INT32_MAX) {
    text = "(int)(" + text + ")";
  }
  return Sum(Term{.text = std::move(text), .maximum = maximum, .is_compound = true, .varies = of.varies()});
}

std::string operand_text(const Sum& sum) {
  const bool is_single = sum.terms.size() == 1 && sum.constant == 0 && sum.terms[0].factor > 0;
  return is_single ? sum.text() : "(" + sum.text() + ")";
}

} // namespace

Sum::Sum(Term term) : constant(0) {
  if (term.maximum > 0) {
    terms.push_back(std::move(term));
  }
}

std::int64_t Sum::low() const {
  return -(*this * -1).high();
}

std::int64_t Sum::high() const {
  std::int64_t value = constant;
  for (const Term& term : terms) {
    value += std::max<std::int64_t>(0, term.factor * term.maximum);
  }
  return value;
}

bool Sum::is_multiple_of(std::int64_t unit) const {
  return constant % unit == 0 &&
         std::ranges::all_of(terms, [&](const Term& term) { return term.factor % unit == 0; });
}

bool Sum::varies() const {
  return std::ranges::any_of(terms, &Term::varies);
}

bool Sum::is_wide() const {
  return high() - low() + std::abs(constant) > INT32_MAX;
}

std::string Sum::text() const {
  const bool widens = is_wide();
  std::string result;
  const auto add = [&](std::int64_t sign, const std::string& part) {
    result += result.empty() ? (sign < 0 ? "-" : "") : sign < 0 ? " - " : " + ";
    result += part;
  };
  for (const Term& term : terms) {
    const bool is_enclosed = term.is_compound && (widens || (term.factor < 0 && result.empty()));
    const std::string value = (widens ? "(wide)" : "") + (is_enclosed ? "(" + term.text + ")" : term.text);
    add(term.factor,
        std::abs(term.factor) == 1 ? value : fmt::format("{} * {}", value, std::abs(term.factor)));
  }
  if (constant != 0 || terms.empty()) {
    add(constant, std::to_string(std::abs(constant)));
  }
  return result;
}

Sum variable(std::string name, std::int64_t count, bool varies) {
  return Sum(Term{.text = std::move(name), .maximum = count - 1, .varies = varies});
}

Sum operator+(Sum a, const Sum& b) {
  a.constant += b.constant;
  for (const Term& term : b.terms) {
    if (const auto same = std::ranges::find(a.terms, term.text, &Term::text); same != a.terms.end()) {
      same->factor += term.factor;
    } else {
      a.terms.push_back(term);
    }
  }
  std::erase_if(a.terms, [](const Term& term) { return term.factor == 0; });
  std::ranges::stable_sort(a.terms, std::greater(), &Term::factor);
  return a;
}

Sum operator*(Sum sum, std::int64_t factor) {
  sum.constant *= factor;
  for (Term& term : sum.terms) {
    term.factor *= factor;
  }
  return factor > 0 ? sum : std::move(sum) + 0;
}

Sum operator/(const Sum& sum, std::int64_t divisor) {
  const Parts outer = has_negative_part(sum) && divisor > 1 ? Parts{.rest = sum} : divide_terms(sum, divisor);
  if (outer.rest.low() >= 0 && outer.rest.high() < divisor) {
    return outer.units;
  }
  const Parts inner = separate(outer.rest, divisor);
  const std::int64_t by = divisor / inner.unit;
  return outer.units + compound(fmt::format("{} / {}", operand_text(inner.units), by), inner.units,
                                inner.units.high() / by);
}

Sum operator%(const Sum& sum, std::int64_t divisor) {
  Sum rest = has_negative_part(sum) && divisor > 1 ? sum : divide_terms(sum, divisor).rest;
  if (rest.low() >= 0 && rest.high() < divisor) {
    return rest;
  }
  const Parts inner = separate(rest, divisor);
  const std::int64_t by = divisor / inner.unit;
  return compound(fmt::format("{} % {}", operand_text(inner.units), by), inner.units, by - 1) * inner.unit +
         inner.rest;
}

Sum kept_below(const Sum& sum, std::int64_t size) {
  if (sum.high() < size) {
    return sum;
  }
  const Parts parts = separate(sum, size);
  const std::int64_t last = size / parts.unit - 1;
  const std::string text =
      fmt::format("min({}, {}{})", parts.units.text(), parts.units.is_wide() ? "(wide)" : "", last);
  return compound(text, parts.units, last) * parts.unit + parts.rest;
}

} // namespace ridgeline::codegen::gpu
