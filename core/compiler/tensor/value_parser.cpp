#include "core/compiler/tensor/value_parser.h"

#include "core/base/text.h"
#include "core/compiler/tensor/index_parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace ridgeline::tensor {
namespace {

constexpr int max_terms = 256;
constexpr const char* whole_power = "ipow";

// With how many arguments each takes.
const std::map<std::string, std::pair<Op, std::size_t>>& functions() {
  static const auto all = [] {
    std::map<std::string, std::pair<Op, std::size_t>> table;
    for (const Op op : {Op::abs, Op::cos, Op::erf, Op::exp, Op::expm1, Op::floor, Op::gelu, Op::log,
                        Op::log1p, Op::relu, Op::round, Op::sigmoid, Op::sin, Op::sqrt, Op::tanh}) {
      table[to_string(op)] = {op, 1};
    }
    for (const Op op : {Op::f16_from_bytes, Op::max, Op::min, Op::pow}) {
      table[to_string(op)] = {op, 2};
    }
    table[whole_power] = {Op::pow, 2};
    table[to_string(Op::select)] = {Op::select, 3};
    for (const std::string& name : type_names()) {
      table[name] = {Op::cast, 1};
    }
    return table;
  }();
  return all;
}

struct Infix {
  int level = 0; // A higher one binds more tightly.
  Op op = Op::add;
  bool swaps = false;
};
constexpr int comparison_level = 2;
constexpr int atom_level = 7;
const std::map<std::string, Infix> infixes{
    {"||", {0, Op::logical_or}},  {"&&", {1, Op::logical_and}}, {"<", {2, Op::less}},
    {"<=", {2, Op::less_equal}},  {">", {2, Op::less, true}},   {">=", {2, Op::less_equal, true}},
    {"==", {2, Op::equal}},       {"!=", {2, Op::not_equal}},   {"&", {3, Op::bit_and}},
    {">>", {4, Op::shift_right}}, {"+", {5, Op::add}},          {"-", {5, Op::subtract}},
    {"*", {6, Op::multiply}},     {"/", {6, Op::divide}}};

// Of an operation on whole values. One with a single operand has it twice.
Magnitude magnitude_of(Op op, const Magnitude& a, const Magnitude& b) {
  Magnitude result{.has_index = a.has_index || b.has_index, .has_tensor = a.has_tensor || b.has_tensor};
  if (a.largest && b.largest) {
    result.largest = op == Op::add || op == Op::subtract || op == Op::bit_and ? *a.largest + *b.largest
                     : op == Op::multiply                                     ? *a.largest * *b.largest
                     : op == Op::pow ? std::pow(std::max(*a.largest, 1.0L), *b.largest)
                                     : std::max(*a.largest, *b.largest);
  }
  return result;
}

bool needs_i64(const Lexer& lexer, const Magnitude& magnitude) {
  const long double largest =
      magnitude.has_index || !magnitude.has_tensor ? magnitude.largest.value_or(0) : 0;
  if (magnitude.has_index && largest > highest_of(Type::i64)) {
    lexer.fail(lexer.peek(),
               "the arithmetic on indices that ends here may overflow i64; cast an index, as in "
               "f64(i) to round or i64(i) to wrap");
  }
  return largest > highest_of(Type::i32);
}

// `values` are whole, and so is the result.
Value whole_result(const Lexer& lexer, Op op, std::vector<Value> values) {
  const Magnitude magnitude =
      magnitude_of(op, values[op == Op::select ? 1 : 0].magnitude, values.back().magnitude);
  const bool widens = needs_i64(lexer, magnitude);
  std::vector<Expr> operands;
  for (Value& value : values) {
    operands.push_back(std::move(value.expr));
  }
  if (widens) {
    operands.back() = cast(std::move(operands.back()), Type::i64);
  }
  // A power takes its operands as a product does.
  Expr expr = applied(op == Op::pow ? Op::multiply : op, std::move(operands));
  expr.op = op == Op::pow ? op : expr.op;
  return {.expr = std::move(expr), .magnitude = magnitude};
}

struct ValueParser {
  Lexer& lexer;
  const Source& source;
  const std::function<Value(const Token&)>& read;
  int terms = 0;

  // The number as it stands beside an operand of this type.
  [[nodiscard]] Value beside(Value value, Type other, bool is_index = false) const {
    const long double literal = value.literal.value();
    const bool is_whole = value.is_whole_literal && is_integer(other);
    const Type type = is_whole && holds(Type::i32, literal) ? Type::i32
                      : is_whole && holds(Type::i64, literal) && (is_index || !is_byte(source.type))
                          ? Type::i64
                          : real_type(is_real(other) ? other : source.type);
    value.expr = number(literal, type);
    value.magnitude.largest = std::abs(literal);
    return value;
  }

  [[nodiscard]] Value literal(const Token& token) const {
    double real = 0;
    const char* end = token.text.data() + token.text.size();
    const auto [stop, error] = std::from_chars(token.text.data(), end, real);
    const bool has_f64 =
        source.type == Type::f64 || source.text.find("f64") != std::string::npos ||
        std::ranges::any_of(source.types, [](const auto& each) { return each.second == Type::f64; });
    if (const Type type = has_f64 ? Type::f64 : Type::f32;
        error != std::errc() || stop != end ||
        std::isfinite(real) != std::isfinite(number(real, type).number)) {
      lexer.fail(token, fmt::format("'{}' is not a number that {} can hold", token.text, to_string(type)));
    }
    std::uint64_t whole = 0;
    const auto exact = std::from_chars(token.text.data(), end, whole);
    const bool is_whole = exact.ec == std::errc() && exact.ptr == end;
    return beside(
        {.literal = is_whole ? static_cast<long double>(whole) : real, .is_whole_literal = is_whole},
        source.type);
  }

  [[nodiscard]] Value combined(Op op, std::vector<Value> values, bool stays_whole = false) const {
    Value& first = values[op == Op::select ? 1 : 0];
    Value& last = values.back();
    if (first.literal.has_value() != last.literal.has_value()) {
      Value& bare = first.literal ? first : last;
      const Value& other = first.literal ? last : first;
      bare = beside(bare, other.expr.type, other.magnitude.has_index);
    }
    const bool are_whole = is_integer(first.expr.type) && is_integer(last.expr.type);
    const bool gives_truth = op >= Op::less && op <= Op::logical_or;
    if (are_whole && !gives_truth && (stays_whole || !needs_real(op))) {
      return whole_result(lexer, op, std::move(values));
    }
    std::vector<Expr> operands;
    for (Value& value : values) {
      operands.push_back(are_whole && needs_real(op) ? cast(std::move(value.expr), real_type(source.type))
                                                     : std::move(value.expr));
    }
    Value result = typed(applied(op, std::move(operands)));
    // A sum may count where indices compare.
    result.magnitude.has_index = gives_truth && (first.magnitude.has_index || last.magnitude.has_index);
    return result;
  }

  static Value typed(Expr expr, std::optional<Type> cast = {}) {
    const Magnitude magnitude = tensor::magnitude_of(cast.value_or(expr.type));
    return {.expr = std::move(expr), .cast = cast, .magnitude = magnitude};
  }

  // For an operation that takes only whole numbers.
  [[nodiscard]] Value on_wholes(Op op, const Token& name, std::vector<Value> arguments) const {
    for (Value& argument : arguments) {
      argument = argument.literal ? beside(argument, Type::i32, true) : argument;
      if (is_real(argument.expr.type)) {
        lexer.fail(name, fmt::format("{} takes whole numbers; {}cast them with i64()", name.text,
                                     op == Op::pow ? "use pow, or " : ""));
      }
    }
    if (op == Op::f16_from_bytes) {
      return typed(applied(op, {std::move(arguments[0].expr), std::move(arguments[1].expr)}));
    }
    return op == Op::pow ? combined(op, std::move(arguments), true)
                         : whole_result(lexer, op, std::move(arguments));
  }

  Value call(const Token& name, int depth) {
    const auto function = functions().find(name.text);
    if (function == functions().end()) {
      std::vector<std::string> known;
      for (const auto& entry : functions()) {
        known.push_back(entry.first);
      }
      lexer.fail(name, unknown_name("function", name.text, known));
    }
    const auto [op, count] = function->second;
    std::vector<Value> arguments;
    do {
      arguments.push_back(binary(0, depth + 1));
    } while (lexer.accept(","));
    lexer.expect(")");
    if (arguments.size() != count) {
      constexpr std::array words{"one argument", "two arguments", "three arguments"};
      lexer.fail(name, fmt::format("{} takes {}", name.text, words.at(count - 1)));
    }
    if (op != Op::cast) {
      return name.text == whole_power || op == Op::f16_from_bytes ? on_wholes(op, name, std::move(arguments))
                                                                  : combined(op, std::move(arguments));
    }
    const Type type = parse_type(name.text).value();
    return typed(cast((arguments[0].literal ? beside(arguments[0], type) : arguments[0]).expr, type), type);
  }

  Value atom(int depth) {
    const Token& token = lexer.peek();
    if (depth > max_nesting) {
      lexer.fail(token, fmt::format("this is nested more than {} deep", max_nesting));
    }
    if (++terms > max_terms) {
      lexer.fail(token, fmt::format("a stage may have at most {} terms", max_terms));
    }
    if (lexer.accept("-")) {
      Value value = atom(depth + 1);
      if (!value.literal) {
        return combined(Op::negate, {std::move(value)});
      }
      value.literal = -*value.literal;
      return beside(value, source.type);
    }
    if (lexer.accept("!")) {
      const Expr value = atom(depth + 1).expr;
      return typed(applied(Op::equal, {value, number(0, value.type)}));
    }
    if (lexer.accept("(")) {
      Value inner = binary(0, depth + 1);
      lexer.expect(")");
      return inner;
    }
    if (token.kind == Token::Kind::number ||
        ((token.text == "inf" || token.text == "nan") && lexer.peek(1).text != "[")) {
      return literal(lexer.take());
    }
    if (token.kind != Token::Kind::name) {
      lexer.fail_expecting("a tensor, a number or a function");
    }
    lexer.take();
    return lexer.accept("(") ? call(token, depth) : read(token);
  }

  Value binary(int level, int depth) {
    if (level == atom_level) {
      return atom(depth);
    }
    Value left = binary(level + 1, depth);
    if (lexer.peek().text == "%") {
      lexer.fail(lexer.peek(),
                 "% works only inside an index's brackets; for a power of two, write x & 7 for x % 8");
    }
    for (int count = 0; infixes.contains(lexer.peek().text) && infixes.at(lexer.peek().text).level == level;
         ++count) {
      const Token& sign = lexer.take();
      if (count > 0 && level == comparison_level) {
        lexer.fail(sign, "comparisons cannot be chained; join them with &&");
      }
      std::vector<Value> sides{std::move(left)};
      sides.insert(infixes.at(sign.text).swaps ? sides.begin() : sides.end(), binary(level + 1, depth));
      const Op op = infixes.at(sign.text).op;
      left = op == Op::bit_and || op == Op::shift_right ? on_wholes(op, sign, std::move(sides))
                                                        : combined(op, std::move(sides));
    }
    return left;
  }
};

} // namespace

Magnitude magnitude_of(Type type) {
  const bool is_narrow = is_integer(type) && size_of(type) < 4;
  return {.largest = is_narrow ? std::optional(std::max(highest_of(type), -lowest_of(type))) : std::nullopt,
          .has_tensor = true};
}

Value for_reduction(const Lexer& lexer, Value term, Reduction reduction, long double terms) {
  const bool accumulates = reduction == Reduction::sum || reduction == Reduction::product;
  if (accumulates && is_integer(term.expr.type)) {
    term.magnitude = magnitude_of(reduction == Reduction::sum ? Op::multiply : Op::pow, term.magnitude,
                                  {.largest = terms});
    if (needs_i64(lexer, term.magnitude)) {
      term.expr = cast(std::move(term.expr), Type::i64);
    }
  }
  return term;
}

std::vector<std::string> type_names() {
  return {"f32", "f64", "f16", "bf16", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "bool"};
}

std::vector<std::string> unary_function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : functions()) {
    if (function.second == 1 && function.first != Op::cast) {
      names.push_back(name);
    }
  }
  return names;
}

Value parse_value(Lexer& lexer, const Source& source, const std::function<Value(const Token&)>& read) {
  return ValueParser{lexer, source, read}.binary(0, 0);
}

} // namespace ridgeline::tensor
