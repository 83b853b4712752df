// What each operator and function of a formula does.
#include "core/space/formula_node.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>

namespace ridgeline {
namespace {

using Whole = std::int64_t;
using Operands = std::span<const Datum>;

const char* kind_of(const Datum& datum) {
  return std::holds_alternative<Datum::List>(datum.held)   ? "a list"
         : std::holds_alternative<std::string>(datum.held) ? "a text"
         : std::holds_alternative<double>(datum.held)      ? "a fraction"
                                                           : "a number";
}

std::optional<Whole> as_whole(const Datum& datum) {
  if (const bool* flag = std::get_if<bool>(&datum.held)) {
    return *flag ? 1 : 0;
  }
  const Whole* whole = std::get_if<Whole>(&datum.held);
  return whole != nullptr ? std::optional(*whole) : std::nullopt;
}

bool is_number(const Datum& datum) {
  return as_whole(datum) || std::holds_alternative<double>(datum.held);
}

Whole whole_of(const Datum& datum) {
  if (const auto whole = as_whole(datum)) {
    return *whole;
  }
  throw InputError(fmt::format("this needs a whole number, not {}", kind_of(datum)));
}

Datum finite(double real) {
  if (!std::isfinite(real)) {
    throw Undefined("the result is not a finite number");
  }
  return {real};
}

void check_fits(bool overflowed) {
  if (overflowed) {
    throw Undefined("the result does not fit in 64 bits");
  }
}

Datum truncated(double real) {
  check_fits(!(std::abs(real) < 0x1p63));
  return {static_cast<Whole>(real)};
}

Whole whole_power(Whole base, Whole exponent) {
  if (base >= -1 && base <= 1) {
    return exponent == 0 || (base == -1 && exponent % 2 == 0) ? 1 : base;
  }
  Whole result = 1;
  for (; exponent > 0; --exponent) {
    check_fits(__builtin_mul_overflow(result, base, &result));
  }
  return result;
}

// Division rounds down, and a remainder has the divisor's sign.
Whole whole_arithmetic(std::string_view word, Whole a, Whole b) {
  Whole result = 0;
  if (word == "//" || word == "%") {
    check_fits(a == INT64_MIN && b == -1);
    const bool down = a % b != 0 && (a < 0) != (b < 0);
    return word == "//" ? (a / b) - (down ? 1 : 0) : (a % b) + (down ? b : 0);
  }
  if (word == "**") {
    return whole_power(a, b);
  }
  check_fits(word == "+"   ? __builtin_add_overflow(a, b, &result)
             : word == "-" ? __builtin_sub_overflow(a, b, &result)
                           : __builtin_mul_overflow(a, b, &result));
  return result;
}

double real_arithmetic(std::string_view word, double a, double b) {
  if (word == "//" || word == "%") {
    double rest = std::fmod(a, b);
    rest += rest != 0 && (rest < 0) != (b < 0) ? b : 0;
    return word == "%" ? rest : std::round((a - rest) / b);
  }
  return word == "+"   ? a + b
         : word == "-" ? a - b
         : word == "*" ? a * b
         : word == "/" ? a / b
                       : std::pow(a, b);
}

Datum arithmetic(std::string_view word, const Datum& a, const Datum& b) {
  if (word == "+" && std::holds_alternative<Datum::List>(a.held)) {
    std::vector<Datum> items = items_of(a);
    items.insert(items.end(), items_of(b).begin(), items_of(b).end());
    return Datum::list(std::move(items));
  }
  if ((word[0] == '/' || word == "%") && real_of(b) == 0) {
    throw Undefined("this divides by zero");
  }
  const auto x = as_whole(a);
  const auto y = as_whole(b);
  return x && y && word != "/" && (word != "**" || *y >= 0)
             ? Datum{whole_arithmetic(word, *x, *y)}
             : finite(real_arithmetic(word, real_of(a), real_of(b)));
}

Whole bitwise(std::string_view word, Whole a, Whole b) {
  if (word.size() == 1) {
    return word == "&" ? a & b : word == "|" ? a | b : a ^ b;
  }
  if (b < 0) {
    throw Undefined("this shifts by a negative count");
  }
  return word == ">>" ? a >> std::min<Whole>(b, 63) : whole_arithmetic("*", a, whole_power(2, b));
}

// Lists are unordered, and so unequal to everything.
std::partial_ordering order(const Datum& a, const Datum& b) {
  if (const auto x = as_whole(a), y = as_whole(b); x && y) {
    return *x <=> *y;
  }
  if (is_number(a) && is_number(b)) {
    return real_of(a) <=> real_of(b);
  }
  const auto* x = std::get_if<std::string>(&a.held);
  const auto* y = std::get_if<std::string>(&b.held);
  return x != nullptr && y != nullptr ? std::partial_ordering(*x <=> *y) : std::partial_ordering::unordered;
}

bool equal(const Datum& a, const Datum& b) {
  const auto* x = std::get_if<Datum::List>(&a.held);
  const auto* y = std::get_if<Datum::List>(&b.held);
  if (x == nullptr || y == nullptr) {
    return std::is_eq(order(a, b));
  }
  return std::ranges::equal(**x, **y, [](const Datum& p, const Datum& q) {
    if (std::holds_alternative<Datum::List>(p.held)) {
      throw InputError("lists of lists cannot be compared");
    }
    return std::is_eq(order(p, q));
  });
}

bool less(const Datum& a, const Datum& b) {
  const std::partial_ordering result = order(a, b);
  if (result == std::partial_ordering::unordered) {
    throw InputError(fmt::format("{} and {} have no order", kind_of(a), kind_of(b)));
  }
  return std::is_lt(result);
}

bool compare(std::string_view word, const Datum& a, const Datum& b) {
  if (word.ends_with("in")) {
    return std::ranges::any_of(items_of(b), [&](const Datum& item) { return equal(a, item); }) ==
           (word == "in");
  }
  if (word == "==" || word == "!=") {
    return equal(a, b) == (word == "==");
  }
  return word == "<" ? less(a, b) : word == ">" ? less(b, a) : word == "<=" ? !less(b, a) : !less(a, b);
}

Datum item_at(const Datum& list, Whole index) {
  const std::vector<Datum>& items = items_of(list);
  if (index < -std::ssize(items) || index >= std::ssize(items)) {
    throw Undefined(fmt::format("a list of {} has no item {}", items.size(), index));
  }
  return items[index < 0 ? index + std::ssize(items) : index];
}

Datum range(Operands operands) {
  const Whole step = operands.size() > 2 ? whole_of(operands[2]) : 1;
  if (operands.size() > 3 || step == 0) {
    throw InputError("range takes a start, an end and a step that is not 0");
  }
  const Whole end = whole_of(operands[operands.size() > 1 ? 1 : 0]);
  std::vector<Datum> items;
  for (Whole at = operands.size() > 1 ? whole_of(operands[0]) : 0;
       (step > 0 ? at < end : at > end) && items.size() <= max_list_items;) {
    items.push_back({at});
    at = __builtin_add_overflow(at, step, &at) ? end : at;
  }
  return Datum::list(std::move(items));
}

Datum extreme(std::string_view word, Operands operands) {
  const Operands items = operands.size() == 1 ? Operands(items_of(operands[0])) : operands;
  if (items.empty()) {
    throw Undefined("the list is empty");
  }
  return word == "min" ? *std::ranges::min_element(items, less) : *std::ranges::max_element(items, less);
}

Datum of_list(std::string_view word, const Datum& list) {
  const std::vector<Datum>& items = items_of(list);
  if (word != "sum") {
    return word == "len" ? Datum{static_cast<Whole>(items.size())} : list;
  }
  Datum total{Whole{0}};
  for (const Datum& item : items) {
    total = arithmetic("+", total, item);
  }
  return total;
}

Datum of_number(std::string_view word, const Datum& number) {
  const double real = real_of(number);
  if (word == "-" || word == "+" || word == "abs") {
    return arithmetic(word == "-" || (word == "abs" && real < 0) ? "-" : "+", {Whole{0}}, number);
  }
  if (word == "float" || word == "sqrt" || word == "log2") {
    return finite(word == "float" ? real : word == "sqrt" ? std::sqrt(real) : std::log2(real));
  }
  if (const auto whole = as_whole(number)) {
    return {*whole};
  }
  return truncated(word == "ceil"    ? std::ceil(real)
                   : word == "floor" ? std::floor(real)
                   : word == "round" ? std::nearbyint(real)
                                     : real);
}

Datum of_two(std::string_view word, const Datum& a, const Datum& b) {
  if (word == "[") {
    return item_at(a, whole_of(b));
  }
  if (word == "<<" || word == ">>" || word == "&" || word == "|" || word == "^") {
    return {bitwise(word, whole_of(a), whole_of(b))};
  }
  if (word.find_first_of("+-*/%") == 0) {
    return arithmetic(word, a, b);
  }
  return {compare(word, a, b)};
}

} // namespace

double real_of(const Datum& datum) {
  if (const auto whole = as_whole(datum)) {
    return static_cast<double>(*whole);
  }
  if (const double* real = std::get_if<double>(&datum.held)) {
    return *real;
  }
  throw InputError(fmt::format("this needs a number, not {}", kind_of(datum)));
}

const std::vector<Datum>& items_of(const Datum& datum) {
  if (const auto* list = std::get_if<Datum::List>(&datum.held)) {
    return **list;
  }
  throw InputError(fmt::format("this needs a list, not {}", kind_of(datum)));
}

const std::vector<std::string>& formula_functions() {
  static const std::vector<std::string> names{"abs",  "ceil", "float", "floor", "int",   "len",  "list",
                                              "log2", "max",  "min",   "range", "round", "sqrt", "sum"};
  return names;
}

Datum apply(std::string_view word, Operands operands) {
  const bool is_function = word[0] >= 'a' && word[0] <= 'z' && word != "in" && word != "not in";
  if (!is_function && operands.size() == 2) {
    return of_two(word, operands[0], operands[1]);
  }
  if (word == "range" && !operands.empty()) {
    return range(operands);
  }
  if (word == "min" || word == "max") {
    return extreme(word, operands);
  }
  if (operands.size() != 1) {
    throw InputError(fmt::format("{} cannot take {} values", word, operands.size()));
  }
  if (word == "not") {
    return {!operands[0].is_true()};
  }
  return word == "len" || word == "list" || word == "sum" ? of_list(word, operands[0])
                                                          : of_number(word, operands[0]);
}

} // namespace ridgeline
